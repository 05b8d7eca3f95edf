//! One trait for both kinds of pool, so that a library can use whichever its caller has.

use super::{QueuePool, Task, ThreadPool};
use sealed::{Pool, Sealed};
use std::sync::Arc;

/// A [`ThreadPool`] or a [`QueuePool`], or an [`Arc`] of or a reference to one.
///
/// A library that takes an executor starts no threads of its own and cannot shut the pool down. As
/// `dyn Executor` it also has [`submit`](#method.submit). The trait is sealed.
///
/// # Examples
///
/// ```
/// use nearfork::{Executor, QueuePoolBuilder, ThreadPoolBuilder};
/// use std::sync::Arc;
///
/// fn word_count(executor: &dyn Executor, text: String) -> nearfork::Task<usize> {
///     executor.submit(move || text.split_whitespace().count())
/// }
///
/// let executors: [Arc<dyn Executor>; 2] =
///     [Arc::new(ThreadPoolBuilder::new().build()?), Arc::new(QueuePoolBuilder::single().build()?)];
/// for executor in executors {
///     assert_eq!(word_count(&executor, "one two three".into()).join(), 3);
/// }
/// # Ok::<(), nearfork::ThreadPoolBuildError>(())
/// ```
pub trait Executor: Send + Sync + Sealed {
    /// Queues a job that nothing waits for, as the pool's own `spawn` does.
    fn execute(&self, job: Box<dyn FnOnce() + Send>) {
        match self.pool() {
            Pool::Stealing(pool) => pool.spawn(job),
            Pool::Queue(pool) => pool.spawn(job),
        }
    }
}

impl dyn Executor + '_ {
    /// Queues a closure and returns a handle on its result, as the pool's own `submit` does.
    pub fn submit<F, T>(&self, f: F) -> Task<T>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        match self.pool() {
            Pool::Stealing(pool) => pool.submit(f),
            Pool::Queue(pool) => pool.submit(f),
        }
    }
}

impl Executor for ThreadPool {}
impl Executor for QueuePool {}
impl<E: Executor + ?Sized> Executor for &E {}
impl<E: Executor + ?Sized> Executor for Arc<E> {}

mod sealed {
    use super::{Arc, QueuePool, ThreadPool};

    #[derive(Debug)]
    pub enum Pool<'a> {
        Stealing(&'a ThreadPool),
        Queue(&'a QueuePool),
    }

    pub trait Sealed {
        fn pool(&self) -> Pool<'_>;
    }

    impl Sealed for ThreadPool {
        fn pool(&self) -> Pool<'_> {
            Pool::Stealing(self)
        }
    }

    impl Sealed for QueuePool {
        fn pool(&self) -> Pool<'_> {
            Pool::Queue(self)
        }
    }

    impl<E: Sealed + ?Sized> Sealed for &E {
        fn pool(&self) -> Pool<'_> {
            E::pool(self)
        }
    }

    impl<E: Sealed + ?Sized> Sealed for Arc<E> {
        fn pool(&self) -> Pool<'_> {
            E::pool(self)
        }
    }
}
