//! The forks that the sorts use. Each is told how much work it holds, so that it can stay on its
//! thread or wake others. Unlike loops, they ignore cancellation, so they unwind only if a closure
//! panics.
//!
//! Work is counted in steps: one comparison or move of one item, about half a nanosecond.

use crate::scheduler::{self, unwind::abort_on_panic};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

const STEPS_PER_NANO: u64 = 2;

/// The most items that one task of a linear pass handles.
pub(super) const PASS_LEN: usize = threshold(8192);

/// Up to this many items, `comparing` sorts without entering the pool. `fork` runs up to this many
/// steps on the calling thread.
pub(super) const MAX_SERIAL_LEN: usize = threshold(2000);

/// A length at which a sort changes its method. It is smaller under Miri, which is too slow to
/// reach the real ones.
pub(super) const fn threshold(len: usize) -> usize {
    if cfg!(miri) { len / 64 } else { len }
}

/// The steps that sorting `len` items takes.
#[inline]
pub(super) fn steps_to_sort(len: usize) -> usize {
    len.saturating_mul((len | 1).ilog2() as usize)
}

/// Runs `job` inside the pool, so that its forks are cheap and can wake threads.
pub(super) fn in_pool(job: &mut (dyn FnMut() + Send)) {
    scheduler::enter(None, |_| job());
}

/// Runs both arms, which take `steps` together, even if one panics.
pub(super) fn fork(
    steps: usize,
    first: &mut (dyn FnMut() + Send),
    second: &mut (dyn FnMut() + Send),
) {
    if steps <= MAX_SERIAL_LEN {
        let outcome = catch_unwind(AssertUnwindSafe(first));
        let outcome = outcome.and(catch_unwind(AssertUnwindSafe(second)));
        return outcome.unwrap_or_else(|payload| resume_unwind(payload));
    }
    let wake_and_start = || {
        abort_on_panic(|| scheduler::expect_work(steps as u64 / STEPS_PER_NANO));
        first();
    };
    crate::join(wake_and_start, second);
}

/// Runs `job` on chunks that cover `items`, giving it the index at which each starts.
pub(super) fn pass<T: Send>(items: &mut [T], job: &(dyn Fn(usize, &mut [T]) + Sync)) {
    let len = items.len();
    if len <= PASS_LEN {
        return job(0, items);
    }
    let mut chunks: Vec<_> = items.chunks_mut(PASS_LEN).enumerate().collect();
    in_pool(&mut || each(&mut chunks, len, &|(number, chunk)| job(*number * PASS_LEN, chunk)));
}

/// Runs `job` on each of `parts`, which take `steps` together.
pub(super) fn each<P: Send>(parts: &mut [P], steps: usize, job: &(dyn Fn(&mut P) + Sync)) {
    match parts {
        [] => {}
        [part] => job(part),
        _ => {
            let (front, back) = parts.split_at_mut(parts.len() / 2);
            fork(steps, &mut || each(front, steps / 2, job), &mut || each(back, steps / 2, job));
        }
    }
}
