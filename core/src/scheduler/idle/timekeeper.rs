//! The *timekeeper*: the one new caller that sleeps with a time-out, and acts for all when none starts.

use super::claims::{Answer, Claim};
use super::seat::Seat;
use super::stall::Stall;
use crate::scheduler::sys::{Moment, Relaxed};
use crate::scheduler::tuning::{FOR_A_HELPER, FOR_A_NEW_CALLER, FOR_A_NEW_CALLER_BESIDE_INDICES};

pub struct Timekeeper<'a> {
    seat: &'a Seat,
    stall: Stall<'a>,
    /// How many callers had started at its last look, and when it first saw that many.
    admitted: Option<(usize, Moment)>,
}

impl<'a> Timekeeper<'a> {
    pub fn new(seat: &'a Seat) -> Self {
        Self { seat, stall: Stall::over(&seat.idle, seat.idle.slots.all()), admitted: None }
    }

    /// Takes a look, and returns the time until the next.
    pub fn look(&mut self) -> Option<u64> {
        let (idle, slots) = (&self.seat.idle, &self.seat.idle.slots);
        let (now, pause) = idle.read(|state| (state.claims.admitted(), state.claims.pause()));
        let Some((_, since)) = self.admitted.filter(|&(before, _)| before == now) else {
            let before = self.admitted.replace((now, Moment::now()));
            let started = before.map_or(1, |(before, _)| now.wrapping_sub(before));
            self.stall.restart();
            // Each look takes a core from a caller, so a queue that moves quickly gets fewer.
            return self.stall.pause().map(|it| pause.max(it * started.isqrt().min(3) as u64));
        };
        let longest = slots.turns(slots.all()).fold(since.elapsed_nanos(), u64::max);
        if !idle.read(|state| state.claims.can_wait(longest)) {
            self.seat.change(|it| it.state.claims.mark_overdue(now));
            self.let_one_go_if_stalled();
        }
        self.stall.pause()
    }

    fn let_one_go_if_stalled(&mut self) {
        let idle = &self.seat.idle;
        // A scope's jobs that are merely slow need no further thread.
        let is_urgent = |claim: &Claim| {
            claim.helps.as_ref().is_none_or(|it| idle.shared.injector.has_all_of(it))
        };
        let patience = match idle.read(|state| state.claims.position(is_urgent)) {
            None => FOR_A_HELPER,
            // A thread with no slot may have to wait for an index, and under any lock.
            Some(_) if idle.has_given_an_index.load(Relaxed) => FOR_A_NEW_CALLER_BESIDE_INDICES,
            Some(_) => FOR_A_NEW_CALLER,
        };
        if self.stall.calls_for_the_way_out(patience, || true) {
            self.seat.change(|it| {
                let first = it.state.claims.position(is_urgent).unwrap_or(0);
                it.wakes.add(it.state.claims.admit(first).map(|it| it.give(Answer::GoAhead)));
            });
        }
    }
}
