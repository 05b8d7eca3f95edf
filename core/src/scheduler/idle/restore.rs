//! The last step of every transition: giving out the free slots, and choosing a sleeper to watch
//! for a stall if there are none.

use super::Duty;
use super::claims::Claim;
use super::slots::Holder;
use super::state::{Risk, Summary, Waiter};
use super::transition::Transition;
use super::watch::watches_closely;
use super::workers::Worker;
use crate::scheduler::shared::{Remote, Status, Survey, layout::REMOTE};
use crate::scheduler::sys::{Arc, Relaxed, SeqCst, clock, fence, store_if_changed};
use crate::scheduler::tuning::{OVERDUE, STARVED, WARY, WATCH};
use std::ops::{Deref, DerefMut};

/// Finds a slot for every thread that needs one, and a thread for all work that has none.
pub(super) fn restore(transition: &mut Transition<'_, '_>) {
    Restorer(transition, Survey::default()).run();
}

struct Restorer<'t, 'a, 's>(&'t mut Transition<'a, 's>, Survey);

impl<'a, 's> Deref for Restorer<'_, 'a, 's> {
    type Target = Transition<'a, 's>;

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

impl DerefMut for Restorer<'_, '_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.0
    }
}

impl Restorer<'_, '_, '_> {
    fn publish(&self) -> Summary {
        let summary = self.state.summary(self.slots);
        store_if_changed!(self.wakes.idle.summary, summary.bits());
        summary
    }

    fn run(&mut self) {
        store_if_changed!(self.wakes.idle.errand, false);
        // A need stands until it is seen to have gone, or every fork meanwhile would want the lock.
        let mut summary = self.publish();
        loop {
            // Pairs with the fence in `Idle::notify`: it sees the summary, or this sees its work.
            // And with `Slots::release`: a caller sees the summary, or this sees its slot.
            fence(SeqCst);
            (self.state.wanted, self.state.called, self.state.risk) = <_>::default();
            let before = summary;
            self.1 = Survey::default();
            self.assign(summary);
            summary = self.publish();
            // A need that has come may have missed a slot. One that has gone may have missed some
            // work, and so may a poller that has gone or a sleeper or a lookout that has become free to wake.
            let changes = (summary ^ before) & (Summary::NEEDED | Summary::PRESSING)
                | (before - summary) & Summary::POLLED
                | (summary - before) & (Summary::WAKEABLE | Summary::NO_LOOKOUT);
            if changes.is_empty() {
                return;
            }
        }
    }

    /// Whether any thread's status has one of these flags. It is dear, so it is the last term of
    /// every condition.
    fn sees(&mut self, flags: Status) -> bool {
        self.1.finds(flags, self.0.shared, &mut self.0.state.externals)
    }

    /// Gives out the free slots, in order of precedence.
    fn assign(&mut self, summary: Summary) {
        if summary.contains(Summary::REFUSED) && (self.urgent || self.sees(Status::JOBS)) {
            self.forgive_refusals();
        }
        self.serve_returning();
        self.serve_workers();
        let at_nodes = self.serve_nodes();
        self.admit_callers();
        self.state.overtaken = self.state.overtaken && self.sees(Status::PROMISING);
        let spares = &self.state.spares;
        if self.shared.settings.max_wait.is_some()
            && !spares.has_sentry()
            && spares.has_room()
            && (at_nodes || self.sees(Status::DETACHED))
        {
            self.engage(Duty::Sentry);
        }
        if self.state.may_have_skipped && self.state.may_post_a_lookout() {
            let is_needed = self.sees(Status::SKIPPED);
            // A thread that read the summary without this flag has kept quiet.
            self.state.may_have_skipped = is_needed || !summary.contains(Summary::NO_LOOKOUT);
            _ = is_needed && self.engage(Duty::Lookout);
        }
        for _ in 0..std::mem::take(&mut self.helpers) {
            self.state.has_no_helper = self.state.has_no_helper || !self.wake_a_sleeper();
        }
        let is_polled = self.state.workers.poller().is_some();
        // While callers queue for the slots, it matters little whether a need has gone.
        let stands = summary.contains(Summary::WANTED) && self.state.claims.oldest_new().is_some();
        if !self.wakes.idle.searchers.any()
            && (self.urgent
                || stands
                || self.sees(if is_polled { Status::JOBS } else { Status::PROMISING }))
            && !self.wake_a_searcher()
        {
            self.state.wanted = true;
            self.post_watch();
        }
        self.state.pressing =
            self.state.wanted && (!watches_closely(self.shared) || self.sees(Status::DETACHED));
    }

    /// Whether a worker or a spare is at work or searching.
    fn is_staffed(&self) -> bool {
        self.slots.staff() > usize::from(self.state.workers.poller().is_some())
    }

    /// Frees the slot of a waiter that `suits`, and returns it.
    fn evict(&mut self, suits: impl Fn(&Waiter, usize) -> bool) -> Option<usize> {
        let suits = |it: &&mut Waiter| it.keeps.is_some_and(|(slot, _)| suits(it, slot));
        let (slot, holder) = self.state.waiters.iter_mut().find(suits)?.keeps.take()?;
        self.slots.set_waits(slot, false);
        self.slots.release(slot, holder);
        Some(slot)
    }

    /// Takes the best free slot: one at home on this transition's node, then the `favourite`, and
    /// the poller's last.
    fn take_any(&mut self, favourite: usize, holder: Holder) -> Option<usize> {
        let layout = &self.shared.settings.layout;
        let rank_of = layout.ranks_from(self.place);
        loop {
            let best = self.slots.all().filter(|&slot| self.is_free(slot)).min_by_key(|&slot| {
                let (worker, remote) = (self.state.workers[slot], rank_of(layout.known_home(slot)));
                let is_own = slot == favourite && !holder.is_caller();
                // A waiter will want its own slot back, and a worker that has a thread is quick.
                let cost = [Worker::Polling, Worker::Active, Worker::Asleep].map(|it| it == worker);
                (!is_own, remote >= REMOTE, cost[0], slot != favourite, cost)
            })?;
            if self.take(best, holder) {
                return Some(best);
            }
        }
    }

    fn take_for(&mut self, claim: &Claim) -> Option<usize> {
        let Claim { holder, favourite, insists, .. } = *claim;
        if insists {
            self.evict(|_, slot| slot == favourite);
            return self.take(favourite, holder).then_some(favourite);
        }
        self.take_any(favourite, holder)
            .or_else(|| self.evict(|_, _| true).filter(|&slot| self.take(slot, holder)))
    }

    fn serve_returning(&mut self) {
        let mut claims = std::mem::take(&mut self.state.claims.returning);
        claims.retain(|claim| {
            self.take_for(claim).map(|slot| self.grant(&claim.ticket, slot)).is_none()
        });
        self.state.claims.returning = claims;
    }

    /// Wakes the workers that alone can run some job, or must end.
    fn serve_workers(&mut self) {
        let (shared, ending) = (self.shared, self.shared.is_ending());
        if !std::mem::take(&mut self.state.may_have_pinned) && !ending {
            return;
        }
        for (index, remote) in shared.workers.iter().enumerate() {
            let (worker, is_pinned) =
                (self.state.workers[index], remote.status().contains(Status::PINNED));
            self.state.may_have_pinned |= is_pinned;
            let is_called = is_pinned || ending && worker.has_thread();
            if is_called && worker.is_wakeable() {
                self.evict(|_, slot| slot == index);
                if !self.wake(index) {
                    self.state.called = true;
                    self.watch(index);
                }
            }
        }
    }

    /// Wakes a worker of each node that has jobs. Returns whether any has.
    fn serve_nodes(&mut self) -> bool {
        let (shared, mut at_nodes) = (self.shared, false);
        for &(node, _) in shared.occupied_nodes() {
            at_nodes = true;
            let at_home = |&worker: &usize| shared.settings.layout.home(worker).node == node;
            let workers = self.slots.all().filter(at_home);
            let mut served = false;
            while !served {
                served = workers.clone().any(|it| self.wake(it)) || self.engage_a_stand_in();
                let is_lent = |it: &Waiter, slot| it.lends && at_home(&slot);
                if !served && self.evict(is_lent).is_none() {
                    break;
                }
            }
            if !served {
                self.state.called = true;
                workers.for_each(|worker| self.watch(worker));
            }
        }
        at_nodes
    }

    fn admit_callers(&mut self) {
        self.state.wary.take_if(|since| since.has_aged(WARY));
        self.state.neglected.take_if(|since| since.has_aged(WATCH));
        // A thread that frees a slot is about to sleep, or to queue for another.
        let mut vacant = Some(self.place);
        while self.state.claims.oldest_new().is_some() {
            let overdue = self.state.claims.is_overdue();
            if !self.slots.all().any(|slot| self.is_free(slot)) {
                self.evict(|waiter, _| overdue || waiter.lends);
            }
            let free = self.slots.all().filter(|&slot| self.is_free(slot)).take(2).count();
            let next = self.state.claims.next_new(vacant.take()).filter(|_| free > 0);
            let Some((before, claim @ &Claim { favourite, holder, .. })) = next else { break };
            let (since, is_behind) =
                (claim.since, claim.ticket.remote.is_behind(&self.shared.injector));
            // A stream of detached jobs may never end.
            let is_behind =
                is_behind || !since.has_aged(STARVED) && self.has_detached_jobs_in_hand();
            if is_behind
                && !self.may_overtake(since, None)
                && (self.wakes.idle.searchers.any() || self.wake_a_searcher())
                || free == 1 && self.keeps_the_last_slot(overdue)
            {
                break;
            }
            let work_goes_first = self.state.neglected.is_some() && !overdue;
            if work_goes_first && self.sees(Status::PROMISING) && self.wake_a_searcher() {
                continue;
            }
            let Some(slot) = self.take_any(favourite, holder) else { break };
            self.admit(before, slot);
            self.state.admitted_last = true;
        }
        if clock::RUNS {
            self.0.wakes.add(self.0.state.claims.appoint_timekeeper());
        }
    }

    /// Whether some thread, and not only the injector, has detached jobs queued.
    fn has_detached_jobs_in_hand(&mut self) -> bool {
        let has_some = |it: &Arc<Remote>| it.status().contains(Status::DETACHED);
        self.sees(Status::DETACHED)
            && self.shared.workers.iter().chain(self.state.externals.threads()).any(has_some)
    }

    /// Keeps the only free slot from a new caller, if callers would then hold all. They might all wait
    /// for arms that nobody is left to run.
    fn keeps_the_last_slot(&mut self, overdue: bool) -> bool {
        if self.is_staffed() || self.state.claims.are_trusted() && !self.sees(Status::DETACHED) {
            return false;
        }
        // In a pool of one, callers and the worker take turns.
        let is_its_turn = self.slots.all().len() > 1 || self.state.admitted_last;
        let slots = self.slots;
        let one_may_yet_fork = || slots.turns(slots.of_callers()).any(|nanos| nanos < OVERDUE);
        is_its_turn && self.sees(Status::PROMISING) && self.wake_a_searcher()
            || self.state.wary.is_some() && !overdue && one_may_yet_fork()
    }

    /// Wakes the nearest sleeper whose slot is free, if there is one.
    fn wake_a_sleeper(&mut self) -> bool {
        let rank_of = self.shared.settings.layout.ranks_from(self.place);
        loop {
            let (workers, mut best) = (&self.state.workers, None);
            for index in self.slots.all().filter(|&it| workers[it].is_wakeable()) {
                let place =
                    workers.place(index).unwrap_or_else(|| self.shared.workers[index].place());
                let key = (rank_of(place), workers[index], index);
                if best.is_none_or(|best| key < best) && self.is_free(index) {
                    best = Some(key);
                }
            }
            match best {
                Some((.., index)) if !self.wake(index) => {}
                _ => return best.is_some(),
            }
        }
    }

    /// Wakes a sleeper, or else a stand-in.
    fn wake_a_searcher(&mut self) -> bool {
        while !(self.wake_a_sleeper() || self.engage_a_stand_in()) {
            // A waiter that has just been woken may be about to run the job itself.
            if self.evict(|it, _| it.lends && it.parker.is_parked()).is_none() {
                return self.state.spares.cover_is_due() && self.engage(Duty::Cover);
            }
        }
        true
    }

    /// Puts a spare in the free slot of a worker that waits or blocks.
    fn engage_a_stand_in(&mut self) -> bool {
        let is_vacant = |&it: &usize| self.state.workers[it] == Worker::Active && self.is_free(it);
        let Some(slot) = self.slots.all().find(is_vacant) else { return false };
        (self.state.spares.has_room() || self.has_stranded_call())
            && self.engage(Duty::StandIn(slot))
    }

    /// Whether no slot is in use, and a thread waits for a job that no waiter may run. That job
    /// ignores the limit on spares: a thread of the program's own is blocked for each.
    fn has_stranded_call(&self) -> bool {
        let waits = || self.state.waiters.iter().filter_map(|waiter| waiter.latch.as_deref());
        self.slots.all().all(|slot| self.is_free(slot))
            && self.shared.injector.with(|queues| {
                let mut calls = queues.iter().filter_map(|queue| queue.latch());
                calls.any(|call| !waits().any(|wait| wait.covers(Some(call))))
            })
    }

    /// Has a sleeper watch for a stall, if work that wants a slot may never get one.
    fn post_watch(&mut self) {
        let workers = &self.state.workers;
        let sleepers = self.slots.all().filter(|&index| workers[index].is_wakeable());
        let Some(index) = sleepers.min_by_key(|&index| workers[index]) else {
            // With no watcher, nobody would notice a call that trusted callers neglect.
            let is_staffed = self.is_staffed();
            return self.state.claims.keep_trust_if(is_staffed);
        };
        self.state.risk = self.risk();
        if self.state.risk != Risk::None {
            self.watch(index);
        }
    }

    fn risk(&mut self) -> Risk {
        // The only thread of a pool may keep its own arms waiting, but not a detached job.
        let is_alone = self.slots.all().len() == 1;
        if !is_alone && !self.is_staffed() || self.sees(Status::DETACHED) {
            return Risk::ShutOut;
        }
        let others = self.state.claims.count_new() + usize::from(self.state.overtaken);
        let callers = self.slots.of_callers().take(2).count();
        if !is_alone && callers > 0 && callers + others > 1 { Risk::Shared } else { Risk::None }
    }

    fn watch(&mut self, index: usize) {
        if clock::RUNS && matches!(self.state.workers[index], Worker::Asleep | Worker::Unstarted) {
            self.rouse(index, Worker::Watching);
        }
    }
}
