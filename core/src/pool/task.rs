//! `Task`, the handle to a detached job's result.

use crate::scheduler::parts::{self, AtomicBool, Label, Mutex, Registry};
use crate::scheduler::unwind::{PanicHandler, Payload, catch, discard, handle_panic};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};
use std::{fmt, mem};

/// A handle on the result of a submitted job. Join it, poll it, or `.await` it on any runtime.
///
/// Dropping it lets the job run on unobserved. A panic that nobody takes, or one in the destructor
/// of such a result, goes to the pool's [panic handler](crate::ThreadPoolBuilder::panic_handler),
/// if it has one.
///
/// # Examples
///
/// ```
/// let task = nearfork::submit(|| (1..=10).product::<u32>());
/// assert_eq!(task.join(), 3_628_800);
/// ```
pub struct Task<T>(Arc<Shared<T>>);

/// The pool's side of a [`Task`].
pub(crate) struct Promise<T>(Arc<Shared<T>>);

/// The pool that a task was given to, which is told of a panic that nobody takes.
pub(crate) enum Owner {
    Pool(Arc<Registry>),
    Queue(PanicHandler),
}

type Body<T> = Box<dyn FnOnce() -> T + Send>;

enum Stage<T> {
    /// A closure's task holds the closure, so that a joiner can run it.
    Unstarted(Option<Body<T>>),
    Running,
    Finished(Result<T, Payload>),
    /// Cancelled, or its result was taken.
    Over,
}

struct Shared<T> {
    state: Mutex<(Stage<T>, Option<Waker>)>,
    /// Mirrors the stage for waiters to poll. The result itself is read under the lock.
    finished: AtomicBool,
    owner: Owner,
}

impl<T> Shared<T> {
    /// Moves an unstarted task on to `next`, and returns its closure if it has one.
    fn claim(&self, next: Stage<T>, only_closures: bool) -> Option<Option<Body<T>>> {
        let stage = &mut self.state.lock().0;
        let Stage::Unstarted(body) = stage else { return None };
        let body = body.take();
        (body.is_some() || !only_closures).then(|| {
            *stage = next;
            body
        })
    }

    /// Runs the closure and then `before_finishing`, unless somebody else has claimed it.
    fn run(&self, before_finishing: &mut dyn FnMut()) {
        if let Some(Some(body)) = self.claim(Stage::Running, true) {
            let result = catch(body);
            before_finishing();
            self.finish(result);
        }
    }

    fn finish(&self, result: Result<T, Payload>) {
        let mut state = self.state.lock();
        let (_, waker) = mem::replace(&mut *state, (Stage::Finished(result), None));
        // Pairs with `is_finished`.
        self.finished.store(true, Ordering::Release);
        drop(state);
        waker.into_iter().for_each(Waker::wake);
    }
}

impl<T> Drop for Shared<T> {
    fn drop(&mut self) {
        let stage = mem::replace(&mut self.state.lock().0, Stage::Over);
        let untaken = match stage {
            Stage::Finished(Err(payload)) if !payload.is::<Abandoned>() => Err(payload),
            // Either side may be the last to let go, so neither may unwind.
            other => catch(|| drop(other)),
        };
        if let Err(payload) = untaken {
            let handler = match &self.owner {
                Owner::Pool(registry) => &registry.settings.panic_handler,
                Owner::Queue(handler) => handler,
            };
            discard(handle_panic(handler, payload));
        }
    }
}

/// Stands in for the result of a future that was dropped before it ended.
struct Abandoned;

impl<T> Promise<T> {
    /// A task for a closure, which `run` runs; or with none, for whoever calls `start` and `finish`.
    pub(crate) fn new(owner: Owner, body: Option<Body<T>>) -> (Self, Task<T>) {
        let state = Mutex::new((Stage::Unstarted(body), None));
        let shared = Arc::new(Shared { state, finished: AtomicBool::new(false), owner });
        (Self(Arc::clone(&shared)), Task(shared))
    }

    pub(crate) fn label(&self) -> Label {
        Label::of(&*self.0)
    }

    /// Runs the closure, unless it was cancelled or a joiner has run it.
    pub(crate) fn run(self) {
        self.run_then(&mut || ());
    }

    /// As `run`, with a call between the closure's end and the task's.
    pub(crate) fn run_then(self, before_finishing: &mut dyn FnMut()) {
        self.0.run(before_finishing);
    }

    /// Returns `None` if the task was cancelled.
    pub(crate) fn start(self) -> Option<Started<T>> {
        self.0.claim(Stage::Running, false).map(|_| Started(Some(self.0)))
    }
}

/// Held by whoever has started a task and must finish it. Dropping it fails the task, so that a
/// joiner does not hang.
pub(crate) struct Started<T>(Option<Arc<Shared<T>>>);

impl<T> Started<T> {
    pub(crate) fn finish(mut self, result: Result<T, Payload>) {
        if let Some(shared) = self.0.take() {
            shared.finish(result);
        }
    }
}

impl<T> Drop for Started<T> {
    fn drop(&mut self) {
        if let Some(shared) = self.0.take() {
            shared.finish(Err(Box::new(Abandoned)));
        }
    }
}

impl<T> Task<T> {
    /// Waits for the result.
    ///
    /// If the job has not started and this is one of its work-stealing pool's own threads, it runs
    /// here, so nested waits cannot starve the pool. Any other wait inside a job counts as
    /// [`blocking`](crate::blocking).
    ///
    /// # Panics
    ///
    /// With the job's panic; or if it is a future that was left with nothing to wake it.
    pub fn join(self) -> T {
        self.run_here_if_possible();
        if !self.is_finished() {
            parts::block_until(|waker| self.subscribe(waker), &|| self.is_finished());
        }
        self.take()
    }

    /// Whether the result is there. If it is, so is all else that the job wrote.
    pub fn is_finished(&self) -> bool {
        self.0.finished.load(Ordering::Acquire)
    }

    /// The result if it is there, without waiting. Panics as [`join`](Self::join) does.
    ///
    /// # Errors
    ///
    /// The task itself, if it has not finished.
    pub fn try_join(self) -> Result<T, Self> {
        if self.is_finished() { Ok(self.take()) } else { Err(self) }
    }

    /// Waits for the result for at most `timeout`. It never runs the job, which could take longer.
    ///
    /// # Errors
    ///
    /// The task itself, if it has not finished by then.
    ///
    /// # Examples
    ///
    /// ```
    /// let (release, released) = std::sync::mpsc::channel();
    /// let task = nearfork::submit(move || released.recv());
    /// let task = task.join_timeout(std::time::Duration::from_millis(1)).unwrap_err();
    /// release.send(7).unwrap();
    /// assert_eq!(task.join(), Ok(7));
    /// ```
    pub fn join_timeout(self, timeout: Duration) -> Result<T, Self> {
        let Some(deadline) = Instant::now().checked_add(timeout) else { return Ok(self.join()) };
        if !self.is_finished() {
            let done = || self.is_finished();
            parts::block_until_deadline(|waker| self.subscribe(waker), &done, deadline);
        }
        self.try_join()
    }

    /// Keeps the job from ever starting. A closure is dropped now, a future when its turn comes.
    ///
    /// # Errors
    ///
    /// The task itself, if its job has started.
    ///
    /// # Examples
    ///
    /// ```
    /// match nearfork::submit(|| "too late").cancel() {
    ///     Ok(()) => println!("it will never run"),
    ///     Err(task) => assert_eq!(task.join(), "too late"),
    /// }
    /// ```
    pub fn cancel(self) -> Result<(), Self> {
        let Some(_closure) = self.0.claim(Stage::Over, false) else { return Err(self) };
        // Nothing is left to run, so this only takes the job out of the queue.
        self.run_here_if_possible();
        Ok(())
    }

    fn run_here_if_possible(&self) {
        let Owner::Pool(registry) = &self.0.owner else { return };
        parts::Context::with_inside(|thread| {
            if thread.works_in(registry) && !thread.is_caller() {
                parts::run_labelled(thread, Label::of(&*self.0), || self.0.run(&mut || ()));
            }
        });
    }

    fn subscribe(&self, waker: Waker) {
        // Dropped after the lock, since a waker's destructor may do anything.
        let _old = self.0.state.lock().1.replace(waker);
    }

    fn take(&self) -> T {
        let stage = mem::replace(&mut self.0.state.lock().0, Stage::Over);
        match stage {
            Stage::Finished(Ok(result)) => result,
            Stage::Finished(Err(payload)) if payload.is::<Abandoned>() => {
                panic!("the task's future was left with nothing to wake it")
            }
            Stage::Finished(Err(payload)) => std::panic::resume_unwind(payload),
            _ => panic!("the task's result was taken already"),
        }
    }
}

impl<T> Future for Task<T> {
    type Output = T;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        self.subscribe(context.waker().clone());
        if self.is_finished() { Poll::Ready(self.take()) } else { Poll::Pending }
    }
}

impl<T> fmt::Debug for Task<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Task").field("finished", &self.is_finished()).finish_non_exhaustive()
    }
}
