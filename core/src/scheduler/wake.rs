//! Whom to wake, and when.
//!
//! Two rules hold between calls of these functions:
//!
//! 1. If some member has work or a partial view, and a worker sleeps on a free seat or a
//!    stand-in is due, then some thread is searching or watching.
//! 2. A waiter sleeps without a time-out only while nothing that descends from its wait is
//!    queued, shown or behind a partial view.
//!
//! Whoever makes work writes that, fences, then reads who is asleep (`notify`). Whoever stops
//! looking writes that, fences, then reads what work there is (`attend`, and a waiter's last
//! look). All these fences are SeqCst and pair with each other, so one side sees the other.

use super::lineage::Node;
use super::member::Status;
use super::registry::Registry;
use super::roster::{self, Summary, Worker};
use super::spare::Duty;
use super::sync::{Arc, Relaxed, SeqCst, fence};
use super::thread::Thread;

/// Whether new work is worth a system call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Urgency {
    /// It may be over in nanoseconds: a thread that wakes by itself shortly is enough.
    Lazy,
    Now,
}

/// Tells the pool that the running job's pending arms are worth waking a thread for.
pub fn share_now() {
    Thread::with_inside(|thread| {
        if !thread.is_sequential() {
            thread.announce_fork();
            thread.seat_self();
            thread.notify(Urgency::Now);
        }
    });
}

/// Shows the running job's pending arms, which spares thieves a barrier if a long leaf follows.
pub fn offer_arms() {
    // A measurement needs the gate closed.
    if !super::trace::is_on() {
        Thread::with_inside(Thread::announce_fork);
    }
}

impl Thread {
    /// Announces work that descends from this thread's running job.
    pub(super) fn notify(&self, urgency: Urgency) {
        self.with_lineage(|node| self.registry.notify(urgency, node, self.locate()));
    }
}

impl Registry {
    /// Announces work that descends from `node` and lies at `place`.
    #[inline]
    pub(super) fn notify(self: &Arc<Self>, urgency: Urgency, node: Option<&Node>, place: usize) {
        let urgent = urgency == Urgency::Now;
        if urgent {
            self.forgive_refusals();
        }
        fence(SeqCst);
        let summary = self.roster.summary();
        if node.is_some()
            && (summary.has(Summary::DEEP_WAITER) || urgent && summary.has(Summary::DOZING_WAITER))
        {
            self.wake_waiters(urgent, node);
        }
        let may_wake = summary.has(Summary::WAKEABLE) || summary.has(Summary::STAND_IN_DUE);
        if may_wake && (urgent || !summary.has(Summary::WATCHED)) {
            self.wake_a_worker(summary, place);
        }
        // Read again, since a refused thread may have left only waiters.
        if urgent && self.roster.summary().has(Summary::ALL_WAITING) {
            self.rescue();
        }
    }

    /// Restores rule 1 after a worker has stopped looking or a seat has come free.
    pub(super) fn attend(self: &Arc<Self>, place: usize) {
        fence(SeqCst);
        let status = self.overall_status();
        if status.has(Status::MAIL) {
            self.wake_addressees();
        }
        self.occupied_node_inboxes().for_each(|&(node, _)| self.wake_for_node(node));
        if self.settings.max_wait.is_some() && self.has_unattended_jobs() {
            self.post_sentry();
        }
        if status.has(Status::JOBS) {
            self.notify(Urgency::Now, None, place);
        } else if status.has(Status::PROMISING) {
            self.notify(Urgency::Lazy, None, place);
        }
    }

    fn wake_waiters(&self, urgent: bool, node: Option<&Node>) {
        let roster = self.roster.lock();
        let eligible = roster.waiters.iter().filter(|waiter| waiter.node.covers(node));
        let parkers: Vec<_> = eligible
            .filter(|waiter| urgent || !waiter.dozing)
            .map(|waiter| Arc::clone(&waiter.member.parker))
            .collect();
        drop(roster);
        parkers.iter().for_each(|parker| parker.unpark());
    }

    /// Wakes the nearest sleeper, or else a stand-in, unless a thread is searching already.
    fn wake_a_worker(self: &Arc<Self>, summary: Summary, place: usize) {
        if self.searching.load(Relaxed) > 0 {
            return;
        }
        // No caller will run a detached or outside job, so for those a guest must make room.
        let crowd = || self.overall_status().has(Status::DETACHED);
        if !summary.has(Summary::FREE_WORKER) && !summary.has(Summary::STAND_IN_DUE) && !crowd() {
            return;
        }
        let ranks = self.settings.layout.ranks_from(place);
        let mut roster = self.roster.lock();
        while self.searching.load(Relaxed) == 0 {
            let wakeable = roster.seats.iter().enumerate().filter(|(_, seat)| seat.is_wakeable());
            let nearest = wakeable.min_by_key(|&(index, seat)| {
                let distance = ranks.to(self.workers[index].place.get());
                (seat.guests, distance, roster.watcher != Some(index), seat.worker != Worker::Idle)
            });
            let stand_in = roster.spares.stand_in_is_due();
            let index = match nearest {
                Some((index, seat)) if seat.guests == 0 => index,
                _ if stand_in => return self.engage(&mut roster, Duty::StandIn),
                Some((index, _)) if crowd() => index,
                _ => return,
            };
            if roster.is_lent(index) {
                // Its worker would keep a sleeping caller from going on, for a whole detached job.
                if roster.spares.engaged == 0 && roster.spares.has_room() {
                    self.engage(&mut roster, Duty::Rescue);
                }
                return;
            }
            if self.activate(&mut roster, index) {
                drop(roster);
                return self.workers[index].parker.unpark();
            }
        }
    }

    /// Wakes the idle workers that have mail.
    pub(super) fn wake_addressees(self: &Arc<Self>) {
        let mut roster = self.roster.lock();
        for (index, member) in self.workers.iter().enumerate() {
            if member.status().has(Status::MAIL) && roster.seats[index].is_wakeable() {
                self.activate(&mut roster, index);
                member.parker.unpark();
            }
        }
    }

    /// Makes a sleeping worker a searcher that holds its seat. Returns false if its thread had to
    /// be started and was refused.
    pub(super) fn activate(self: &Arc<Self>, roster: &mut roster::State, index: usize) -> bool {
        if roster.seats[index].worker == Worker::Unstarted && !self.prestart(roster, index) {
            return false;
        }
        roster.seats[index].worker = Worker::Active;
        roster.seats[index].held = true;
        roster.watcher.take_if(|watcher| *watcher == index);
        self.workers[index].on_call.store(true, Relaxed);
        self.searching.fetch_add(1, Relaxed);
        true
    }
}
