//! The pace of a thread that finds no work.

use crate::scheduler::sys::{Moment, Relaxed, clock, spin_loop, unmodelled::AtomicU64, yield_now};
use crate::scheduler::tuning::{CROWDED, GLANCE, PAUSE, SPIN, TIMED_PARK};

/// Offers this core to other threads. Returns false instead if one has lately kept it for long.
pub fn give_way() -> bool {
    static CROWDED_UNTIL: AtomicU64 = AtomicU64::new(0);
    let before = clock::exact_nanos();
    if before < CROWDED_UNTIL.load(Relaxed) {
        return false;
    }
    yield_now();
    let after = clock::exact_nanos();
    if after - before > CROWDED[0] {
        CROWDED_UNTIL.store(after + CROWDED[1], Relaxed);
    }
    true
}

pub struct Backoff {
    /// When the first pause began. A search that finds work at once reads no clock.
    since: Option<Moment>,
    pause: u64,
    timeout: Option<u64>,
    /// Where time stands still there are two searches: one to force and one to steal.
    searched_again: bool,
}

impl Backoff {
    pub fn new() -> Self {
        Self { since: None, pause: PAUSE[0], timeout: None, searched_again: false }
    }

    /// Pauses before another search, for less if `interrupt` comes true. Returns false when it is
    /// time to sleep instead. `retry` says that the last search saw something promising.
    pub fn pause(&mut self, retry: bool, interrupt: impl Fn() -> bool) -> bool {
        if !clock::RUNS {
            return retry && !std::mem::replace(&mut self.searched_again, true);
        }
        let budget = self.timeout.map_or(SPIN, |_| if retry { GLANCE } else { 0 });
        let start = Moment::now();
        if start.nanos_since(*self.since.get_or_insert(start)) >= budget {
            return false;
        }
        // With more threads than cores, the one that is awaited may need this core.
        if self.pause == PAUSE[1] && !give_way() && !retry {
            return false;
        }
        while !interrupt() && start.elapsed_nanos() < self.pause {
            spin_loop();
        }
        self.pause = (self.pause * 2).min(PAUSE[1]);
        true
    }

    /// The length of the next timed park.
    pub fn next_timeout(&mut self) -> u64 {
        *self.timeout.insert(self.timeout.map_or(TIMED_PARK[0], |it| TIMED_PARK[1].min(it * 2)))
    }

    /// Starts over after a sleep: with a glance after a time-out, with a full spin after a wake.
    pub fn resume(&mut self, woken: bool) {
        *self = Self { timeout: self.timeout.filter(|_| !woken), ..Self::new() };
    }
}
