//! Timing work whose end cannot be foreseen.

use crate::scheduler::{self, clock::Moment};

/// Work that has lasted this long will probably last long enough to pay for a wake.
const FIRST_CALL_NANOS: u64 = 15_000;

/// Later calls find threads that have since fallen idle.
const LATER_CALL_NANOS: u64 = 100_000;

/// How much larger a block may be than the one that was last timed.
const GROWTH: usize = 4;

/// Times one thread's blocks, and calls for help once they have added up to a long time.
pub(super) struct Stopwatch {
    lap_began: Moment,
    until_call: u64,
}

impl Stopwatch {
    pub(super) fn start() -> Self {
        Self { lap_began: Moment::now(), until_call: FIRST_CALL_NANOS }
    }

    #[inline]
    pub(super) fn lap_nanos(&self) -> u64 {
        scheduler::trace::steady(self.lap_began.elapsed_nanos())
    }

    /// Ends a lap, and returns its nanoseconds.
    pub(super) fn lap(&mut self) -> u64 {
        let now = Moment::now();
        let nanos = scheduler::trace::steady(now.nanos_since(self.lap_began));
        self.lap_began = now;
        self.until_call = self.until_call.saturating_sub(nanos);
        if self.until_call == 0 {
            scheduler::share_now();
            *self = Self { lap_began: Moment::now(), until_call: LATER_CALL_NANOS };
        }
        nanos
    }

    /// Ends a lap of `items`, and returns how many to take next for a lap of `target_nanos`.
    pub(super) fn next_block(&mut self, items: usize, target_nanos: u64) -> usize {
        let fitting = (items as u64).saturating_mul(target_nanos) / self.lap().max(1);
        items.saturating_mul(GROWTH).min(fitting.try_into().unwrap_or(usize::MAX)).max(1)
    }
}
