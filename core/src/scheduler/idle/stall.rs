//! Detecting a stall: the threads that hold slots make no progress, perhaps because they wait for a
//! thread that has none.

use super::Idle;
use crate::scheduler::deque::Thief;
use crate::scheduler::shared::{ExternalsCopy, Status, layout::UNKNOWN};
use crate::scheduler::sys::clock::{self, exact_nanos};
use crate::scheduler::sys::threads::Activity;
use crate::scheduler::sys::{Relaxed, unmodelled::AtomicU64};
use crate::scheduler::tuning::{
    BESIDE_PROGRESS, FORGET, HASTIEST, LONGEST_HASTE, OVERDUE, Patience, STARVED, UNOBSERVED, WATCH,
};
use std::ops::Range;

/// A spell of less patience, after a pool has gone past its size. A program that needed that will need
/// it again. Ordinary items may pass for stalls during a spell, so those do not prolong it.
#[derive(Default)]
pub struct Haste {
    times: AtomicU64,
    until: AtomicU64,
    length: AtomicU64,
}

impl Haste {
    /// What patience is divided by.
    fn divisor(&self, now: u64) -> u64 {
        if now < self.until.load(Relaxed) { self.times.load(Relaxed).max(1) } else { 1 }
    }

    fn note(&self, now: u64, patience: Patience) {
        self.times.store((self.divisor(now) * 4).min(HASTIEST), Relaxed);
        if let Some(rest) = now.checked_sub(self.until.load(Relaxed)) {
            let twice = if rest < FORGET { 2 * self.length.load(Relaxed) } else { 0 };
            let length = twice.clamp(4 * patience.blocked, LONGEST_HASTE);
            self.length.store(length, Relaxed);
            self.until.store(now + length, Relaxed);
        }
    }
}

/// One thread's watch over some slots.
pub struct Stall<'a> {
    idle: &'a Idle,
    slots: Range<usize>,
    /// Their steps and the whole pool's, and since when each have stood.
    seen: [Option<(usize, u64)>; 2],
    pause: u64,
    /// When the watch began, or last complained.
    since: Option<u64>,
}

impl<'a> Stall<'a> {
    pub fn over(idle: &'a Idle, slots: Range<usize>) -> Self {
        Self { idle, slots, seen: [None; 2], pause: OVERDUE, since: None }
    }

    /// How long to sleep before the next look. Without a clock there is none.
    pub fn pause(&self) -> Option<u64> {
        clock::RUNS.then_some(self.pause)
    }

    /// Has every thread that forks freely say so at its next fork.
    fn ask_for_signs_of_life(&self) {
        let (shared, copy) = (&self.idle.shared, &mut ExternalsCopy::default());
        let threads = shared.workers.iter().chain(shared.externals.read(copy));
        for remote in threads.filter(|it| it.status().contains(Status::PARTIAL)) {
            Thief(remote.lock().deque()).request();
        }
    }

    /// Takes a look, and returns whether the holders have outlasted `patience` and `also` holds.
    pub fn outlasts(&mut self, patience: Patience, also: impl Fn() -> bool) -> bool {
        let (slots, now) = (&self.idle.slots, exact_nanos());
        let stood = |seen: &mut Option<(usize, u64)>, range: Range<usize>| {
            let steps = range.map(|slot| slots.steps(slot)).fold(0, usize::wrapping_add);
            seen.take_if(|(seen, _)| *seen != steps);
            now - seen.get_or_insert((steps, now)).1
        };
        // While other slots get on, one of them may yet do what these holders wait for.
        let these = stood(&mut self.seen[0], self.slots.clone()) / BESIDE_PROGRESS;
        let stood = these.max(stood(&mut self.seen[1], slots.all()));
        let stood = if patience.hastens { stood * self.idle.haste.divisor(now) } else { stood };
        self.pause = (self.pause * 2).min(WATCH);
        self.ask_for_signs_of_life();
        let is_stuck = |slot| match slots.activity(slot) {
            Activity::Blocked => true,
            Activity::Asleep => stood >= patience.asleep,
            Activity::Unknown => stood >= patience.running.min(UNOBSERVED),
            Activity::Running => stood >= patience.running,
        };
        stood >= patience.blocked && also() && self.slots.clone().all(is_stuck)
    }

    /// Whether a thread should go on without a slot, which `also` must allow. If so, the watch begins
    /// anew.
    pub fn calls_for_the_way_out(&mut self, patience: Patience, also: impl Fn() -> bool) -> bool {
        let stalled = self.outlasts(patience, also);
        if stalled {
            self.idle.haste.note(exact_nanos(), patience);
            self.restart();
        }
        stalled
    }

    /// Has a holder stand back at its next fork, if the watch has lasted long. One that gets on may
    /// yet be polling for what the watcher would do.
    pub fn complain_in_time(&mut self) {
        let now = exact_nanos();
        if now - *self.since.get_or_insert(now) >= STARVED {
            self.since = Some(now);
            self.idle.change(UNKNOWN, |it| it.state.starved = Some(self.slots.clone()));
        }
    }

    pub fn restart(&mut self) {
        (self.seen, self.pause) = ([None; 2], OVERDUE);
    }
}

#[cfg(all(test, not(nearfork_loom)))]
mod tests {
    use super::*;
    use crate::scheduler::tuning::FOR_A_NEW_CALLER;

    const MILLISECOND: u64 = 1_000_000;

    /// Stalls every millisecond from `start`, for as long as there is haste. Returns when that ends.
    fn spell(haste: &Haste, start: u64) -> u64 {
        let is_over = |&now: &u64| {
            haste.note(now - MILLISECOND, FOR_A_NEW_CALLER);
            haste.divisor(now) == 1
        };
        (1..60_000).map(|step| start + step * MILLISECOND).find(is_over).expect("the haste ends")
    }

    #[test]
    fn the_stalls_that_haste_causes_do_not_prolong_it() {
        let (haste, mut now) = (Haste::default(), 0);
        for millis in [400, 800, 1_600, 3_200, 6_400, 12_800, 16_000, 16_000] {
            let start = now + 100 * MILLISECOND;
            now = spell(&haste, start);
            assert_eq!(now - start, millis * MILLISECOND);
        }
        assert_eq!(spell(&haste, now + FORGET), now + FORGET + 400 * MILLISECOND);
    }
}
