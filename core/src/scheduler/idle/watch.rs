//! The *watcher*: a worker that sleeps for short times while there is work and callers hold slots.
//!
//! It starts without a slot if the pool stalls. In a small pool it also finds the slots that callers
//! free. A caller is often back within a microsecond, and a worker that it had woken would be in its way.

use super::Duty;
use super::seat::Seat;
use super::stall::Stall;
use super::state::{Risk, State, Summary};
use super::workers::Worker;
use crate::scheduler::deque::Thief;
use crate::scheduler::job::Queues;
use crate::scheduler::shared::{ExternalsCopy, Shared, Status};
use crate::scheduler::sys::{Moment, threads::Activity};
use crate::scheduler::tuning::{FOR_A_SHARED_POOL, FOR_THE_POOL, LONG_TURN, TIMED_PARK, WATCH};

/// Whether the pool's watcher looks as often as a poller, so that callers can leave their slots to it.
pub fn watches_closely(pool: &Shared) -> bool {
    pool.num_threads() > 1 && !pool.is_large()
}

/// Whether some arm, queue or request has been pending for that many nanoseconds.
fn has_had_work_for(pool: &Shared, nanos: u64) -> bool {
    let has_old_jobs =
        |all: &Queues| all.iter().next().is_some_and(|it| it.has_been_seen_for(nanos));
    let copy = &mut ExternalsCopy::default();
    let threads = pool.workers.iter().chain(pool.externals.read(copy));
    let promising = threads.filter(|it| it.status().intersects(Status::PROMISING));
    // Every queue is looked at, since its time runs from when it is first seen.
    let stale = promising.filter_map(|it| it.try_lock()).map(|mut locked| {
        let mut thief = Thief(locked.deque());
        let arm = thief.oldest(|_| true).map(|offer| offer.since);
        let since = arm.or_else(|| thief.request().map(|(_, since)| since));
        has_old_jobs(locked.queues()) || since.is_some_and(|it| it.has_aged(nanos))
    });
    stale.fold(
        pool.injector.is_occupied() && pool.injector.with(|it| has_old_jobs(it)),
        |any, it| any | it,
    )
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
        let (idle, slots) = (&self.seat.idle, &self.seat.idle.slots);
        let has = |flags| idle.summary().intersects(flags);
        let (is_wanted, is_shut_out) =
            (has(Summary::NEEDED), has(Summary::SHUT_OUT | Summary::CALLED));
        // Slow items, which the size must limit, seldom wait on a lock or a channel.
        let blocks = |slot| matches!(slots.activity(slot), Activity::Blocked | Activity::Unknown);
        let may_be_stuck = || is_shut_out || has(Summary::SHARED) && slots.of_callers().all(blocks);
        let is_strict = idle.shared.settings.is_sized && !is_shut_out;
        let patience = if is_strict { FOR_A_SHARED_POOL } else { FOR_THE_POOL };
        let stalled = is_wanted && self.stall.calls_for_the_way_out(patience, may_be_stuck);
        if stalled || !is_wanted {
            self.end(stalled);
            return None;
        }
        if is_shut_out {
            self.stall.complain_in_time();
        }
        // Such a holder may be waiting for its own arm, while callers come and go in the other slots.
        let patience = if self.one_stands_still() { self.pause.min(LONG_TURN) } else { LONG_TURN };
        let neglected = has_had_work_for(&idle.shared, patience);
        if neglected || has(Summary::NEGLECTED) || slots.any_is_free() {
            self.seat.change(|it| {
                it.state.neglected = neglected.then(Moment::now).or(it.state.neglected);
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
                // The oldest call may need as many threads as the pool has, and workers may be stuck
                // in other calls.
                let State { workers, spares, risk, .. } = &*it.state;
                let needs_a_spare = *risk == Risk::Shared
                    && !self.is_pinned
                    && workers.iter().filter(|worker| worker.is_wakeable()).count() == 1
                    && spares.has_room()
                    && spares.at_work() < it.slots.staff();
                if needs_a_spare && it.engage(Duty::WayOut) {
                    it.state.workers.set(self.index, Worker::Asleep);
                } else {
                    it.activate(self.index);
                }
            }
            Worker::Watching => _ = it.state.workers.set(self.index, Worker::Asleep),
            _ => {}
        });
    }
}
