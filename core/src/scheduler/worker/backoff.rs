//! How long a thread that finds no work pauses between searches, and when it sleeps.

use super::{Context, search::Look};
use crate::scheduler::sys::{Moment, clock, give_way, yield_now};
use crate::scheduler::tuning::{
    BRIEF_SPIN, GLANCE, MOST_AWAY, PAUSE, SAMPLING_PAUSE, SPIN, TIMED_PARK, most_searchers,
    spin_in_a_large_pool,
};

#[derive(Default)]
pub struct Backoff {
    /// In a large pool, how long the thread searches before it sleeps.
    long_spin: Option<u64>,
    /// Whether the pool has a few threads for each core. A slow yield is then no sign of other programs.
    takes_turns: bool,
    /// Whether the pool's work comes in single bursts, so that no more is likely to follow.
    is_brief: bool,
    /// When the first pause began. A search that finds work at once reads no clock.
    since: Option<Moment>,
    /// How long other threads have had the core since, which cost this one nothing.
    away: u64,
    pauses: u32,
    timeout: Option<u64>,
    /// Where time stands still there are two searches: one to force and one to steal.
    searched_again: bool,
}

impl Backoff {
    pub fn of(cx: &Context) -> Self {
        let spin = || spin_in_a_large_pool(cx.registry.cores, cx.remote.worker().unwrap_or(0));
        let (threads, cores) = (cx.registry.num_threads(), cx.registry.cores);
        let takes_turns = threads > cores && threads <= most_searchers(threads, cores);
        Self { long_spin: cx.registry.is_large().then(spin), takes_turns, ..Self::default() }
    }

    /// The first search after a timed park may be the only one.
    pub fn look(&self) -> Look {
        if self.timeout.is_some() && self.since.is_none() { Look::Thorough } else { Look::Quick }
    }

    /// Pauses before another search, for less if `interrupt` comes true. Returns false when it is
    /// time to sleep instead. `retry` says that the last search saw something promising.
    pub fn pause(&mut self, retry: bool, interrupt: impl Fn() -> bool) -> bool {
        if !clock::RUNS {
            return retry && !std::mem::replace(&mut self.searched_again, true);
        }
        let spin =
            self.long_spin.unwrap_or(if self.is_brief && !retry { BRIEF_SPIN } else { SPIN });
        let budget = self.timeout.map_or(spin, |_| if retry { GLANCE } else { 0 });
        let start = Moment::now();
        if start.nanos_since(*self.since.get_or_insert(start)) >= budget + self.away {
            return false;
        }
        let doubled = PAUSE[1].min(PAUSE[0] << self.pauses.min(8));
        self.pauses += 1;
        let (pause, yields) = match self.long_spin {
            None => (doubled, doubled == PAUSE[1]),
            Some(_) => (SAMPLING_PAUSE, self.pauses.is_multiple_of(32)),
        };
        // The thread that is awaited may need this core.
        if yields && self.takes_turns {
            yield_now();
            self.away = MOST_AWAY.min(self.away.saturating_add(start.elapsed_nanos()));
        } else if yields && !give_way() && !retry {
            return false;
        }
        clock::spin_for(pause, interrupt);
        true
    }

    pub fn is_brief(&self) -> bool {
        self.is_brief
    }

    pub fn set_brief(&mut self, is_brief: bool) {
        self.is_brief = is_brief;
    }

    /// The length of the next timed park.
    pub fn next_timeout(&mut self) -> u64 {
        *self.timeout.insert(self.timeout.map_or(TIMED_PARK[0], |it| TIMED_PARK[1].min(it * 2)))
    }

    /// Starts over after a sleep: with a glance after a time-out, with a spin after a wake.
    pub fn resume(&mut self, woken: bool) {
        let timeout = self.timeout.filter(|_| !woken);
        let Self { long_spin, takes_turns, is_brief, .. } = *self;
        *self = Self { long_spin, takes_turns, is_brief, timeout, ..Self::default() };
    }
}
