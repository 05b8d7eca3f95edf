//! One search for work: this thread's own queues, then other threads, nearest first, then the injectors.

mod appetite;
mod precedence;
mod round;
mod sample;

use crate::scheduler::deque::{StolenArm, Thief};
use crate::scheduler::job::{AncestorFilter, Latch, Queue, Taken};
use crate::scheduler::registry::Registry;
use crate::scheduler::shared::layout::{Layout, REMOTE};
use crate::scheduler::shared::{ExternalsCopy, Injector, Remote, Role, Status};
use crate::scheduler::sys::{Arc, Moment};
use crate::scheduler::timeline::Event;
use crate::scheduler::tuning::{FEW_QUEUES, lock_pause};
use appetite::Appetite;
use precedence::{Exception, Precedence};
use round::{Miss, Round};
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
    /// The same, for a caller that helps with its scope from outside. Until it is about to sleep, it
    /// leaves those that are far back in the injector to the workers.
    Helping(&'a Latch),
}

impl Reach<'_> {
    /// False only if a thread of this status has nothing within reach.
    fn may_find_work_at(self, status: Status) -> bool {
        status.intersects(Status::PROMISING)
            && match self {
                Self::Anything => true,
                Self::Within(wait) | Self::Helping(wait) => {
                    AncestorFilter(status.bits()).may_be_under(wait)
                }
            }
    }

    fn takes(self, latch: Option<&Latch>) -> bool {
        match self {
            Self::Anything => true,
            Self::Within(wait) | Self::Helping(wait) => wait.covers(latch),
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
    /// The thread has no slot, because work is stuck. All such threads try their victims in one order,
    /// so that one call gets as many as it needs.
    InOrder,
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
    precedence: Precedence,
    appetite: Appetite,
    /// Breaks ties between victims that are equally near.
    rotation: Cell<usize>,
    /// When it last ran out of work.
    idle_since: Cell<Option<Moment>>,
}

impl Searcher {
    pub fn new(registry: Arc<Registry>, remote: Arc<Remote>) -> Self {
        let rotation = Cell::new(remote.worker().unwrap_or(0));
        let (externals, sampler, precedence, appetite, idle_since) = Default::default();
        Self { registry, remote, externals, sampler, precedence, appetite, rotation, idle_since }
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
        self.precedence.note_job();
    }

    pub fn find_job(&self, reach: Reach<'_>, look: Look) -> Result<Work, Nothing> {
        let (registry, precedence) = (&self.registry, &self.precedence);
        // Read first, so that a broadcast job that was sent before an outside one is seen too.
        let has_outside = registry.injector.is_occupied() || self.injector_at_home().is_some();
        let outside = || has_outside.then(|| self.take_injected(reach))?.map(Work::Job);
        let steal = || self.steal(reach, look, has_outside);
        let is_free = matches!(reach, Reach::Anything);
        let backlog = || self.remote.lock().queues().iter().map(Queue::len).sum();
        let exception = is_free.then(|| precedence.exception(backlog)).flatten();
        let early = match exception {
            Some(Exception::Outside) => outside(),
            Some(Exception::Steal) => steal().ok(),
            _ => None,
        };
        let own = || self.take_own(reach, exception == Some(Exception::OldestQueue)).map(Work::Job);
        if let Some(work) = early.or_else(own) {
            return Ok(work);
        }
        if is_free {
            precedence.end_stream();
        }
        steal().or_else(|Miss { retry, is_pending }| {
            let waits = precedence.looks_again(is_pending && look != Look::Once);
            (!waits).then(outside).flatten().ok_or(Nothing { retry })
        })
    }

    /// Takes a job of this thread's newest queue or its oldest, or else a pinned one.
    pub fn take_own(&self, reach: Reach<'_>, oldest_first: bool) -> Option<Taken> {
        let status = self.remote.status();
        let mut own =
            status.intersects(Status::JOBS | Status::PINNED).then(|| self.remote.lock())?;
        let is_pinned_due = self.precedence.is_pinned_due(status.contains(Status::PINNED));
        let mut queues = own.queues().iter();
        let is_within_reach = |queue: &Queue| reach.takes(queue.latch());
        let index = match oldest_first {
            true => queues.position(is_within_reach),
            false => queues.rposition(is_within_reach),
        };
        drop(queues);
        match index.filter(|_| !is_pinned_due) {
            Some(index) => {
                own.queues().skip(is_within_reach);
                own.queues().pop(index)
            }
            None => {
                self.precedence.note_pinned();
                Some(Taken { is_pinned: true, ..own.pinned()?.steal(0, 0)? })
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

    /// The injector of a node whose jobs this thread may run, if it has some.
    fn injector_at_home(&self) -> Option<&Injector> {
        let is_home = |node| match self.remote.role {
            Role::Worker(index) => self.registry.settings.layout.home(index).node == node,
            // A spare has no home; the job moves it to the node.
            role => role == Role::Spare,
        };
        self.registry.occupied_nodes().find(|(node, _)| is_home(*node)).map(|(_, it)| it)
    }

    /// Takes one job only: in this thread's queues, others would lose their place before later calls.
    pub fn take_injected(&self, reach: Reach<'_>) -> Option<Taken> {
        let registry = &self.registry;
        let take = |injector: &Injector| {
            injector.with(|queues| {
                // There may be a queue for each job, if two streams of them take turns.
                let depth = match reach {
                    Reach::Within(wait) if !queues.ancestors().may_be_under(wait) => 0,
                    Reach::Helping(_) => FEW_QUEUES,
                    _ => usize::MAX,
                };
                let index = queues.iter().take(depth).position(|it| reach.takes(it.latch()))?;
                queues.steal(index, 0)
            })
        };
        let of_pool = || registry.injector.is_occupied().then(|| take(&registry.injector))?;
        self.injector_at_home().and_then(take).or_else(of_pool)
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

    fn steal(&self, reach: Reach<'_>, look: Look, has_outside: bool) -> Result<Work, Miss> {
        // A spare is there because work is stuck.
        let is_urgent = self.remote.role == Role::Spare && look != Look::InOrder;
        let look = if is_urgent { Look::Once } else { look };
        let (externals, copy) = (&self.registry.externals, &mut *self.externals.borrow_mut());
        let samples = look == Look::Quick
            && self.registry.is_large()
            && !(has_outside && self.precedence.is_scan_due());
        let gap = lock_pause(self.registry.cores)[1];
        let externals =
            if samples { externals.read_lazily(copy, gap) } else { externals.read(copy) };
        let mut round = Round::new(self, externals, reach, look, has_outside);
        let work =
            round.take_from_the_displaced().or_else(|| round.accept_invitation()).or_else(|| {
                match samples {
                    true => self.sampler.borrow_mut().try_some(&mut round),
                    false => round.try_all(),
                }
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
