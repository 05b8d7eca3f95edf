//! Whether a transform's rows are worth sharing among threads.

use super::Turn;
use super::rhythm::Stopwatch;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

/// Many times what it costs to hand a place in the pool to a thief and back.
pub(super) const QUICK: Duration = Duration::from_micros(200);

/// Whether one transform was quick on its last batch. That guards no data, so it needs no ordering.
#[derive(Default)]
pub(in crate::batch) struct Pace(AtomicBool);

impl Pace {
    /// Runs `work`, and tells it whether to fork. One slow batch is enough to make the next fork.
    pub(in crate::batch) fn run<R>(&self, turn: Turn<'_>, work: impl FnOnce(bool) -> R) -> R {
        if !turn.has_batches_for_all() {
            return work(true);
        }
        let (stopwatch, was_quick) = (Stopwatch::start(), self.0.load(Relaxed));
        let result = work(!was_quick);
        if was_quick != stopwatch.is_within(QUICK) {
            self.0.store(!was_quick, Relaxed);
        }
        result
    }
}
