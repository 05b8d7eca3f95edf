//! One pass of a thief over other threads, and its attempt to steal from each.

use super::{Look, Reach, Searcher, Victim, Work, shares_a_home};
use crate::scheduler::deque::{self, Request, Thief};
use crate::scheduler::job::{Heritage, Latch, Queue};
use crate::scheduler::shared::{Remote, Status, layout::REMOTE};
use crate::scheduler::sys::{Arc, Moment, clock};
use crate::scheduler::timeline::Event;
use crate::scheduler::tuning::{AFFINE, ANSWER, NEAR_FIRST, RIPE, VISIT, YOUNG_ARM_RATIO};

/// A round found nothing to steal.
#[derive(Clone, Copy, Default)]
pub(super) struct Miss {
    /// See [`Nothing`](super::Nothing).
    pub retry: bool,
    /// Outside jobs wait, and it saw arms or jobs that should go before them.
    pub is_pending: bool,
}

/// A round, and what it learns besides the work that it finds.
pub(super) struct Round<'a> {
    pub searcher: &'a Searcher,
    pub externals: &'a [Arc<Remote>],
    pub reach: Reach<'a>,
    pub look: Look,
    has_outside: bool,
    miss: Miss,
    /// Owners that have left a request unanswered for too long.
    silent: Vec<(&'a Remote, Request)>,
}

impl<'a> Round<'a> {
    pub fn new(
        searcher: &'a Searcher,
        externals: &'a [Arc<Remote>],
        reach: Reach<'a>,
        look: Look,
        has_outside: bool,
    ) -> Self {
        let (miss, silent) = Default::default();
        Self { searcher, externals, reach, look, has_outside, miss, silent }
    }

    /// Notes that there may be work soon, and whether it seems to exist already.
    pub fn call_for_retry(&mut self, exists: impl FnOnce() -> bool) {
        self.miss.retry = true;
        self.miss.is_pending = self.miss.is_pending || self.has_outside && exists();
    }

    /// Whether this thread should take outside jobs before the victim's work. Those are older than the
    /// victim's call, whose items may wait for them.
    pub fn must_pass_over(&self, victim: &Remote) -> bool {
        matches!(self.reach, Reach::Anything) && victim.is_behind(&self.searcher.registry.injector)
    }

    /// Takes a detached job of a worker that has made way for a caller, and so is older than its call.
    pub fn take_from_the_displaced(&self) -> Option<Work> {
        let pool = &self.searcher.registry;
        let may_find =
            matches!(self.reach, Reach::Anything) && pool.has_had_a_user() && !pool.is_large();
        let workers = may_find.then_some(&pool.workers)?.iter().enumerate();
        let mut displaced = workers.filter(|&(index, _)| pool.idle.is_lent_to_a_caller(index));
        displaced.find_map(|(_, worker)| take_left_behind(worker, |_| true))
    }

    /// Steals the arm that has been dealt to this worker, ripe or not.
    pub fn accept_invitation(&self) -> Option<Work> {
        let Searcher { registry, remote, .. } = self.searcher;
        let worker = remote.worker().filter(|_| matches!(self.reach, Reach::Anything))?;
        let invitation = registry.lineup.take_invitation(worker)?;
        let hosts = invitation.host.map_or(self.externals, |it| &registry.workers[it..=it]);
        let may_have_it =
            |host: &&Arc<Remote>| hosts.len() == 1 || host.status().contains(Status::ARMS);
        hosts.iter().filter(may_have_it).find_map(|host| {
            // To sleep on the lock would take longer than the whole deal.
            let mut pauses = [u64::from(invitation.turn) * VISIT].into_iter().chain([VISIT / 2; 7]);
            let mut locked =
                pauses.find_map(|it| (clock::spin_for(it, || it == 0), host.try_lock()).1)?;
            let mut thief = Thief(locked.deque());
            let offer = thief.newest(|team| team == invitation.team);
            let has_older = self.must_pass_over(host) || host.status().contains(Status::DETACHED);
            let place = offer.filter(|_| !has_older)?.place;
            let (arm, layout) = (thief.steal(place, &host.parker), &registry.settings.layout);
            drop(locked);
            self.count_steal(layout.ranks_from(remote.locate(layout))(host.place()));
            Some(Work::Arm(arm))
        })
    }

    /// Visits every thread that may have work, nearest first.
    pub fn try_all(&mut self) -> Option<Work> {
        let mut victims = self.victims();
        let on_this_node = victims.partition_point(|&(rank, _)| rank < REMOTE);
        let (near, far) = victims.split_at_mut(on_this_node);
        near.iter().find_map(|&it| self.visit(it, RIPE)).or_else(|| {
            let is_near = if self.has_outside { self.miss.is_pending } else { self.miss.retry };
            (!is_near || self.has_idled(NEAR_FIRST)).then(|| prefer_large_arms(far))?;
            far.iter().find_map(|&it| self.visit(it, RIPE))
        })
    }

    /// Ends a round that has found nothing, and forces the silent owners if it is time to.
    pub fn end(mut self, has_sampled: bool) -> Result<Work, Miss> {
        let is_due = !self.silent.is_empty() && self.searcher.registry.take_barrier_turn();
        // A barrier interrupts every thread, so it should serve all that need it.
        let work = (is_due && has_sampled).then(|| self.try_all()).flatten();
        if is_due {
            for (victim, request) in deque::cover(self.silent) {
                Thief(victim.lock().deque()).force(request);
            }
        }
        work.ok_or(self.miss)
    }

    /// The threads that may have work, nearest first. Equals take turns.
    fn victims(&self) -> Vec<Victim<'a>> {
        let Searcher { registry, remote, .. } = self.searcher;
        let layout = &registry.settings.layout;
        let rank_of = layout.ranks_from(remote.locate(layout));
        let mut victims: Vec<_> = (registry.workers.iter().chain(self.externals))
            .filter(|it| self.reach.may_find_work_at(it.status()) && !Arc::ptr_eq(it, remote))
            .map(|it| (rank_of(it.place()), &**it))
            .collect();
        if self.look == Look::InOrder {
            victims.iter_mut().for_each(|(rank, _)| *rank = (*rank).min(REMOTE - 1));
        } else if victims.len() > 1 {
            let first = self.searcher.next_rotation(victims.len());
            victims.rotate_left(first);
            victims.sort_by_key(|&(rank, _)| rank);
        }
        victims
    }

    fn is_urgent(&self) -> bool {
        matches!(self.look, Look::Once | Look::InOrder)
    }

    fn has_idled(&self, nanos: u64) -> bool {
        self.is_urgent()
            || self.searcher.idle_since.get().is_some_and(|since| since.has_aged(nanos))
    }

    /// Whether this thread may take a victim's work for `latch`. That of a `with_affinity` loop
    /// leaves its node only once this thread has idled for half of the loop's time: the imbalance
    /// is then real.
    fn may_take(&self, victim: &Remote, latch: Option<&Latch>) -> bool {
        let Searcher { registry, remote, .. } = self.searcher;
        Heritage::of(latch).affine.is_none_or(|began| {
            shares_a_home(&registry.settings.layout, remote, victim)
                || self.has_idled(began.elapsed_nanos() / 2)
        })
    }

    fn is_ripe(&self, victim: &Remote, queue: &Queue) -> bool {
        (self.is_urgent() || queue.has_been_seen_for(RIPE))
            && !queue.has_lent_a_batch()
            && !(queue.is_reserved() && victim.is_coming())
            && self.may_take(victim, queue.latch())
    }

    fn count_steal(&self, rank: u8) {
        let counters = self.searcher.registry.counters_of(&self.searcher.remote);
        counters.steals[usize::from(rank.min(REMOTE))].bump();
        counters.tape.note(Event::Steal(rank.min(REMOTE)));
    }

    /// Steals from one thread, or requests more of it. An arm must be `ripe` nanoseconds old.
    pub fn visit(&mut self, (rank, victim): Victim<'a>, ripe: u64) -> Option<Work> {
        self.steal_from(victim, ripe).inspect(|_| self.count_steal(rank))
    }

    fn steal_from(&mut self, victim: &'a Remote, ripe: u64) -> Option<Work> {
        if self.must_pass_over(victim) {
            // What its earlier calls have left may be older than the outside jobs.
            let injector = &self.searcher.registry.injector;
            return take_left_behind(victim, |arrival| !injector.has_older_than(arrival));
        }
        let reach = self.reach;
        let too_soon = victim.status().contains(Status::AFFINE) && !self.has_idled(AFFINE);
        let Some(mut locked) = (!too_soon).then(|| victim.try_lock()).flatten() else {
            self.call_for_retry(|| true);
            return None;
        };
        let may_request = reach.takes(locked.deque().working_for());
        let mut thief = Thief(locked.deque());
        let offer = thief.oldest(|latch| reach.takes(latch));
        let arm = offer.filter(|it| it.since.has_aged(ripe) && self.may_take(victim, it.latch));
        let (arm, oldest_arm) = (arm.map(|offer| offer.place), offer.map(|offer| offer.serial));
        if offer.is_some() {
            self.call_for_retry(|| true);
        } else if self.has_outside && matches!(reach, Reach::Anything) && !thief.suspects_arms() {
            // This thread will take an outside job, and need not disturb the owner.
            self.call_for_retry(|| false);
        } else if may_request && let Some((request, since)) = thief.request() {
            self.call_for_retry(|| thief.suspects_arms());
            self.silent.extend(since.has_aged(ANSWER).then_some((victim, request)));
        }
        let queue = locked.queues().iter().enumerate().find(|(_, it)| reach.takes(it.latch()));
        queue.inspect(|_| self.call_for_retry(|| true));
        // Oldest first, so that a job that yields for its newest job finds no older one instead.
        let is_oldest = |queue: &Queue| !oldest_arm.is_some_and(|arm| queue.is_newer_than(arm));
        let queue = queue.filter(|(_, queue)| is_oldest(queue));
        let arm = arm.filter(|_| queue.is_none_or(|(_, queue)| queue.latch().is_some()));
        match queue.filter(|(_, queue)| self.is_ripe(victim, queue)).map(|(index, _)| index) {
            // Behind a queue of this thread's own, a batch would be hidden from other thieves.
            Some(index) if self.searcher.remote.status().contains(Status::JOBS) => {
                locked.queues().steal(index, 0).map(Work::Job)
            }
            Some(index) => self.searcher.appetite.steal(locked.queues(), index).map(Work::Job),
            None => Some(Work::Arm(Thief(locked.deque()).steal(arm?, &victim.parker))),
        }
    }
}

/// Takes a thread's oldest work, ripe or not, if that is a detached job whose arrival `is_due`.
fn take_left_behind(thread: &Remote, is_due: impl FnOnce(u64) -> bool) -> Option<Work> {
    let mut locked = thread.status().contains(Status::DETACHED).then(|| thread.lock())?;
    let arm = Thief(locked.deque()).oldest(|_| true).map(|offer| offer.serial);
    let queue = locked.queues().iter().next().filter(|queue| queue.latch().is_none())?;
    let is_next = !arm.is_some_and(|arm| queue.is_newer_than(arm)) && is_due(queue.arrival());
    is_next.then(|| locked.queues().steal(0, 0))?.map(Work::Job)
}

/// Orders victims on other nodes so that work crosses in a few large pieces. An old arm is a large
/// one: among equally near victims the oldest goes first, and one much younger than the oldest of
/// all is not yet ripe, and comes last.
fn prefer_large_arms(victims: &mut [Victim<'_>]) {
    let age = |victim: &Remote| victim.oldest_arm().map(Moment::elapsed_nanos);
    let mut aged: Vec<_> = victims.iter().map(|&(rank, it)| (rank, age(it), it)).collect();
    let ripe = aged.iter().filter_map(|&(_, age, _)| age).max().map(|it| it / YOUNG_ARM_RATIO);
    aged.sort_by_key(|&(rank, age, _)| (age < ripe, rank, std::cmp::Reverse(age)));
    for (place, (rank, _, victim)) in victims.iter_mut().zip(aged) {
        *place = (rank, victim);
    }
}
