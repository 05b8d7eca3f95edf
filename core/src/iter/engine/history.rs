//! What a thread knows of its loops: how long each took when it last ran, and whether the thread is
//! inside one now.
//!
//! This only chooses among the splits that the `Policy` allows, so a wrong entry costs only time.

use crate::scheduler;
use std::cell::Cell;

/// A loop this short may be well into its work before its first item ends.
pub(super) const FEW_ITEMS: usize = 32;

/// What a thread knows of the loop whose item it is running.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Within {
    NoLoop,
    AnyItems,
    /// The items have been cheap, so a loop inside one starts with its largest block.
    CheapItems,
    /// Help has been called for as well, so such a loop needs no clock.
    SharedCheapItems,
}

scheduler::unmodelled_local! {
    static WITHIN: Cell<Within> = const { Cell::new(Within::NoLoop) };

    /// The names of some loops, each with the nanoseconds that one thread would have needed for it.
    static LENGTHS: [Cell<(usize, u64)>; 13] = const { [const { Cell::new((0, 0)) }; 13] };
}

impl Within {
    #[inline]
    pub(super) fn now() -> Self {
        WITHIN.get()
    }

    #[inline]
    pub(super) fn set(self) {
        WITHIN.set(self);
    }
}

/// What a loop of `len` units is remembered by, given the address of its code. A loop whose name is
/// zero is not remembered.
#[inline]
pub(super) fn name_of(code: usize, len: usize) -> usize {
    if code == 0 || len <= FEW_ITEMS { code } else { code.wrapping_add(len) }
}

#[inline]
pub(super) fn last_length(name: usize) -> Option<u64> {
    let (known, nanos) = LENGTHS.with(|all| all[name % all.len()].get());
    // A measurement of work and span must split alike each time that it is repeated.
    (known == name && name != 0 && scheduler::trace::cores().is_none()).then_some(nanos)
}

#[inline]
pub(super) fn note_length(name: usize, nanos: u64) {
    // Noise must not move the cuts, and with them the data from cache to cache.
    if name != 0 && last_length(name).is_none_or(|last| last.abs_diff(nanos) > nanos / 8) {
        LENGTHS.with(|all| all[name % all.len()].set((name, nanos)));
    }
}
