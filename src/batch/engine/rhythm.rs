//! Deciding whether the consumer builds batches in place of one of the pool's threads.
//!
//! Waking a thread costs more than building a cheap batch. So if batches are cheap and the consumer
//! asks for the next at once, it builds them too, and the pool supplies one helper fewer than it
//! has threads. Otherwise every thread helps, since the consumer may be asleep and slow batches may
//! be blocked in reads.

use std::time::{Duration, Instant};

/// Too short for the consumer to have slept.
const STRAIGHT_BACK: Duration = Duration::from_micros(30);

pub(super) struct Rhythm {
    window: usize,
    /// Grows with each brisk delivery and halves with any other, so one interruption changes nothing.
    credit: usize,
    left: Stopwatch,
}

/// It never reads short on WebAssembly, which may have no clock.
pub(super) struct Stopwatch(Option<Instant>);

impl Stopwatch {
    pub(super) fn start() -> Self {
        Self((!cfg!(target_family = "wasm")).then(Instant::now))
    }

    pub(super) fn is_within(&self, limit: Duration) -> bool {
        self.0.is_some_and(|start| start.elapsed() < limit)
    }
}

impl Rhythm {
    pub(super) fn new(window: usize) -> Self {
        Self { window, credit: 0, left: Stopwatch(None) }
    }

    pub(super) fn is_brisk(&self) -> bool {
        self.credit >= self.window
    }

    /// Call it as the consumer asks for a result.
    pub(super) fn arrive(&mut self) {
        if !self.left.is_within(STRAIGHT_BACK) {
            self.credit /= 2;
        }
    }

    /// Call it as the consumer is given one.
    pub(super) fn leave(&mut self, was_cheap: bool) {
        let most = self.window.saturating_mul(2);
        self.credit = if was_cheap { most.min(self.credit + 1) } else { self.credit / 2 };
        self.left = Stopwatch::start();
    }
}
