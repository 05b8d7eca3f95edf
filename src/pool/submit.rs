//! Closures and futures that run by themselves and have a result.

use super::current::with_registry;
use super::task::{Owner, Promise, Task};
use crate::scheduler::unwind::{catch, discard};
use crate::scheduler::{Lease, Order, Registry, Thread};
use async_task::{Runnable, ScheduleInfo, WithInfo};
use std::cell::Cell;
use std::sync::Arc;
use std::task::Poll;

/// A worker keeps this many wakes in a row to itself; then one goes to the back of the pool's
/// queue, so that futures which keep waking each other cannot starve the rest.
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
    registry.spawn_labelled(registry.spawn_order(), promise.label(), || promise.run());
    task
}

/// Runs a future on the current pool, and returns a handle on its result.
///
/// A future that a worker wakes is next polled by that worker, unless an idle one steals it. One
/// that wakes itself goes behind every other queued job. The pool has no reactor or timers of its
/// own: it suits futures that mostly compute, and await channels or other tasks.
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
    // The lease is the future's, not its wakers': those may outlive it.
    let lease = Lease::new(registry);
    let mut future = Box::pin(future);
    let guarded = async move {
        let _lease = lease;
        let Some(started) = promise.start() else { return discard(future) };
        let result =
            std::future::poll_fn(|context| match catch(|| future.as_mut().poll(context)) {
                Ok(poll) => poll.map(Ok),
                Err(payload) => Poll::Ready(Err(payload)),
            })
            .await;
        discard(future);
        started.finish(result);
    };
    let registry = Arc::clone(registry);
    let schedule = move |runnable, info| schedule(registry.live(), runnable, info);
    let (runnable, handle) = async_task::spawn(guarded, WithInfo(schedule));
    handle.detach();
    runnable.schedule();
    task
}

fn schedule(registry: &Arc<Registry>, runnable: Runnable, info: ScheduleInfo) {
    thread_local!(static WAKES: Cell<u8> = const { Cell::new(0) });

    let poll = || _ = runnable.run();
    // A wake must not poll in place, even inside `sequential`: the waker may hold a lock.
    let in_sequential = Thread::with_inside(Thread::is_sequential) == Some(true);
    let streak = WAKES.replace((WAKES.get() + 1) % (LOCAL_WAKES + 1));
    if info.woken_while_running || in_sequential || streak == LOCAL_WAKES {
        registry.spawn_last(poll);
    } else {
        registry.spawn(Order::OldestFirst, poll);
    }
}
