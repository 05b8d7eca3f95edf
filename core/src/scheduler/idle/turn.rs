//! A *turn*: the time that a caller takes over one call, or a worker over one job, once it has a slot.
//! A caller's last turn decides how soon running threads must pause for it.
//!
//! Each pause costs the pool two wakes. Among threads that make one long call after another, it is
//! better to wait for a call to end.

use crate::scheduler::sys::Moment;
use crate::scheduler::tuning::{AT_ONCE, LONG_TURN};
use std::cell::Cell;

#[derive(Default)]
pub struct Turn {
    began: Cell<Moment>,
    /// When the last ended and how long it was, if another thread was waiting for the slot.
    last: Cell<Option<(Moment, u64)>>,
}

impl Turn {
    #[inline]
    pub fn begin(&self) {
        self.began.set(Moment::now());
    }

    #[inline]
    pub fn began(&self) -> Moment {
        self.began.get()
    }

    /// Leaves out the time since `start`, in which the thread has waited for a slot.
    pub fn leave_out(&self, start: Moment) {
        self.began.set(self.began().delayed_since(start));
    }

    /// Ends the turn by `hand_over`, during which the thread may lose its core.
    pub fn end(&self, hand_over: impl FnOnce()) {
        let length = self.began().elapsed_nanos();
        hand_over();
        self.last.set(Some((Moment::now(), length)));
    }

    /// The longest turn, in nanoseconds, whose end the call that is starting would rather wait for.
    pub fn patience(&self) -> u64 {
        let last = self.last.take().filter(|(ended, _)| !ended.has_aged(AT_ONCE));
        last.map_or(0, |(_, length)| LONG_TURN.min(length.saturating_mul(4)))
    }
}
