//! A borrow that may travel to other threads, but is of use only on its own.

use std::cell::Cell;
use std::ptr;

pub(super) struct ThreadBound<'a, T> {
    borrow: &'a mut T,
    home: usize,
}

// SAFETY: only `here` touches the borrow, and only on the thread that lent it. Dropping a borrow
// touches nothing.
unsafe impl<T> Send for ThreadBound<'_, T> {}

impl<'a, T> ThreadBound<'a, T> {
    /// Lends `value` to `borrower`. The calling thread lives for as long as the loan, so no other can
    /// pass for it.
    #[inline]
    pub(super) fn lend<R>(value: &mut T, borrower: impl FnOnce(ThreadBound<'_, T>) -> R) -> R {
        borrower(ThreadBound { borrow: value, home: this_thread() })
    }

    /// The borrow, if this is the thread that lent it.
    #[inline]
    pub(super) fn here(self) -> Option<&'a mut T> {
        (self.home == this_thread()).then_some(self.borrow)
    }
}

/// A number that no other living thread has. std's `ThreadId` would add a tenth to a tiny loop.
#[inline]
fn this_thread() -> usize {
    thread_local!(static MARK: Cell<u8> = const { Cell::new(0) });
    MARK.with(|mark| ptr::from_ref(mark).addr())
}
