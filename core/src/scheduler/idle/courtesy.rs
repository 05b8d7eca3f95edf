//! When a running thread gives its slot to a thread that is waiting for one.

use super::claims::Claim;
use super::seat::Seat;
use super::state::Summary;
use crate::scheduler::shared::{Role, Status};
use crate::scheduler::sys::{Moment, clock};
use crate::scheduler::tuning::{STAND_BACK, TRIAL, TRIAL_GAP};
use std::cell::Cell;
use std::ops::{Deref, Range};

pub struct Courtesy {
    seat: Seat,
    /// When it last left the callers to themselves, and how long until it does again.
    last_trial: Cell<Option<(Moment, u64)>>,
    /// Whether it went on past an overdue caller after its last job.
    has_passed: Cell<bool>,
}

impl Deref for Courtesy {
    type Target = Seat;

    #[inline]
    fn deref(&self) -> &Seat {
        &self.seat
    }
}

impl Courtesy {
    pub fn new(seat: Seat) -> Self {
        Self { seat, last_trial: Cell::new(None), has_passed: Cell::new(false) }
    }

    /// Shows that this thread is not stuck. Returns whether a new caller is overdue.
    #[inline]
    pub fn step(&self) -> bool {
        let is_overdue = self.idle.summary().contains(Summary::OVERDUE);
        self.held().inspect(|&slot| self.idle.slots.step(slot));
        self.held()
            .filter(|_| is_overdue && self.remote.role != Role::Caller)
            .inspect(|&slot| self.idle.slots.note_answer(slot));
        is_overdue
    }

    /// Lends the slot to an overdue caller, and goes on when there is one again. The thread's
    /// arms are published.
    #[cold]
    pub fn make_room(&self) {
        let is_starved =
            |slots: &mut Range<usize>| self.held().is_none_or(|it| slots.contains(&it));
        if self.idle.read(|state| state.starved.is_some())
            && self.change(|it| it.state.starved.take_if(is_starved)).is_some()
        {
            return self.stand_back();
        }
        // It may be holding something that is kept for its index, and could come back in no other slot.
        if self.required().is_some() {
            return;
        }
        let (threads, may_double) =
            (self.idle.slots.all().len(), !self.idle.shared.settings.is_sized);
        let lent = self.change(|it| {
            // The work that this thread leaves in the middle may be an item that holds much memory.
            let is_allowed = it.state.displaced < threads && (threads > 1 || may_double);
            let is_due = it.state.claims.is_overdue() && !self.is_last_of_the_staff();
            let may_start = |claim: &&Claim| {
                !claim.ticket.remote.is_behind(&it.shared.injector)
                    || it.may_overtake(claim.since, self.held())
            };
            let oldest = it.state.claims.oldest_new().filter(may_start);
            let caller = oldest.filter(|_| is_allowed && is_due)?.holder;
            let slot = self.hand_to(caller)?;
            it.admit(0, slot);
            it.state.displaced += 1;
            Some(slot)
        });
        if lent.is_some() {
            self.come_back(&|| false);
            self.change(|it| it.state.displaced -= 1);
        }
    }

    /// Gives the slot up for long enough that whoever needs it gets to start.
    fn stand_back(&self) {
        if self.slot().is_some() {
            self.change(|_| self.release());
            self.remote.parker.reset();
            self.remote.parker.park(Some(STAND_BACK));
            self.come_back(&|| false);
        }
    }

    /// Ends a yield that found no job. The thread may be polling for one that needs its slot.
    pub fn yield_slot(&self) {
        if self.is_in_the_way() || self.idle.summary().contains(Summary::OVERDUE) {
            self.stand_back();
        }
    }

    /// Whether callers would hold all of several slots, were this thread to give them its own.
    fn is_last_of_the_staff(&self) -> bool {
        let slots = &self.idle.slots;
        self.remote.role != Role::Caller
            && slots.all().len() > 1
            && slots.staff() <= usize::from(self.held().is_some_and(|it| slots.is_staffed(it)))
    }

    /// Whether a thread that waits or is between jobs keeps another from going on.
    #[inline]
    pub fn is_in_the_way(&self) -> bool {
        let Some(slot) = self.held() else { return false };
        let is_pinned = || self.idle.shared.workers[slot].status().contains(Status::PINNED);
        let could_use = |claim: &Claim| !claim.insists || claim.favourite == slot;
        self.idle.summary().intersects(Summary::RETURNING | Summary::CALLED)
            && self.idle.read(|state| {
                state.claims.returning.iter().any(could_use)
                    || state.workers[slot].is_wakeable() && is_pinned()
            })
    }

    /// Whether some thread wants to go on with a job. It takes no lock.
    #[inline]
    pub fn is_awaited(&self) -> bool {
        self.idle.summary().contains(Summary::RETURNING)
    }

    /// Whether a new caller waits for the slot of this worker or spare. Given that it `has_work`
    /// in sight, the last of them goes first, and all do while work is neglected.
    #[inline]
    pub fn should_admit(&self, has_work: bool) -> bool {
        !(has_work && self.idle.summary().contains(Summary::NEGLECTED)) && self.may_admit(has_work)
    }

    /// As `should_admit`, but neglected work goes before an overdue caller only once.
    #[inline]
    pub fn should_admit_after_a_job(&self) -> bool {
        let summary = self.idle.summary();
        let (is_overdue, has_passed) = (summary.contains(Summary::OVERDUE), self.has_passed.take());
        let passes = summary.contains(Summary::NEGLECTED) && !(is_overdue && has_passed);
        self.has_passed.set(passes && is_overdue);
        !passes && self.may_admit(true)
    }

    #[inline]
    fn may_admit(&self, has_work: bool) -> bool {
        let summary = self.idle.summary();
        summary.contains(Summary::NEW_CALLER)
            && self.held().is_some()
            && (summary.contains(Summary::TRUSTED)
                || !(has_work && self.is_last_of_the_staff())
                || self.calls_end_unaided())
            // One slot is enough for one caller.
            && (!self.idle.shared.is_large() || self.idle.takes_the_errand())
    }

    /// Now and then, leaves the callers to themselves for as long as two calls should take. If a whole
    /// one goes by, each is better off with a slot of its own than with a helper.
    #[cold]
    fn calls_end_unaided(&self) -> bool {
        let look = || {
            self.idle.read(|state| {
                let oldest = state.claims.oldest_new().map_or(0, |it| it.patience);
                state.wary.is_none().then_some((state.claims.admitted(), oldest))
            })
        };
        let is_due = self.last_trial.get().is_none_or(|(last, gap)| last.has_aged(gap));
        let Some((before, patience)) = (is_due && clock::RUNS).then(look).flatten() else {
            return false;
        };
        let (start, length) = (Moment::now(), TRIAL.max(patience));
        let is_needed = || {
            self.idle.summary().intersects(Summary::RETURNING | Summary::OVERDUE)
                || self.idle.shared.injector.is_occupied()
                || self.remote.status().intersects(Status::JOBS | Status::PINNED)
        };
        let unaided = loop {
            clock::spin_for(TRIAL, is_needed);
            let unaided = look().is_some_and(|(now, _)| now.wrapping_sub(before) > 1);
            if unaided || is_needed() || start.has_aged(length) {
                break unaided;
            }
        };
        let failed = self.last_trial.get().filter(|_| !unaided).map_or(0, |(_, gap)| 2 * gap);
        let [least, most] = TRIAL_GAP.map(|times| times * length);
        self.last_trial.set(Some((Moment::now(), failed.clamp(least, most))));
        unaided && self.change(|it| (it.state.claims.trust(), true).1)
    }

    /// Whether `should_admit` or `is_in_the_way` may have come true.
    #[inline]
    pub fn is_claimed(&self) -> bool {
        clock::RUNS && self.idle.summary().intersects(Summary::CLAIMED)
    }
}
