//! The one owner of sleeping, waking and slots. `idle.md` has the states and the argument.
//!
//! A thread has a *partial view* if it may have arms that it has not published (`deque.md`). Two rules
//! hold between calls of this module:
//!
//! 1. If some thread has work or a partial view, and a slot is free for a worker or a spare, then
//!    some thread is searching, polling or watching. No slot is free while a thread that could use it
//!    waits, except that a new caller may wait for the next transition.
//! 2. A waiter sleeps without a time-out only while nothing that descends from its wait is
//!    queued, published or behind a partial view.
//!
//! Whoever makes work writes that, fences, then reads who is asleep ([`Idle::notify`]). Whoever
//! stops looking writes that, fences, then reads what work there is: every transition ends so. All
//! these fences are SeqCst and pair with each other, so one side sees the other.

mod claims;
mod courtesy;
mod presence;
mod restore;
mod searchers;
mod seat;
mod slots;
mod spares;
mod stall;
mod state;
mod timekeeper;
mod transition;
mod turn;
mod watch;
mod workers;

pub use {presence::*, spares::Duty};

use crate::scheduler::job::Latch;
use crate::scheduler::shared::{Shared, layout::UNKNOWN};
use crate::scheduler::sys::{
    Arc, AtomicBool, AtomicU64, Condvar, Moment, Mutex, MutexGuard, Relaxed, SeqCst, clock, fence,
    unmodelled, unpoisoned, yield_now,
};
use crate::scheduler::tuning::{
    LOCK_PATIENCE, MOST_SPARES, VISIT, WORTH_A_HELPER, fan_out, lock_pause, most_searchers,
};
use crossbeam_utils::CachePadded;
use searchers::Searchers;
use slots::{Holder, Slots};
use spares::Spares;
use stall::Haste;
use state::{State, Summary};
use transition::Transition;
use workers::{Worker, Workers};

/// Whether new work is worth a system call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Urgency {
    /// It may be over in nanoseconds: a thread that wakes by itself shortly is enough.
    Lazy,
    Now,
    /// As `Now`, for work of about that many nanoseconds, which may repay several wakes.
    Lasting(u64),
    /// As `Now`, for a detached or outside job, which no caller will ever run.
    Unattended,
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
    slots: Slots,
    state: CachePadded<Mutex<State>>,
    /// When a thread that had found the lock taken last tried again.
    lock_tried: CachePadded<clock::SharedMoment>,
    news: Condvar,
    summary: CachePadded<AtomicU64>,
    searchers: Searchers,
    /// Set while a transition is sure to come, which clears it before its fence.
    errand: CachePadded<AtomicBool>,
    /// Set once a worker is known to have a thread.
    staffed: AtomicBool,
    has_given_an_index: unmodelled::AtomicBool,
    haste: Haste,
}

impl Idle {
    pub fn new(shared: Arc<Shared>, launch: Launch) -> Self {
        let (settings, slots) = (&shared.settings, Slots::new(shared.num_threads()));
        let worker = if settings.start_on_demand { Worker::Unstarted } else { Worker::Active };
        let workers = Workers::new(shared.num_threads(), worker);
        if worker == Worker::Active {
            slots.all().for_each(|slot| _ = slots.take(slot, Holder::PROMISE));
        }
        let spares = Spares::with_limit(settings.max_extra_threads.unwrap_or(MOST_SPARES));
        let state = State { workers, spares, ..State::default() };
        let summary = AtomicU64::new(state.summary(&slots).bits()).into();
        let (state, (lock_tried, news, errand, staffed, has_given_an_index, haste)) =
            (Mutex::new(state).into(), Default::default());
        let searchers = Searchers::new(shared.cores);
        Self {
            shared,
            launch,
            slots,
            state,
            lock_tried,
            news,
            summary,
            searchers,
            errand,
            staffed,
            has_given_an_index,
            haste,
        }
    }

    /// Exact only after a fence.
    #[inline]
    fn summary(&self) -> Summary {
        Summary::from_bits_retain(self.summary.load(Relaxed))
    }

    /// Once threads sleep on a lock each must be woken in turn, and a large pool never catches up.
    #[inline(always)]
    fn lock(&self) -> MutexGuard<'_, State> {
        if self.shared.is_large() { self.lock_with_backoff() } else { self.state.lock() }
    }

    /// Tries for the lock take turns, since each takes its cache line from the holder.
    #[cold]
    fn lock_with_backoff(&self) -> MutexGuard<'_, State> {
        let (start, [mut pause, longest]) = (Moment::now(), lock_pause(self.shared.cores));
        let mut lock = self.state.try_lock();
        while lock.is_none() && !start.has_aged(LOCK_PATIENCE) {
            clock::spin_for(pause, || false);
            if pause == longest {
                yield_now();
            }
            pause = longest.min(2 * pause);
            if self.lock_tried.advance(Moment::now(), VISIT) {
                lock = self.state.try_lock();
            }
        }
        lock.unwrap_or_else(|| self.state.lock())
    }

    fn read<R>(&self, read: impl FnOnce(&State) -> R) -> R {
        read(&self.lock())
    }

    /// Makes a change, restores the rules, and wakes whom that takes, near `place`.
    fn change<R>(&self, place: usize, change: impl FnOnce(&mut Transition<'_, '_>) -> R) -> R {
        Transition::run(self, place, change).0
    }

    /// Sleeps until `ready` gives something. It is asked again whenever the workers have news.
    fn wait_for<R>(&self, ready: impl Fn(&Workers) -> Option<R>) -> R {
        let mut state = self.state.lock();
        loop {
            match ready(&state.workers) {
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
        let (summary, urgent) = (self.summary(), urgency != Urgency::Lazy);
        let has = |flags| summary.intersects(flags);
        if (has(Summary::UNTIMED_WAITER) || urgent && has(Summary::TIMED_WAITER))
            && latch.is_some_and(Latch::may_have_a_sleeper)
        {
            self.wake_waiters(urgent, latch);
        }
        // A pool of one has no thread for an arm but the one that forked it, until that one sleeps.
        let is_shared = urgent || !has(Summary::POLLED) && self.slots.all().len() > 1;
        // A caller that has left may have trusted the watcher to find its slot.
        let is_lax = || urgent && !has(Summary::PRESSING);
        let may_wake = is_shared
            && has(Summary::WAKEABLE)
            && (!has(Summary::WANTED) || is_lax() && self.slots.any_is_free());
        let may_post = self.shared.settings.max_wait.is_some() && !has(Summary::SENTRY);
        if urgent && has(Summary::REFUSED)
            || urgency == Urgency::Unattended
                && (may_post || has(Summary::UNWATCHED) || has(Summary::WANTED) && is_lax())
            || may_wake && !self.searchers.any() && self.takes_the_errand()
        {
            let repaid =
                if let Urgency::Lasting(nanos) = urgency { nanos / WORTH_A_HELPER } else { 0 };
            let helpers = repaid.min(fan_out(self.shared.cores) as u64) as usize;
            self.change(place, |it| (it.urgent, it.helpers) = (urgent, helpers));
        }
    }

    /// Returns false if another thread is on its way to the lock, and will see the same work.
    fn takes_the_errand(&self) -> bool {
        !self.errand.load(Relaxed) && !self.errand.swap(true, Relaxed)
    }

    fn wake_waiters(&self, urgent: bool, latch: Option<&Latch>) {
        let parkers: Vec<_> = self.read(|state| {
            let waiters = state.waiters.iter().filter(|it| urgent || !it.timed);
            let ancestors =
                waiters.filter(|it| it.latch.as_ref().is_some_and(|it| it.covers(latch)));
            ancestors.map(|it| Arc::clone(&it.parker)).collect()
        });
        parkers.iter().for_each(|parker| parker.unpark());
    }

    /// Announces jobs that only certain workers may run: pinned ones, or those of a node.
    pub fn notify_addressed(&self) {
        self.change(UNKNOWN, |it| it.state.may_have_pinned = true);
    }

    /// Announces jobs that are reserved for a worker. One that is awake looks for them, ordered by
    /// the lock, before it sleeps.
    pub fn notify_reserved(&self, worker: usize) {
        if self.read(|state| state.workers[worker].is_wakeable()) {
            self.change(UNKNOWN, |it| it.state.claims.oldest_new().is_none() && it.wake(worker));
        }
    }

    /// Announces jobs that their thread has skipped.
    #[cold]
    pub fn notify_skipped(&self) {
        // Pairs with the fence in `Transition::restore`.
        fence(SeqCst);
        if clock::RUNS && self.summary().contains(Summary::NO_LOOKOUT) {
            self.change(UNKNOWN, |it| it.state.may_have_skipped = true);
        }
    }

    /// Announces the end of the pool.
    pub fn notify_ending(&self) {
        self.change(UNKNOWN, |it| {
            let napping = it.state.waiters.iter().map(|waiter| Arc::clone(&waiter.parker));
            it.state.spares.lingering().chain(napping).for_each(|spare| it.wakes.add(spare));
        });
    }

    /// Whether no thread could help with new work: all are busy, or callers queue. It is a hint.
    pub fn is_saturated(&self) -> bool {
        let summary = self.summary();
        summary.contains(Summary::NEW_CALLER)
            || !summary.contains(Summary::WAKEABLE) && !self.searchers.any()
    }

    /// Whether a caller has that worker's slot. It is a hint.
    pub fn is_lent_to_a_caller(&self, worker: usize) -> bool {
        self.slots.holder(worker).is_some_and(Holder::is_caller)
    }

    pub fn has_many_searchers(&self) -> bool {
        self.searchers.abound(self.shared.num_threads())
    }

    pub fn has_too_many_searchers(&self) -> bool {
        let threads = self.shared.num_threads();
        let most = most_searchers(threads, self.shared.cores);
        most < threads && self.searchers.count() > most
    }

    /// Whether each of these workers has a thread, after starting those that had none.
    pub fn staff(&self, workers: std::ops::Range<usize>) -> Vec<bool> {
        self.change(UNKNOWN, |it| {
            it.forgive_refusals();
            workers.clone().for_each(|index| it.start(index));
        });
        let answer =
            |all: &Workers| all[workers.clone()].iter().map(|it| it.has_thread()).collect();
        self.wait_for(|all| all.is_settled().then(|| answer(all)))
    }

    /// Whether the pool has a thread, after starting one if need be.
    #[inline]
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
        let all_gone = |all: &Workers| !all[first..].iter().any(|it| it.has_thread());
        self.wait_for(|all| (all.is_settled() && all_gone(all)).then_some(()));
    }
}
