//! Starting a closure or a future as a detached job whose result is kept in a `Task`.

use super::current::with_registry;
use super::task::{Owner, Promise, Task};
use crate::scheduler::parts::{self, Label, Order, Registry, TerminateGuard};
use crate::scheduler::unwind::{Payload, catch, discard};
use async_task::{Runnable, ScheduleInfo, WithInfo};
use std::cell::Cell;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

/// A worker queues this many woken futures in a row for itself. The next goes to the back of the
/// pool's queue, so that futures which keep waking each other cannot starve the rest.
const LOCAL_WAKES: u8 = 15;

/// Queues a closure on the current pool, as [`spawn`](crate::spawn) does, and returns a handle on
/// its result.
///
/// # Examples
///
/// ```
/// let tasks: Vec<_> = (1..=3u32).map(|n| nearfork::submit(move || n * n)).collect();
/// assert_eq!(tasks.into_iter().map(|task| task.join()).sum::<u32>(), 14);
/// ```
pub fn submit<F, T>(f: F) -> Task<T>
where
    F: FnOnce() -> T + Send + 'static,
    T: Send + 'static,
{
    with_registry(|registry| submit_in(registry, f))
}

pub(super) fn submit_in<T: Send + 'static>(
    registry: &Arc<Registry>,
    f: impl FnOnce() -> T + Send + 'static,
) -> Task<T> {
    let (promise, task) = Promise::new(Owner::Pool(Arc::clone(registry)), Some(Box::new(f)));
    parts::spawn(registry, None, promise.label(), || promise.run());
    task
}

/// Runs a future on the current pool, and returns a handle on its result.
///
/// A future that a worker wakes is next polled by that worker, unless an idle one steals it. One
/// that wakes itself goes behind the jobs that were sent from outside. The pool has no reactor or
/// timers of its own: it suits futures that mostly compute, and await channels or other tasks.
///
/// # Examples
///
/// ```
/// let task = nearfork::spawn_future(async { nearfork::submit(|| 6).await * 7 });
/// assert_eq!(task.join(), 42);
/// ```
pub fn spawn_future<F>(future: F) -> Task<F::Output>
where
    F: Future<Output: Send + 'static> + Send + 'static,
{
    with_registry(|registry| spawn_future_in(registry, future))
}

pub(super) fn spawn_future_in<F>(registry: &Arc<Registry>, future: F) -> Task<F::Output>
where
    F: Future<Output: Send + 'static> + Send + 'static,
{
    let (promise, task) = Promise::new(Owner::Pool(Arc::clone(registry)), None);
    // The guard is the future's, not its wakers': those may outlive it.
    let guard = TerminateGuard::new(registry);
    let future = Contained(Some(Box::pin(future)));
    let guarded = async move {
        let _guard = guard;
        if let Some(started) = promise.start() {
            let result = future.await;
            started.finish(result);
        }
    };
    let registry = Arc::clone(registry);
    let schedule = move |runnable, info| schedule(registry.live(), runnable, info);
    let (runnable, handle) = async_task::spawn(guarded, WithInfo(schedule));
    handle.detach();
    runnable.schedule();
    task
}

/// A future that never unwinds. A panic in its destructor would make `async_task` abort.
struct Contained<F>(Option<Pin<Box<F>>>);

impl<F: Future> Future for Contained<F> {
    type Output = Result<F::Output, Payload>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let future = self.0.as_mut().expect("only the destructor takes it");
        match catch(|| future.as_mut().poll(context)) {
            Ok(poll) => poll.map(Ok),
            Err(payload) => Poll::Ready(Err(payload)),
        }
    }
}

impl<F> Drop for Contained<F> {
    fn drop(&mut self) {
        discard(self.0.take());
    }
}

fn schedule(registry: &Arc<Registry>, runnable: Runnable, info: ScheduleInfo) {
    thread_local!(static WAKES: Cell<u8> = const { Cell::new(0) });

    thread_local!(static AGAIN: Cell<Option<Runnable>> = const { Cell::new(None) });

    // With no worker, a future that woke itself would be polled inside its own poll. So it is left
    // for the loop below, which polls it again.
    if info.woken_while_running && !registry.idle.has_a_worker() && AGAIN.try_with(|_| ()).is_ok() {
        return AGAIN.set(Some(runnable));
    }
    let poll = || {
        let mut next = Some(runnable);
        while next.take().is_some_and(Runnable::run) {
            next = AGAIN.try_with(Cell::take).ok().flatten();
        }
    };
    // A wake must not poll in place, even inside `sequential`: the waker may hold a lock.
    let in_sequential = parts::is_sequential();
    let streak = WAKES.replace((WAKES.get() + 1) % (LOCAL_WAKES + 1));
    if info.woken_while_running || in_sequential || streak == LOCAL_WAKES {
        parts::spawn_last(registry, poll);
    } else {
        parts::spawn(registry, Some(Order::OldestFirst), Label::NONE, poll);
    }
}
