//! Where one thread sleeps. `std::thread::park` will not do: it would eat wake-ups meant for an
//! executor further down the same stack.

use super::sync::{AcqRel, Acquire, AtomicU8, Condvar, Mutex, Relaxed, unpoisoned};
use std::time::Duration;

const AWAKE: u8 = 0;
const PARKED: u8 = 1;
const NOTIFIED: u8 = 2;

/// A sleeper calls `reset`, checks its condition, then calls `commit` and `park`.
#[derive(Default)]
pub(super) struct Parker {
    state: AtomicU8,
    lock: Mutex<()>,
    notified: Condvar,
}

impl Parker {
    /// Forgets earlier wake-ups.
    pub(super) fn reset(&self) {
        // Acquire pairs with `unpark`: what a forgotten wake-up announced is visible from here on.
        self.state.swap(AWAKE, AcqRel);
    }

    /// Declares the thread asleep, unless it was woken since `reset`.
    pub(super) fn commit(&self) {
        // A failure leaves NOTIFIED for `park` to read.
        let _ = self.state.compare_exchange(AWAKE, PARKED, Relaxed, Relaxed);
    }

    /// Whether the thread has committed to sleep and nobody has woken it.
    pub(super) fn is_parked(&self) -> bool {
        self.state.load(Relaxed) == PARKED
    }

    /// Blocks until `unpark` or the time-out.
    pub(super) fn park(&self, timeout: Option<Duration>) {
        let mut guard = self.lock.lock();
        // Pairs with the Release in `unpark`.
        while self.state.load(Acquire) == PARKED {
            match timeout {
                None => guard = unpoisoned(self.notified.wait(guard)),
                Some(timeout) => return drop(self.notified.wait_timeout(guard, timeout)),
            }
        }
    }

    /// Sleeps for the given time, or less if woken.
    pub(super) fn nap(&self, length: Duration) {
        self.reset();
        self.commit();
        self.park(Some(length));
    }

    pub(super) fn unpark(&self) {
        // Release pairs with `reset` and `park`.
        if self.state.swap(NOTIFIED, AcqRel) == PARKED {
            // The sleeper holds the lock from its last check until it blocks.
            drop(self.lock.lock());
            self.notified.notify_one();
        }
    }
}

impl std::task::Wake for Parker {
    fn wake(self: std::sync::Arc<Self>) {
        self.unpark();
    }
}
