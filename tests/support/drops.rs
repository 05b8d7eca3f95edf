//! Checks that every value is dropped exactly once.

use std::sync::{Arc, Mutex};

/// A ledger of how often each tracked value has been dropped.
#[derive(Clone, Debug, Default)]
pub struct Drops(Arc<Mutex<Vec<u32>>>);

/// A value that reports its drop to a [`Drops`].
#[derive(Debug)]
pub struct Tracked<T> {
    pub value: T,
    entry: usize,
    ledger: Drops,
}

impl Drops {
    /// Enters `value` in the ledger.
    pub fn track<T>(&self, value: T) -> Tracked<T> {
        let mut counts = self.0.lock().unwrap();
        counts.push(0);
        Tracked { value, entry: counts.len() - 1, ledger: self.clone() }
    }

    /// Whether every value so far has been dropped exactly once.
    pub fn balanced(&self) -> bool {
        self.0.lock().unwrap().iter().all(|&count| count == 1)
    }

    /// Panics unless the ledger is [`balanced`](Self::balanced).
    #[track_caller]
    pub fn assert_balanced(&self) {
        assert!(self.balanced(), "drops of each value: {:?}", self.0);
    }
}

impl<T> Drop for Tracked<T> {
    fn drop(&mut self) {
        self.ledger.0.lock().unwrap()[self.entry] += 1;
    }
}
