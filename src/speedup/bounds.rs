//! The forecast's band for a saved profile that has a work and a span, but no modelled time for
//! each core count.

use super::Profile;
use std::ops::RangeInclusive;

/// How much longer than its burdened span a work-stealing scheduler is allowed to leave cores idle.
/// A scheduler that never left work waiting would need a factor of one.
const SPAN_FACTOR: f64 = 1.7;

impl Profile {
    /// For two `threads` or more, which together get so many `cores`' worth of work done.
    pub(super) fn bounds(&self, threads: usize, cores: RangeInclusive<f64>) -> RangeInclusive<f64> {
        // The work on these cores is taken to lie between the two that were measured.
        let saving = (self.unsplit_work / self.work).max(1.0);
        let high = (cores.end() * saving).min(self.unsplit_work / self.span).max(1.0);
        let slowest = self.slowest_time(threads as f64, cores.start() / threads as f64);
        (self.unsplit_work / slowest).min(high)..=high
    }

    /// With every thread going at `speed` times that of a thread which has the machine to itself.
    fn slowest_time(&self, threads: f64, speed: f64) -> f64 {
        let work = self.work.max(self.unsplit_work);
        // Each thief wakes the next, so a short program ends before a large pool is all awake.
        let awake = threads.min((2.0 * work / self.wake_cost).sqrt().max(2.0));
        let shared = work / awake + SPAN_FACTOR * (1.0 - 1.0 / awake) * self.burdened_span;
        let unshared = work + self.burdened_span - self.span;
        (shared / speed + self.wake_cost * awake / 2.0).min(unshared + self.wake_cost)
    }
}
