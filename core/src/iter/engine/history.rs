//! How long a thread's loops were when they last ran.
//!
//! That only chooses among the splits that the limits allow, so a wrong entry costs a little time.

use crate::scheduler;
use std::cell::Cell;

scheduler::unmodelled_local! {
    /// The names of some loops, each with the nanoseconds that one thread would have needed for it.
    static LENGTHS: [Cell<(usize, u64)>; 13] = const { [const { Cell::new((0, 0)) }; 13] };
}

#[inline]
pub(super) fn last_length(name: usize) -> Option<u64> {
    let (known, nanos) = LENGTHS.with(|all| all[name % all.len()].get());
    // A measurement of work and span must split alike each time that it is repeated.
    (known == name && scheduler::trace::cores().is_none()).then_some(nanos)
}

pub(super) fn note_length(name: usize, nanos: u64) {
    // Noise must not move the cuts, and with them the data from cache to cache.
    if last_length(name).is_none_or(|last| last.abs_diff(nanos) > nanos / 8) {
        LENGTHS.with(|all| all[name % all.len()].set((name, nanos)));
    }
}
