//! The *watcher*: a worker that sleeps for short times while there is work and callers hold the slots.
//!
//! It starts without a slot if the pool stalls. In a small pool it also finds the slots that callers
//! free. A caller is often back within a microsecond, and a worker that it had woken would be in its way.

use super::seat::Seat;
use super::stall::Stall;
use super::state::Summary;
use super::workers::Worker;
use crate::scheduler::shared::{Shared, Status};
use crate::scheduler::sys::Moment;
use crate::scheduler::tuning::{FOR_THE_POOL, LONG_TURN, TIMED_PARK, WATCH};

/// Whether the pool's watcher looks as often as a poller, so that callers can leave their slots to it.
pub fn watches_closely(pool: &Shared) -> bool {
    pool.num_threads() > 1 && !pool.is_large()
}

pub struct Watch<'a> {
    seat: &'a Seat,
    index: usize,
    /// Whether it needs its own slot, for a broadcast job.
    is_pinned: bool,
    stall: Stall<'a>,
    /// Each slot's steps at the last look.
    steps: Vec<usize>,
    pause: u64,
}

impl<'a> Watch<'a> {
    pub fn new(seat: &'a Seat, index: usize) -> Self {
        let is_pinned = seat.remote.status().contains(Status::PINNED);
        let slots = if is_pinned { index..index + 1 } else { seat.idle.slots.all() };
        let stall = Stall::over(&seat.idle, slots);
        Self { seat, index, is_pinned, stall, steps: Vec::new(), pause: TIMED_PARK[0] }
    }

    /// Takes a look. Returns the time until the next, unless the watch is over.
    pub fn look(&mut self) -> Option<u64> {
        let (idle, is_wanted) =
            (&self.seat.idle, self.seat.idle.summary().intersects(Summary::NEEDED));
        let stalled = is_wanted && self.stall.calls_for_the_way_out(FOR_THE_POOL);
        if stalled || !is_wanted {
            self.end(stalled);
            return None;
        }
        self.stall.complain_in_time();
        // Such a holder may be waiting for its own arm, while callers come and go in the other slots.
        let neglected = self.one_stands_still() || idle.slots.longest_turn() > LONG_TURN;
        let has = |flag| idle.summary().contains(flag);
        let is_news = has(Summary::NEGLECTED) != neglected || neglected && has(Summary::TRUSTED);
        if is_news || idle.slots.any_is_free() {
            self.seat.change(|it| {
                it.state.neglected = neglected;
                it.state.claims.keep_trust_if(!neglected);
            });
        }
        // No caller relies on its looks while the need is pressing.
        self.pause = match watches_closely(&idle.shared) {
            true => (2 * self.pause).min(if neglected { WATCH } else { TIMED_PARK[1] }),
            false => WATCH,
        };
        Some(self.pause)
    }

    /// Whether some holder has passed no job and no fork since the last look.
    fn one_stands_still(&mut self) -> bool {
        let slots = &self.seat.idle.slots;
        let stands = self.steps.iter().enumerate().any(|(slot, &steps)| slots.steps(slot) == steps);
        self.steps.clear();
        self.steps.extend(slots.all().map(|slot| slots.steps(slot)));
        stands
    }

    /// If the worker is wanted again by now, the transition ends by waking it.
    fn end(&self, stalled: bool) {
        self.seat.change(|it| match it.state.workers[self.index] {
            Worker::Watching if stalled => {
                it.state.wary = (it.slots.all().len() > 1 && !self.is_pinned).then(Moment::now);
                it.activate(self.index);
            }
            Worker::Watching => _ = it.state.workers.set(self.index, Worker::Asleep),
            _ => {}
        });
    }
}
