//! What a pool counts. Nothing here is touched by a fork.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The counts of one worker, or of all guests together.
#[derive(Default)]
pub(crate) struct Counters {
    /// By [`Distance`](crate::topology::Distance).
    pub(crate) steals: [Count; 5],
    pub(crate) forced_steals: Count,
    pub(crate) sleeps: Count,
    pub(crate) idle: Stopwatch,
}

#[derive(Default)]
pub(crate) struct Count(AtomicU64);

impl Count {
    pub(super) fn bump(&self) {
        self.0.fetch_add(1, Relaxed);
    }

    pub(crate) fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

/// Accumulated nanoseconds, written by one thread. One word holds the total, less the start time
/// while running, so a reader never sees half an update. The low bit says that it is running.
#[derive(Default)]
pub(crate) struct Stopwatch(AtomicU64);

impl Stopwatch {
    pub(super) fn set_running(&self, running: bool, now: impl FnOnce() -> u64) {
        let word = self.0.load(Relaxed);
        if running != (word & 1 == 1) {
            let step = now() << 1 | 1;
            let word = if running { word.wrapping_sub(step) } else { word.wrapping_add(step) };
            self.0.store(word, Relaxed);
        }
    }

    pub(crate) fn nanos(&self, now: impl FnOnce() -> u64) -> u64 {
        let word = self.0.load(Relaxed);
        let total = if word & 1 == 1 { word.wrapping_add(now() << 1 | 1) } else { word };
        total >> 1
    }
}
