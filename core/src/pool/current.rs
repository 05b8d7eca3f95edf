//! Questions about the pool that the calling thread works in.

use crate::scheduler::parts::{Context, MAX_THREADS, Registry, global, has_pending};
use crate::scheduler::trace;
use std::sync::Arc;

/// Calls `f` with the pool that this thread works in, or else the global one.
#[inline]
pub(super) fn with_registry<R>(f: impl FnOnce(&Arc<Registry>) -> R) -> R {
    Context::with_current(|thread| match thread {
        Some(thread) => f(&thread.registry),
        None => f(global::registry()),
    })
}

/// The most threads that a pool can have. Larger requests are clamped to it.
pub fn max_num_threads() -> usize {
    MAX_THREADS
}

/// The size of the current pool: the one whose job is running, or else the global pool.
///
/// # Examples
///
/// ```
/// let pool = nearfork::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
/// assert_eq!(pool.install(nearfork::current_num_threads), 3);
/// ```
#[inline]
pub fn current_num_threads() -> usize {
    let of_own_pool = || Context::peek(|thread| thread.registry.num_threads());
    trace::cores().or_else(of_own_pool).unwrap_or_else(|| global::registry().num_threads())
}

/// Inside a job, an index below [`current_num_threads`] that no other running thread of the pool
/// has; elsewhere `None`.
///
/// It does not change within a job, but a thread's next job may get another. A thread that is not
/// one of the pool's workers, such as the caller of a parallel loop, has the index of the worker
/// whose place it takes.
///
/// A thread that holds no index at the moment, as inside [`blocking`](crate::blocking), waits for
/// one. If every thread that holds one stays blocked for three seconds, the pool assumes a deadlock
/// and returns an index that is in use.
///
/// # Examples
///
/// ```
/// use nearfork::prelude::*;
/// use std::sync::Mutex;
///
/// let scratch: Vec<_> = (0..nearfork::current_num_threads()).map(|_| Mutex::new(0)).collect();
/// (1..=100).into_par_iter().for_each(|i| {
///     let mine = &scratch[nearfork::current_thread_index().unwrap()];
///     *mine.try_lock().expect("no other thread has this index") += i;
/// });
/// assert_eq!(scratch.iter().map(|sum| *sum.lock().unwrap()).sum::<i32>(), 5050);
/// assert_eq!(nearfork::current_thread_index(), None);
/// ```
#[inline]
pub fn current_thread_index() -> Option<usize> {
    Context::with_inside(Context::index).map(|index| trace::cores().map_or(index, |it| index % it))
}

/// Inside a job, whether this thread has forked or spawned work that nobody has started; elsewhere
/// `None`. The answer may be out of date at once.
///
/// # Examples
///
/// ```
/// use nearfork::current_thread_has_pending_tasks as pending;
///
/// let pool = nearfork::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
/// assert_eq!(pool.join(pending, pending), (Some(true), Some(false)));
/// assert_eq!(pending(), None);
/// ```
pub fn current_thread_has_pending_tasks() -> Option<bool> {
    Context::with_inside(has_pending)
}
