//! `Parker`, on which one thread sleeps. `std::thread::park` will not do: it would consume wake-ups
//! meant for an async executor further down the same stack.

use super::sync::{AcqRel, Acquire, Arc, AtomicU8, Condvar, Mutex, Relaxed, unpoisoned};

const AWAKE: u8 = 0;
const PARKED: u8 = 1;
const NOTIFIED: u8 = 2;

/// A sleeper calls `reset`, checks its condition, then calls `park`.
#[derive(Default)]
pub struct Parker {
    state: AtomicU8,
    lock: Mutex<()>,
    notified: Condvar,
}

impl Parker {
    /// Forgets earlier wake-ups.
    pub fn reset(&self) {
        // Acquire pairs with `unpark`: what a forgotten wake-up announced is visible from here on.
        self.state.swap(AWAKE, AcqRel);
    }

    /// Whether the thread has set out to sleep and nobody has woken it.
    pub fn is_parked(&self) -> bool {
        self.state.load(Relaxed) == PARKED
    }

    /// Whether there has been an `unpark` since `reset`.
    pub fn is_notified(&self) -> bool {
        self.state.load(Relaxed) == NOTIFIED
    }

    /// Blocks until an `unpark` since `reset`, or for that many nanoseconds.
    pub fn park(&self, timeout: Option<u64>) {
        // A failure leaves NOTIFIED for the loop to read.
        let _ = self.state.compare_exchange(AWAKE, PARKED, Relaxed, Relaxed);
        #[cfg(nearfork_loom)]
        if timeout.is_some() {
            // Loom's waits never time out. This one does, at any point of the others' programs,
            // and it outlasts every period that the scheduler knows.
            super::clock::MODEL_TIME.with(|time| time.set(time.get() + 1_000_000_000));
            return super::sync::yield_now();
        }
        let mut guard = self.lock.lock();
        // Pairs with the Release in `unpark`.
        while self.state.load(Acquire) == PARKED {
            match timeout.map(std::time::Duration::from_nanos) {
                None => guard = unpoisoned(self.notified.wait(guard)),
                Some(timeout) => return drop(self.notified.wait_timeout(guard, timeout)),
            }
        }
    }

    pub fn unpark(&self) {
        // Release pairs with `reset` and `park`.
        if self.state.swap(NOTIFIED, AcqRel) == PARKED {
            // The sleeper holds the lock from its last check until it blocks.
            drop(self.lock.lock());
            self.notified.notify_one();
        }
    }
}

impl std::task::Wake for Parker {
    fn wake(self: Arc<Self>) {
        self.unpark();
    }
}
