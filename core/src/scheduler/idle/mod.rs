//! The one owner of sleeping, waking and slots. `idle.md` has the states and the argument.
//!
//! Two rules hold between calls of this module:
//!
//! 1. If some thread has work or a partial view, and a worker sleeps on a free slot or a stand-in
//!    is due, then some thread is searching or polling.
//! 2. A waiter sleeps without a time-out only while nothing that descends from its wait is
//!    queued, published or behind a partial view.
//!
//! Whoever makes work writes that, fences, then reads who is asleep ([`Idle::notify`]). Whoever
//! stops looking writes that, fences, then reads what work there is: every transition ends so. All
//! these fences are SeqCst and pair with each other, so one side sees the other.

mod presence;
mod slots;
mod spares;
mod state;
mod transition;

pub use {presence::*, spares::Duty, transition::Wakes};

use crate::scheduler::job::Latch;
use crate::scheduler::shared::{ExternalsCopy, Locked, Shared, Status, layout::UNKNOWN};
use crate::scheduler::sys::{
    Arc, AtomicBool, AtomicU64, AtomicUsize, Condvar, Mutex, Relaxed, SeqCst, fence, unpoisoned,
};
use crate::scheduler::tuning::{MOST_SPARES, most_searchers};
use crossbeam_utils::CachePadded;
use slots::{Slot, Slots, Worker};
use spares::Spares;
use state::{State, Summary};
use transition::Transition;

/// Whether new work is worth a system call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Urgency {
    /// It may be over in nanoseconds: a thread that wakes by itself shortly is enough.
    Lazy,
    Now,
}

/// A thread for the system to start.
#[derive(Clone, Copy)]
pub enum Start {
    Worker(usize),
    Spare(Duty),
}

/// Starts a thread, and returns whether the system granted it.
pub type Launch = Box<dyn Fn(Start) -> bool + Send + Sync>;

pub struct Idle {
    shared: Arc<Shared>,
    launch: Launch,
    state: CachePadded<Mutex<State>>,
    news: Condvar,
    summary: CachePadded<AtomicU64>,
    /// Threads that are awake and looking for any work.
    searching: CachePadded<AtomicUsize>,
    /// Set once a worker is known to have a thread.
    staffed: AtomicBool,
}

impl Idle {
    pub fn new(shared: Arc<Shared>, launch: Launch) -> Self {
        let settings = &shared.settings;
        let worker = if settings.start_on_demand { Worker::Unstarted } else { Worker::Active };
        let spares = Spares::with_limit(settings.max_extra_threads.unwrap_or(MOST_SPARES));
        let state = State::new(Slots::new(shared.num_threads(), worker), spares);
        let summary = AtomicU64::new(state.summary().bits()).into();
        let (state, (news, searching, staffed)) = (Mutex::new(state).into(), Default::default());
        Self { shared, launch, state, news, summary, searching, staffed }
    }

    /// Exact only after a fence.
    #[inline]
    fn summary(&self) -> Summary {
        Summary::from_bits_retain(self.summary.load(Relaxed))
    }

    fn read<R>(&self, read: impl FnOnce(&State) -> R) -> R {
        read(&self.state.lock())
    }

    /// Makes a change, restores the rules, and wakes whom that takes, near `place`.
    fn change<R>(&self, place: usize, change: impl FnOnce(&mut Transition<'_, '_>) -> R) -> R {
        Transition::run(self, place, change).0
    }

    /// Sleeps until `ready` gives something. It is asked again whenever the slots have news.
    fn wait_for<R>(&self, ready: impl Fn(&Slots) -> Option<R>) -> R {
        let mut state = self.state.lock();
        loop {
            match ready(&state.slots) {
                Some(result) => return result,
                None => state = unpoisoned(self.news.wait(state)),
            }
        }
    }

    /// Announces work that descends from `latch` and lies at `place`.
    #[inline]
    pub fn notify(&self, urgency: Urgency, latch: Option<&Latch>, place: usize) {
        // Pairs with the fence in `Transition::restore`.
        fence(SeqCst);
        let (summary, urgent) = (self.summary(), urgency == Urgency::Now);
        let has = |flags| summary.intersects(flags);
        if latch.is_some() && (has(Summary::UNTIMED_WAITER) || urgent && has(Summary::TIMED_WAITER))
        {
            self.wake_waiters(urgent, latch);
        }
        let may_wake = has(Summary::WAKEABLE | Summary::STAND_IN_DUE)
            && (urgent || !has(Summary::POLLED))
            && self.searching.load(Relaxed) == 0;
        let may_post = self.shared.settings.max_wait.is_some() && !has(Summary::SENTRY);
        // Only these jobs have a sentry, or wake a worker whose slot a caller counts against.
        // They are always announced as urgent.
        let unattended =
            || self.shared.overall_status(&mut <_>::default()).contains(Status::DETACHED);
        if may_wake && has(Summary::FREE_WORKER | Summary::STAND_IN_DUE)
            || urgent && has(Summary::ALL_WAITING | Summary::REFUSED)
            || urgent && (may_wake || may_post) && unattended()
        {
            self.change(place, |it| it.hurry(urgent));
        }
    }

    fn wake_waiters(&self, urgent: bool, latch: Option<&Latch>) {
        let parkers: Vec<_> = self.read(|state| {
            let ancestors = state.waiters().filter(|it| it.latch.covers(latch));
            ancestors.filter(|it| urgent || !it.timed).map(|it| it.latch.waiter.clone()).collect()
        });
        parkers.iter().for_each(|parker| parker.unpark());
    }

    /// Announces jobs that only certain workers may run: pinned ones, or those of a node.
    pub fn notify_addressed(&self) {
        self.change(UNKNOWN, |_| ());
    }

    /// Announces jobs that are reserved for a worker. One that is awake looks for them, ordered by
    /// the lock, before it sleeps.
    pub fn notify_reserved(&self, worker: usize) {
        let sleeps = |state: &State| state.slots[worker].is_wakeable();
        if self.read(sleeps) {
            self.change(UNKNOWN, |it| it.state.slots[worker].is_free() && it.wake(worker));
        }
    }

    /// Announces the end of the pool.
    pub fn notify_ending(&self) {
        self.notify_addressed();
        let spares = &mut ExternalsCopy::default();
        self.shared.externals.read(spares).iter().for_each(|remote| remote.parker.unpark());
    }

    /// Makes a caller that needs a slot count against a free one or, failing that, `fallback`.
    pub fn count_caller(
        &self,
        caller: &mut Locked<'_>,
        favourite: Option<usize>,
        fallback: Option<usize>,
    ) -> Option<Wakes<'_>> {
        let place = caller.remote.place();
        let count = |it: &mut Transition<'_, '_>, caller: &mut Locked<'_>| {
            let free = it.unheld_slot(favourite).filter(|&slot| it.state.slots[slot].is_free());
            it.move_weight(caller.replace_slot(free.or(fallback)), free.or(fallback));
        };
        caller.needs_slot().then(|| Transition::run(self, place, |it| count(it, caller)).1)
    }

    pub fn has_too_many_searchers(&self) -> bool {
        self.searching.load(Relaxed) > most_searchers(self.shared.num_threads())
    }

    /// Whether each of these workers has a thread, after starting those that had none.
    pub fn staff(&self, workers: std::ops::Range<usize>) -> Vec<bool> {
        self.change(UNKNOWN, |it| {
            it.forgive_refusals();
            workers.clone().for_each(|index| it.start(index));
        });
        let answer = |slots: &Slots| slots[workers.clone()].iter().map(Slot::has_thread).collect();
        self.wait_for(|slots| slots.is_settled().then(|| answer(slots)))
    }

    /// Whether the pool has a thread, after starting one if need be.
    pub fn has_a_worker(&self) -> bool {
        let start = |index| self.staff(index..index + 1)[0];
        if !self.staffed.load(Relaxed) && (0..self.shared.num_threads()).any(start) {
            self.staffed.store(true, Relaxed);
        }
        self.staffed.load(Relaxed) && !self.shared.is_ending()
    }

    /// Waits until every worker whose thread the pool was given has resigned, and every launch has
    /// returned.
    pub fn wait_for_workers(&self) {
        let first = usize::from(self.shared.settings.adopts_builder);
        let all_gone = |slots: &Slots| !slots[first..].iter().any(Slot::has_thread);
        self.wait_for(|slots| (slots.is_settled() && all_gone(slots)).then_some(()));
    }
}
