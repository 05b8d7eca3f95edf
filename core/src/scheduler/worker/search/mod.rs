//! One search for work: this thread's own queues, the injectors, then other threads, nearest first.

mod round;
mod sample;

use crate::scheduler::deque::{StolenArm, Thief};
use crate::scheduler::job::{AncestorFilter, Latch, Taken};
use crate::scheduler::registry::Registry;
use crate::scheduler::shared::layout::{Layout, REMOTE};
use crate::scheduler::shared::{ExternalsCopy, Injector, Remote, Role, Status};
use crate::scheduler::sys::{Arc, Moment};
use crate::scheduler::timeline::Event;
use crate::scheduler::tuning::{FAIR_TURNS, OLDEST_QUEUE_TURNS, PINNED_WAIT, lock_pause};
use round::Round;
use sample::Sampler;
use std::cell::{Cell, RefCell};

/// A thread that may have work, and its rank by distance.
type Victim<'a> = (u8, &'a Remote);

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

/// How a search goes about it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Look {
    /// One of many in a row. In a large pool it tries only some of the threads.
    Quick,
    /// The thread may sleep on the strength of it.
    Thorough,
    /// It is not repeated, so it cannot leave distant and affine work for later as the others do.
    Once,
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
    sampler: RefCell<Sampler>,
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
        let (externals, sampler, turn, idle_since, pinned_since) = Default::default();
        Self { registry, remote, externals, sampler, turn, rotation, idle_since, pinned_since }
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

    pub fn find_job(&self, reach: Reach<'_>, look: Look) -> Result<Work, Nothing> {
        let (own, injected) = (|| self.take_own(reach), || self.take_injected(reach));
        // A spare is there because work is stuck.
        let look = if self.remote.role == Role::Spare { Look::Once } else { look };
        let steal = || self.steal(reach, look);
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
        let arm = Thief(own.deque()).newest(|_| true).map(|offer| (offer.place, offer.serial));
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
        self.sees_work_at(|_| true)
    }

    /// Whether a thread that may have work was last seen on such a CPU.
    pub fn sees_work_at(&self, cpu: impl Fn(usize) -> bool) -> bool {
        let copy = &mut self.externals.borrow_mut();
        let mut threads = self.registry.workers.iter().chain(self.registry.externals.read(copy));
        threads.any(|it| it.status().intersects(Status::PROMISING) && cpu(it.place()))
    }

    fn steal(&self, reach: Reach<'_>, look: Look) -> Result<Work, Nothing> {
        let (externals, copy) = (&self.registry.externals, &mut *self.externals.borrow_mut());
        let samples = look == Look::Quick && self.registry.is_large();
        let gap = lock_pause(self.registry.cores)[1];
        let externals =
            if samples { externals.read_lazily(copy, gap) } else { externals.read(copy) };
        let mut round = Round::new(self, externals, reach, look);
        let work = round.accept_invitation().or_else(|| match samples {
            true => self.sampler.borrow_mut().try_some(&mut round),
            false => round.try_all(),
        });
        work.map_or_else(|| round.end(samples), Ok)
    }

    /// Where the next search starts among `count` equals.
    fn next_rotation(&self, count: usize) -> usize {
        let turn = self.rotation.replace(self.rotation.get().wrapping_add(1));
        (turn.wrapping_mul(0x9E37_79B9) >> 8) % count
    }
}

/// Whether both would do a `with_affinity` loop's work on one node, wherever they are now.
pub fn shares_a_home(layout: &Layout, one: &Remote, other: &Remote) -> bool {
    let home = |it: &Remote| it.worker().map_or_else(|| it.place(), |it| layout.known_home(it));
    layout.ranks_from(home(one))(home(other)) < REMOTE
}
