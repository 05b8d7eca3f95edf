//! What a pool counts. A fork's fast path counts nothing.

use crate::scheduler::sys::{Relaxed, clock::exact_nanos, unmodelled::AtomicU64};
use crate::scheduler::timeline::Tape;

/// The counts of one worker, or of all external threads together.
#[derive(Default)]
pub struct Counters {
    /// By [`Distance`](crate::topology::Distance).
    pub steals: [Count; 5],
    pub forced_steals: Count,
    pub sleeps: Count,
    pub idle: Stopwatch,
    pub tape: Tape,
}

#[derive(Default)]
pub struct Count(AtomicU64);

impl Count {
    pub fn bump(&self) {
        self.0.fetch_add(1, Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

/// Accumulated nanoseconds, written by one thread. One word holds the total, less the start time
/// while running, so a reader never sees half an update. The low bit says that it is running.
#[derive(Default)]
pub struct Stopwatch(AtomicU64);

impl Stopwatch {
    pub fn set_running(&self, running: bool) {
        let word = self.0.load(Relaxed);
        if running != (word & 1 == 1) {
            let step = exact_nanos() << 1 | 1;
            let word = if running { word.wrapping_sub(step) } else { word.wrapping_add(step) };
            self.0.store(word, Relaxed);
        }
    }

    pub fn nanos(&self) -> u64 {
        let word = self.0.load(Relaxed);
        let total = if word & 1 == 1 { word.wrapping_add(exact_nanos() << 1 | 1) } else { word };
        total >> 1
    }
}
