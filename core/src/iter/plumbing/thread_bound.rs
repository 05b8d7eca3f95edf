//! A borrow that can be sent to other threads, but used only on the thread that made it.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub(super) struct ThreadBound<'a, T> {
    borrow: &'a mut T,
    home: u64,
}

// SAFETY: only `here` touches the borrow, and only on the thread that lent it, whose number no
// other ever has. Dropping a borrow touches nothing.
unsafe impl<T> Send for ThreadBound<'_, T> {}

impl<'a, T> ThreadBound<'a, T> {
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

/// A number that no other thread has, or will have: a loan can outlive its thread, in a coroutine
/// that is never resumed. std's `ThreadId` would add a tenth to a tiny loop.
#[inline]
fn this_thread() -> u64 {
    // Only its own uniqueness matters, and 64 bits do not run out.
    static NEXT: AtomicU64 = AtomicU64::new(1);
    thread_local!(static OWN: Cell<u64> = const { Cell::new(0) });
    if OWN.get() == 0 {
        OWN.set(NEXT.fetch_add(1, Relaxed));
    }
    OWN.get()
}

#[cfg(all(test, not(nearfork_loom)))]
mod tests {
    use super::*;
    use std::thread;

    /// Each thread is likely to get the last one's stack and thread-local storage.
    #[test]
    fn a_loan_that_outlives_its_thread_is_of_no_use_to_later_ones() {
        let home = thread::spawn(this_thread).join().unwrap();
        for _ in 0..8 {
            let loan = ThreadBound { borrow: &mut 0, home };
            assert!(thread::scope(|scope| scope.spawn(|| loan.here().is_none()).join().unwrap()));
        }
        assert!(ThreadBound::lend(&mut 0, |loan| loan.here().is_some()));
    }
}
