//! `join`, and `sequential`, which turns parallelism off.

use crate::scheduler::parts;
use std::marker::PhantomData;

/// Runs two closures, in parallel if another thread is free, and returns both results.
///
/// The calling thread runs `oper_a` at once, and then `oper_b` unless an idle thread has taken it.
/// A fork that nobody takes costs a few nanoseconds, so recursion needs no cut-off. While the
/// thread waits for a taken `oper_b`, it runs only work that `oper_b` forked and, if it is a
/// worker, `broadcast` jobs. So a lock that none of those needs may be held across the call.
///
/// # Examples
///
/// ```
/// fn count_even(values: &[u32]) -> usize {
///     if let [] | [_] = values {
///         return values.iter().filter(|&value| value % 2 == 0).count();
///     }
///     let (front, back) = values.split_at(values.len() / 2);
///     let (a, b) = nearfork::join(|| count_even(front), || count_even(back));
///     a + b
/// }
///
/// assert_eq!(count_even(&[3, 4, 10, 7, 8]), 3);
/// ```
///
/// # Panics
///
/// Both closures always run. If one panics, so does `join`, after the other has ended; if both do,
/// the panic is `oper_a`'s.
#[inline(always)]
pub fn join<A, B, RA, RB>(oper_a: A, oper_b: B) -> (RA, RB)
where
    A: FnOnce() -> RA + Send,
    B: FnOnce() -> RB + Send,
    RA: Send,
    RB: Send,
{
    parts::join::<parts::Pools, _, _>(|_| oper_a(), |_| oper_b())
}

/// Like [`join`], but tells each closure whether it was moved to another thread.
///
/// # Examples
///
/// ```
/// let here = std::thread::current().id();
/// nearfork::join_context(
///     |_| (),
///     |context| assert_eq!(context.migrated(), std::thread::current().id() != here),
/// );
/// ```
#[inline(always)]
pub fn join_context<A, B, RA, RB>(oper_a: A, oper_b: B) -> (RA, RB)
where
    A: FnOnce(FnContext) -> RA + Send,
    B: FnOnce(FnContext) -> RB + Send,
    RA: Send,
    RB: Send,
{
    let context = |migrated| FnContext { migrated, this_thread_only: PhantomData };
    parts::join::<parts::Pools, _, _>(
        move |moved| oper_a(context(moved)),
        move |moved| oper_b(context(moved)),
    )
}

/// What [`join_context`] tells each of its closures.
#[derive(Debug)]
pub struct FnContext {
    migrated: bool,
    this_thread_only: PhantomData<*mut ()>,
}

impl FnContext {
    /// Whether the closure was taken by the pool instead of being called in place.
    #[inline]
    pub fn migrated(&self) -> bool {
        self.migrated
    }
}

/// Runs `f` with parallelism switched off: everything inside it runs in order on this thread.
///
/// Use it to debug, to time a serial baseline, or to call parallel code from a loop that already
/// fills the machine. The arms of a `join` and the items of a loop run left to right. A scope's
/// jobs run after its body, in the order they were spawned. `spawn` and `install` run their closure
/// at once. Broadcasts and spawned futures still run on the pool's threads.
///
/// # Examples
///
/// ```
/// use nearfork::prelude::*;
///
/// let seen = std::sync::Mutex::new(Vec::new());
/// nearfork::sequential(|| (0..100).into_par_iter().for_each(|i| seen.lock().unwrap().push(i)));
/// assert!(seen.into_inner().unwrap().is_sorted());
/// ```
pub fn sequential<R>(f: impl FnOnce() -> R) -> R {
    parts::sequentially(None, f)
}
