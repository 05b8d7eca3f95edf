//! Configuring and building a `QueuePool`.

use super::QueuePool;
use super::queue::{Queue, Settings};
use crate::pool::build_error::{Cause, ThreadPoolBuildError};
use std::any::Any;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// Configures a [`QueuePool`].
///
/// # Examples
///
/// ```
/// use std::time::Duration;
///
/// let pool = nearfork::QueuePoolBuilder::cached(64, Duration::from_secs(10))
///     .capacity(1000)
///     .thread_name("downloads")
///     .build()?;
/// assert_eq!(pool.counts().threads, 0);
/// # Ok::<(), nearfork::ThreadPoolBuildError>(())
/// ```
#[must_use = "a builder does nothing until `build` is called"]
pub struct QueuePoolBuilder(Settings);

impl QueuePoolBuilder {
    /// A pool that starts this many threads at once and keeps them. Idle ones have no timer.
    pub fn fixed(threads: usize) -> Self {
        Self(Settings { max_threads: threads, capacity: usize::MAX, ..Settings::default() })
    }

    /// A pool of one thread: each job ends before the next begins.
    pub fn single() -> Self {
        Self::fixed(1)
    }

    /// A pool that starts a thread for each job that finds none free, up to `max_threads`, and ends
    /// a thread that has been idle for `keep_alive`.
    pub fn cached(max_threads: usize, keep_alive: Duration) -> Self {
        Self(Settings { keep_alive: Some(keep_alive), ..Self::fixed(max_threads).0 })
    }

    /// Bounds the jobs that wait while the pool has all its threads and all are busy. With 0, a job
    /// is accepted only if it can start. By default there is no bound.
    pub fn capacity(mut self, capacity: usize) -> Self {
        self.0.capacity = capacity;
        self
    }

    /// Names the pool's threads, all alike.
    pub fn thread_name(mut self, name: impl Into<String>) -> Self {
        self.0.thread_name = Some(name.into());
        self
    }

    /// Sets the stack size of the pool's threads, in bytes.
    pub fn stack_size(mut self, stack_size: usize) -> Self {
        self.0.stack_size = Some(stack_size);
        self
    }

    /// Sets where the panics of spawned jobs go, and those of tasks whose result nobody takes. If
    /// the handler panics itself, the process aborts.
    pub fn panic_handler<H>(mut self, panic_handler: H) -> Self
    where
        H: Fn(Box<dyn Any + Send>) + Send + Sync + 'static,
    {
        self.0.panic_handler = Some(Arc::new(panic_handler));
        self
    }

    /// Builds the pool and, unless it is cached, starts its threads.
    ///
    /// # Errors
    ///
    /// If the number of threads is zero, the name holds a NUL byte, or a thread cannot be started.
    /// Threads that did start are ended.
    pub fn build(self) -> Result<QueuePool, ThreadPoolBuildError> {
        if let Some(fault) = self.fault() {
            return Err(ThreadPoolBuildError(Cause::Setting(fault)));
        }
        let is_fixed = self.0.keep_alive.is_none();
        let pool = QueuePool { queue: Queue::new(self.0) };
        if is_fixed && let Err(error) = pool.queue.start_all_threads() {
            pool.shutdown();
            return Err(ThreadPoolBuildError(Cause::Spawn(error)));
        }
        Ok(pool)
    }

    fn fault(&self) -> Option<String> {
        match &self.0 {
            Settings { max_threads: 0, keep_alive: None, .. } => {
                Some("a fixed pool's threads must not be zero".to_owned())
            }
            Settings { max_threads: 0, .. } => Some("max_threads must not be zero".to_owned()),
            Settings { thread_name: Some(name), .. } if name.contains('\0') => {
                Some(format!("thread_name {name:?} contains a NUL byte"))
            }
            _ => None,
        }
    }
}

impl fmt::Debug for QueuePoolBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QueuePoolBuilder")
            .field("max_threads", &self.0.max_threads)
            .field("keep_alive", &self.0.keep_alive)
            .field("capacity", &self.0.capacity)
            .finish_non_exhaustive()
    }
}
