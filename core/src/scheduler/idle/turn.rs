//! How long a caller had its last slot, which decides how soon running threads must pause for it.
//!
//! Each pause costs the pool two wakes. A thread that makes one long call after another gains little
//! from them, so it waits for a call to end instead.

use crate::scheduler::sys::Moment;
use crate::scheduler::tuning::{AT_ONCE, MOST_PATIENCE};
use std::cell::Cell;

/// Only calls that wait for a slot, or pass one on, read the clock.
#[derive(Default)]
pub struct Turn {
    began: Cell<Option<Moment>>,
    ended: Cell<Option<Moment>>,
    /// That of the last turn which was timed, in nanoseconds.
    length: Cell<u64>,
}

impl Turn {
    #[inline]
    pub fn begin(&self, at: Option<Moment>) {
        self.began.set(at);
    }

    pub fn end(&self) {
        self.began.take().inspect(|began| self.length.set(began.elapsed_nanos()));
    }

    /// Notes that the call has returned, which may be long after its turn ended.
    pub fn note_return(&self) {
        self.ended.set(Some(Moment::now()));
    }

    /// For how many nanoseconds the call that is starting can see no other start, and not be overdue.
    pub fn patience(&self) -> u64 {
        let follows_on = self.ended.take().is_some_and(|ended| !ended.has_aged(AT_ONCE));
        if follows_on { MOST_PATIENCE.min(self.length.get().saturating_mul(4)) } else { 0 }
    }
}
