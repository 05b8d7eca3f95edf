//! One search for work: this thread's own queues, the injectors, then other threads, nearest first.

use crate::scheduler::deque::{self, Request, StolenArm, Thief};
use crate::scheduler::job::{AncestorFilter, Heritage, Latch, Queue, Taken};
use crate::scheduler::registry::Registry;
use crate::scheduler::shared::layout::{Layout, REMOTE};
use crate::scheduler::shared::{ExternalsCopy, Injector, Remote, Role, Status};
use crate::scheduler::sys::{Arc, Moment};
use crate::scheduler::timeline::Event;
use crate::scheduler::tuning::{
    AFFINE, ANSWER, FAIR_TURNS, NEAR_FIRST, OLDEST_QUEUE_TURNS, PINNED_WAIT, RIPE, YOUNG_ARM_RATIO,
};
use std::cell::{Cell, RefCell};

/// Which jobs a thread may run.
#[derive(Clone, Copy)]
pub enum Reach<'a> {
    Anything,
    /// Those that descend from what it waits for.
    Within(&'a Latch),
}

impl Reach<'_> {
    /// False only if a thread of this status has nothing within reach.
    fn may_find_work_at(self, status: Status) -> bool {
        status.intersects(Status::PROMISING)
            && match self {
                Self::Anything => true,
                Self::Within(wait) => AncestorFilter(status.bits()).may_be_under(wait),
            }
    }

    fn takes(self, latch: Option<&Latch>) -> bool {
        match self {
            Self::Anything => true,
            Self::Within(wait) => wait.covers(latch),
        }
    }
}

pub enum Work {
    Arm(StolenArm),
    Job(Taken),
}

/// A search found nothing to run.
#[derive(Clone, Copy)]
pub struct Nothing {
    /// Something is ripening, or may yet be published.
    pub retry: bool,
}

/// What a thread remembers from one search to the next.
pub struct Searcher {
    registry: Arc<Registry>,
    remote: Arc<Remote>,
    externals: RefCell<ExternalsCopy>,
    /// Counts the jobs that it takes, to vary where it looks first.
    turn: Cell<u8>,
    /// Breaks ties between victims that are equally near.
    rotation: Cell<usize>,
    /// When it last ran out of work.
    idle_since: Cell<Option<Moment>>,
    /// When it first passed over a pinned job.
    pinned_since: Cell<Option<Moment>>,
}

impl Searcher {
    pub fn new(registry: Arc<Registry>, remote: Arc<Remote>) -> Self {
        let rotation = Cell::new(remote.worker().unwrap_or(0));
        let (externals, turn, idle_since, pinned_since) = Default::default();
        Self { registry, remote, externals, turn, rotation, idle_since, pinned_since }
    }

    pub fn set_idle(&self, idle: bool) {
        self.idle_since.set(idle.then(|| self.idle_since.get().unwrap_or_else(Moment::now)));
        self.registry.counters_of(&self.remote).tape.note(Event::Idle(idle));
        if self.remote.worker().is_some() {
            self.registry.counters_of(&self.remote).idle.set_running(idle);
        }
    }

    pub fn idle_since(&self) -> Option<Moment> {
        self.idle_since.get()
    }

    /// A thread that has slept has yet to try its neighbours, however long that was.
    pub fn restart_idle_time(&self) {
        self.idle_since.set(Some(Moment::now()));
    }

    pub fn note_job(&self) {
        self.set_idle(false);
        self.turn.set(self.turn.get().wrapping_add(1));
    }

    /// A `patient` search leaves distant and affine work alone until the thread has idled a while.
    /// One that is not repeated, or is made because work is stuck, cannot afford that.
    pub fn find_job(&self, reach: Reach<'_>, patient: bool) -> Result<Work, Nothing> {
        let (own, injected) = (|| self.take_own(reach), || self.take_injected(reach));
        let steal = || self.steal(reach, patient && self.remote.role != Role::Spare);
        let turn = if matches!(reach, Reach::Anything) { self.turn.get() % FAIR_TURNS } else { 0 };
        let injected_first = turn == FAIR_TURNS / 2 - 1;
        let queued =
            || if injected_first { injected().or_else(own) } else { own().or_else(injected) };
        if turn == FAIR_TURNS - 1 {
            steal().or_else(|nothing| queued().map(Work::Job).ok_or(nothing))
        } else {
            queued().map_or_else(steal, |taken| Ok(Work::Job(taken)))
        }
    }

    /// Takes a job that this thread queued, or else a pinned one.
    pub fn take_own(&self, reach: Reach<'_>) -> Option<Taken> {
        let status = self.remote.status();
        let mut own =
            status.intersects(Status::JOBS | Status::PINNED).then(|| self.remote.lock())?;
        let first_seen = || self.pinned_since.get().unwrap_or_else(Moment::now);
        self.pinned_since.set(status.contains(Status::PINNED).then(first_seen));
        let has_waited = self.pinned_since.get().is_some_and(|it| it.elapsed_nanos() > PINNED_WAIT);
        // Not a turn on which the injector or a steal goes first.
        let oldest_first = self.turn.get() % OLDEST_QUEUE_TURNS == OLDEST_QUEUE_TURNS - 3;
        let index = match reach {
            Reach::Anything if oldest_first && !own.queues().is_empty() => Some(0),
            _ => own.queues().iter().rposition(|queue| reach.takes(queue.latch())),
        };
        match index.filter(|_| !has_waited) {
            Some(index) => own.queues().pop(index),
            None => {
                self.pinned_since.set(None);
                Some(Taken { is_pinned: true, ..own.pinned()?.steal(0, false)? })
            }
        }
    }

    /// Takes the newest of this thread's published arms and queued jobs.
    pub fn take_newest(&self) -> Option<Work> {
        let mut own = self.remote.lock();
        let arm = Thief(own.deque()).newest().map(|offer| (offer.place, offer.serial));
        let count = own.queues().iter().len();
        let queue = own.queues().iter().next_back();
        match arm.filter(|&(_, serial)| !queue.is_some_and(|it| it.is_newer_than(serial))) {
            Some((place, _)) => {
                Some(Work::Arm(Thief(own.deque()).steal(place, &self.remote.parker)))
            }
            None => own.queues().pop(count.checked_sub(1)?).map(Work::Job),
        }
    }

    pub fn take_injected(&self, reach: Reach<'_>) -> Option<Taken> {
        let (registry, settings) = (&self.registry, &self.registry.settings);
        let take = |injector: &Injector| {
            injector.with(|queues| {
                let index = queues.iter().position(|queue| reach.takes(queue.latch()))?;
                // Jobs moved to this thread's queues would be out of the sentry's sight.
                queues.steal(index, settings.max_wait.is_none())
            })
        };
        let is_home = |node| match self.remote.role {
            Role::Worker(index) => settings.layout.home(index).node == node,
            // A spare has no home; the job moves it to the node.
            role => role == Role::Spare,
        };
        let of_node = registry.occupied_nodes().find(|(node, _)| is_home(*node));
        let of_pool = || registry.injector.is_occupied().then(|| take(&registry.injector))?;
        of_node.and_then(|(_, injector)| take(injector)).or_else(of_pool)
    }

    /// Whether some other thread may have work.
    pub fn sees_other_work(&self) -> bool {
        let copy = &mut self.externals.borrow_mut();
        let mut threads = self.registry.workers.iter().chain(self.registry.externals.read(copy));
        threads.any(|it| it.status().intersects(Status::PROMISING))
    }

    fn steal(&self, reach: Reach<'_>, patient: bool) -> Result<Work, Nothing> {
        let (registry, copy) = (&self.registry, &mut self.externals.borrow_mut());
        let mut victims = self.victims(registry.externals.read(copy), reach);
        let on_this_node = victims.partition_point(|&(rank, _)| rank < REMOTE);
        let (near, far) = victims.split_at_mut(on_this_node);
        let mut round = Round { searcher: self, reach, patient, retry: false, silent: Vec::new() };
        let mut work = round.steal_from_any(near);
        if work.is_none() && (!round.retry || round.has_idled(NEAR_FIRST)) {
            prefer_large_arms(far);
            work = round.steal_from_any(far);
        }
        if work.is_none() && !round.silent.is_empty() && registry.take_barrier_turn() {
            for (victim, request) in deque::cover(round.silent) {
                Thief(victim.lock().deque()).force(request);
            }
        }
        work.ok_or(Nothing { retry: round.retry })
    }

    /// The threads that may have work, nearest first, with their ranks. Equals take turns.
    fn victims<'a>(&'a self, externals: &'a [Arc<Remote>], reach: Reach<'_>) -> Vec<Victim<'a>> {
        let layout = &self.registry.settings.layout;
        let rank_of = layout.ranks_from(self.remote.locate(layout));
        let mut victims: Vec<_> = (self.registry.workers.iter().chain(externals))
            .filter(|it| reach.may_find_work_at(it.status()) && !Arc::ptr_eq(it, &self.remote))
            .map(|it| (rank_of(it.place()), &**it))
            .collect();
        if victims.len() > 1 {
            let turn = self.rotation.replace(self.rotation.get().wrapping_add(1));
            let first = (turn.wrapping_mul(0x9E37_79B9) >> 8) % victims.len();
            victims.rotate_left(first);
            victims.sort_by_key(|&(rank, _)| rank);
        }
        victims
    }
}

/// A thread that may have work, and its rank by distance.
type Victim<'a> = (u8, &'a Remote);

/// Orders victims on other nodes so that work crosses in a few large pieces. An old arm is a large
/// one: among equally near victims the oldest goes first, and one much younger than the oldest of
/// all is not yet ripe, and comes last.
fn prefer_large_arms(victims: &mut [Victim<'_>]) {
    let since = |victim: &Remote| Some(Thief(victim.try_lock()?.deque()).oldest(|_| true)?.since);
    let age = |victim| since(victim).map(Moment::elapsed_nanos);
    let mut aged: Vec<_> = victims.iter().map(|&(rank, it)| (rank, age(it), it)).collect();
    let ripe = aged.iter().filter_map(|&(_, age, _)| age).max().map(|it| it / YOUNG_ARM_RATIO);
    aged.sort_by_key(|&(rank, age, _)| (age < ripe, rank, std::cmp::Reverse(age)));
    for (place, (rank, _, victim)) in victims.iter_mut().zip(aged) {
        *place = (rank, victim);
    }
}

/// Whether both would do a `with_affinity` loop's work on one node, wherever they are now.
pub fn shares_a_home(layout: &Layout, one: &Remote, other: &Remote) -> bool {
    let home = |it: &Remote| it.worker().map_or_else(|| it.place(), |it| layout.known_home(it));
    layout.ranks_from(home(one))(home(other)) < REMOTE
}

/// One round of the victims, and what it learns besides the work that it finds.
struct Round<'a> {
    searcher: &'a Searcher,
    reach: Reach<'a>,
    patient: bool,
    retry: bool,
    /// Owners that have left a request unanswered for too long.
    silent: Vec<(&'a Remote, Request)>,
}

impl<'a> Round<'a> {
    fn has_idled(&self, nanos: u64) -> bool {
        !self.patient || self.searcher.idle_since.get().is_some_and(|since| since.has_aged(nanos))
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
        (!self.patient || queue.has_been_seen_for(RIPE))
            && !(queue.is_reserved() && victim.is_coming())
            && self.may_take(victim, queue.latch())
    }

    fn steal_from_any(&mut self, victims: &[Victim<'a>]) -> Option<Work> {
        let (rank, work) =
            victims.iter().find_map(|&(rank, it)| Some((rank, self.steal_from(it)?)))?;
        let counters = self.searcher.registry.counters_of(&self.searcher.remote);
        counters.steals[usize::from(rank.min(REMOTE))].bump();
        counters.tape.note(Event::Steal(rank.min(REMOTE)));
        Some(work)
    }

    /// Steals from one thread, or requests more of it.
    fn steal_from(&mut self, victim: &'a Remote) -> Option<Work> {
        let reach = self.reach;
        let too_soon = victim.status().contains(Status::AFFINE) && !self.has_idled(AFFINE);
        let Some(mut locked) = (!too_soon).then(|| victim.try_lock()).flatten() else {
            self.retry = true;
            return None;
        };
        let may_request = reach.takes(locked.deque().working_for());
        let mut thief = Thief(locked.deque());
        let offer = thief.oldest(|latch| reach.takes(latch));
        let arm = offer.filter(|it| it.since.has_aged(RIPE) && self.may_take(victim, it.latch));
        let (arm, oldest_arm) = (arm.map(|offer| offer.place), offer.map(|offer| offer.serial));
        if offer.is_some() {
            self.retry = true;
        } else if may_request && let Some((request, since)) = thief.request() {
            self.retry = true;
            self.silent.extend(since.has_aged(ANSWER).then_some((victim, request)));
        }
        let queue = locked.queues().iter().enumerate().find(|(_, it)| reach.takes(it.latch()));
        self.retry |= queue.is_some();
        // Oldest first, so that a job that yields for its newest job finds no older one instead.
        let is_oldest = |queue: &Queue| !oldest_arm.is_some_and(|arm| queue.is_newer_than(arm));
        let queue = queue.filter(|(_, queue)| is_oldest(queue) && self.is_ripe(victim, queue));
        match queue.map(|(index, _)| index) {
            Some(index) => locked.queues().steal(index, true).map(Work::Job),
            None => Some(Work::Arm(Thief(locked.deque()).steal(arm?, &victim.parker))),
        }
    }
}
