//! A pool with one first-in first-out queue, for jobs that mostly wait.

mod builder;
mod queue;

pub use builder::QueuePoolBuilder;

use super::task::{Owner, Promise, Task};
use queue::{Job, Obstacle, Queue};
use std::error::Error;
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

/// A pool whose threads take jobs from one queue, oldest first. Made by [`QueuePoolBuilder`].
///
/// It suits jobs that mostly wait for I/O. Nothing is stolen, and parallel calls inside its jobs use
/// the global pool. A job that joins a later task of the same pool keeps its thread meanwhile, so a
/// pool whose threads all do that is stuck: nest tasks on a [`ThreadPool`](crate::ThreadPool).
///
/// Dropping it does not block: its threads end once every accepted job has run.
/// [`shutdown`](Self::shutdown) waits for that.
///
/// # Examples
///
/// ```
/// let pool = nearfork::QueuePoolBuilder::fixed(4).build()?;
/// let lookups = ["Cargo.toml", "no such file"].map(|path| pool.submit(move || std::fs::exists(path)));
/// assert_eq!(lookups.map(|task| task.join().unwrap()), [true, false]);
/// # Ok::<(), nearfork::ThreadPoolBuildError>(())
/// ```
pub struct QueuePool {
    queue: Arc<Queue>,
}

// A job's panic leaves the pool as it was.
impl UnwindSafe for QueuePool {}
impl RefUnwindSafe for QueuePool {}

impl QueuePool {
    /// Queues a closure and returns a handle on its result.
    ///
    /// While the queue is [full](QueuePoolBuilder::capacity) this waits, which inside a work-stealing
    /// job counts as [`blocking`](crate::blocking). One of this pool's own jobs overfills the queue
    /// instead, since it might be waiting for itself. If the pool has no thread and the system refuses
    /// one, the closure runs here and now.
    pub fn submit<F, T>(&self, f: F) -> Task<T>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        let (job, task) = self.job_with_task(f);
        self.queue.live().push(job);
        task
    }

    /// Like [`submit`](Self::submit), but it never waits and never runs the closure itself.
    ///
    /// # Errors
    ///
    /// If the queue is full, or the pool has no thread and the system refuses one. The error holds
    /// the closure.
    ///
    /// # Examples
    ///
    /// ```
    /// let pool = nearfork::QueuePoolBuilder::single().capacity(0).build()?;
    /// let (release, released) = std::sync::mpsc::channel::<()>();
    /// pool.spawn(move || _ = released.recv());
    /// let refused = pool.try_submit(|| "second").unwrap_err();
    /// assert_eq!(refused.into_job()(), "second");
    /// drop(release);
    /// # Ok::<(), nearfork::ThreadPoolBuildError>(())
    /// ```
    pub fn try_submit<F, T>(&self, f: F) -> Result<Task<T>, Refused<F>>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        match self.queue.live().try_reserve() {
            Ok(place) => {
                let (job, task) = self.job_with_task(f);
                place.fill(job);
                Ok(task)
            }
            Err(obstacle) => Err(Refused { job: f, obstacle }),
        }
    }

    /// Like [`submit`](Self::submit), for a closure with no result.
    ///
    /// # Panics
    ///
    /// The job's panic goes to the pool's [panic handler](QueuePoolBuilder::panic_handler). Without
    /// one, the process aborts.
    pub fn spawn<F>(&self, f: F)
    where
        F: FnOnce() + Send + 'static,
    {
        self.queue.live().push(Box::new(move |_| f()));
    }

    /// How many jobs are at each stage, and how many threads there are, all at one instant.
    ///
    /// # Examples
    ///
    /// ```
    /// let pool = nearfork::QueuePoolBuilder::single().build()?;
    /// pool.submit(|| ()).join();
    /// assert_eq!(pool.counts().completed, 1);
    /// # Ok::<(), nearfork::ThreadPoolBuildError>(())
    /// ```
    pub fn counts(&self) -> QueueCounts {
        self.queue.live().counts()
    }

    /// Waits until every accepted job has run and the pool's threads have ended.
    ///
    /// Called from one of this pool's own jobs, it does not wait, like a drop.
    pub fn shutdown(self) {
        let queue = Arc::clone(self.queue.live());
        drop(self);
        queue.join_threads();
    }

    fn job_with_task<T: Send + 'static>(
        &self,
        f: impl FnOnce() -> T + Send + 'static,
    ) -> (Job, Task<T>) {
        let owner = Owner::Queue(self.queue.settings.panic_handler.clone());
        let (promise, task) = Promise::new(owner, Some(Box::new(f)));
        (Box::new(move |count_as_done| promise.run_then(count_as_done)), task)
    }
}

impl Drop for QueuePool {
    fn drop(&mut self) {
        self.queue.live().close();
    }
}

impl fmt::Debug for QueuePool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QueuePool").field("counts", &self.counts()).finish_non_exhaustive()
    }
}

/// What a [`QueuePool`] is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct QueueCounts {
    /// Jobs that no thread has taken yet. A cancelled task keeps its place until one does.
    pub queued: usize,
    /// Jobs that threads are running.
    pub running: usize,
    /// Jobs that returned, panicked, or were taken and found cancelled.
    pub completed: u64,
    /// Threads, busy or idle.
    pub threads: usize,
}

/// A closure that [`QueuePool::try_submit`] did not accept.
pub struct Refused<F> {
    job: F,
    obstacle: Obstacle,
}

impl<F> Refused<F> {
    /// The closure, which has not run.
    pub fn into_job(self) -> F {
        self.job
    }
}

impl<F> fmt::Debug for Refused<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Refused").field("obstacle", &self.obstacle).finish_non_exhaustive()
    }
}

impl<F> fmt::Display for Refused<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.obstacle {
            Obstacle::Full => f.write_str("the pool's queue is full"),
            Obstacle::NoThread(error) => write!(f, "the pool could not start a thread: {error}"),
        }
    }
}

impl<F> Error for Refused<F> {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match &self.obstacle {
            Obstacle::Full => None,
            Obstacle::NoThread(error) => Some(error),
        }
    }
}
