//! What other threads can see of a thread that works in a pool.

use super::Injector;
use super::layout::{Layout, UNKNOWN};
use super::steering::Steering;
use crate::scheduler::deque::Deque;
use crate::scheduler::job::{AncestorFilter, Heritage, Queues};
use crate::scheduler::sys::{
    Acquire, Arc, AtomicBool, AtomicU64, Moment, Mutex, MutexGuard, Parker, Relaxed, Release,
    clock::SharedMoment, store_if_changed, unmodelled,
};
use crossbeam_utils::CachePadded;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    Worker(usize),
    /// A thread of the program's own that calls into the global pool.
    #[default]
    Caller,
    /// A thread that the pool started because its workers could not run a job.
    Spare,
}

bitflags::bitflags! {
    /// A summary of a thread that can be read without its lock. The bits above these are an
    /// [`AncestorFilter`] of the latches that its arms and jobs belong to.
    #[derive(Clone, Copy, Default)]
    pub struct Status: u64 {
        /// It has published arms that nobody has taken.
        const ARMS = 1;
        /// It may have arms that are not published.
        const PARTIAL = 2;
        /// It has queued jobs.
        const JOBS = 4;
        /// Some of those are detached.
        const DETACHED = 8;
        /// It has been sent broadcast jobs.
        const PINNED = 16;
        /// It is working on a `with_affinity` loop.
        const AFFINE = 32;
        /// A thief has asked it to publish more.
        const REQUESTED = 64;
        /// It has gone on to older work past some of its queued jobs.
        const SKIPPED = 128;
        /// With any of these, a thief may find something.
        const PROMISING = Self::ARMS.bits() | Self::PARTIAL.bits() | Self::JOBS.bits();
    }
}

#[derive(Default)]
struct State {
    deque: Deque,
    queues: Queues,
    pinned: Queues,
    has_resigned: bool,
    /// Whether thieves know of an external thread.
    listed: bool,
}

/// What searchers poll, on a cache line that nothing else disturbs.
#[derive(Default)]
struct Polled {
    status: AtomicU64,
    /// When its oldest available arm was published.
    since: SharedMoment,
    /// When a thief of a large pool last went for the lock.
    visited: SharedMoment,
    /// When it last began a share of a dealt loop.
    dealt: SharedMoment,
    /// Outside jobs that came before this arrival are older than its call.
    follows: unmodelled::AtomicU64,
}

#[derive(Default)]
pub struct Remote {
    pub role: Role,
    pub parker: Arc<Parker>,
    pub steering: Steering,
    state: CachePadded<Mutex<State>>,
    polled: CachePadded<Polled>,
    /// Set on a worker that is awake and between jobs: it will start its reserved jobs at once.
    on_call: CachePadded<AtomicBool>,
    /// The CPU on which it was last seen.
    place: unmodelled::AtomicUsize,
}

impl Remote {
    pub fn new(role: Role) -> Arc<Self> {
        // Made in place: copies would take a new caller's stack into another page.
        let mut remote = Arc::<Self>::default();
        let own = Arc::get_mut(&mut remote).expect("it is new");
        (own.role, own.place) = (role, UNKNOWN.into());
        remote
    }

    /// Its index, if it is a worker.
    #[inline]
    pub fn worker(&self) -> Option<usize> {
        if let Role::Worker(index) = self.role { Some(index) } else { None }
    }

    /// A hint while searching. Before sleep it is exact, by the fences of `idle`.
    #[inline]
    pub fn status(&self) -> Status {
        Status::from_bits_retain(self.polled.status.load(Relaxed))
    }

    /// Whether no thief has gone for the lock for that long. If so, this one is taken to.
    pub fn take_visit(&self, now: Moment, gap: u64) -> bool {
        self.polled.visited.advance(now, gap)
    }

    pub fn note_a_share(&self) {
        self.polled.dealt.set(Moment::now());
    }

    /// When it last began a share of a dealt loop. It is a hint.
    pub fn dealt_at(&self) -> Moment {
        self.polled.dealt.get()
    }

    /// When its oldest available arm was published. It is a hint.
    pub fn oldest_arm(&self) -> Option<Moment> {
        self.status().contains(Status::ARMS).then(|| self.polled.since.get())
    }

    /// Has the outside jobs that came before that arrival go before its work.
    pub fn follow(&self, arrival: u64) {
        store_if_changed!(self.polled.follows, arrival);
    }

    /// Whether outside jobs that are older than its call have yet to be taken. It is a hint.
    #[inline]
    pub fn is_behind(&self, injector: &Injector) -> bool {
        injector.has_older_than(self.polled.follows.load(Relaxed))
    }

    /// Whether its reserved jobs are best left to it.
    pub fn is_coming(&self) -> bool {
        // Pairs with `set_on_call`: a worker that is woken sees its slot and its count.
        self.on_call.load(Acquire)
    }

    pub fn set_on_call(&self, on_call: bool) {
        self.on_call.store(on_call, Release);
    }

    pub fn place(&self) -> usize {
        self.place.load(Relaxed)
    }

    /// Notes the CPU of the calling thread, whose record this is, and returns it.
    #[inline]
    pub fn locate(&self, layout: &Layout) -> usize {
        let cpu = layout.locate(self.worker());
        store_if_changed!(self.place, cpu);
        cpu
    }

    #[inline(always)]
    pub fn lock(&self) -> Locked<'_> {
        Locked { remote: self, state: self.state.lock() }
    }

    /// Notes that thieves no longer know of it, if it has no work. Returns whether that is so.
    pub fn unlist_if_idle(&self) -> bool {
        let idle = self.try_lock().filter(|_| self.status().is_empty());
        idle.map(|mut locked| locked.state.listed = false).is_some()
    }

    pub fn try_lock(&self) -> Option<Locked<'_>> {
        Some(Locked { remote: self, state: self.state.try_lock()? })
    }
}

/// A thread's lock. Releasing it brings the status up to date.
pub struct Locked<'a> {
    pub remote: &'a Remote,
    state: MutexGuard<'a, State>,
}

impl Locked<'_> {
    #[inline]
    pub fn deque(&mut self) -> &mut Deque {
        &mut self.state.deque
    }

    #[inline]
    pub fn queues(&mut self) -> &mut Queues {
        self.state.queues.tidy();
        &mut self.state.queues
    }

    /// For the owner to push to and pop from.
    #[inline]
    pub fn untidied_queues(&mut self) -> &mut Queues {
        &mut self.state.queues
    }

    /// The jobs for this thread alone, until it has resigned and run the last.
    pub fn pinned(&mut self) -> Option<&mut Queues> {
        (!self.state.has_resigned).then_some(&mut self.state.pinned)
    }

    /// Notes that thieves know of it. Returns whether they did.
    #[inline]
    pub fn list(&mut self) -> bool {
        self.remote.worker().is_some() || std::mem::replace(&mut self.state.listed, true)
    }

    /// Takes no more pinned jobs, unless some are left. Returns whether none were.
    pub fn resign(&mut self) -> bool {
        self.state.has_resigned = self.state.pinned.is_empty();
        self.state.has_resigned
    }
}

impl Drop for Locked<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        let State { deque, queues, pinned, .. } = &*self.state;
        let (mut status, mut ancestors) = (Status::empty(), AncestorFilter::default());
        status.set(Status::ARMS, deque.has_available());
        status.set(Status::PARTIAL, deque.is_partial());
        // Left out where there is no work, so that taking a job disturbs no searcher's cache.
        if !status.is_empty() {
            ancestors = deque.ancestors();
            self.remote.polled.since.set(deque.since());
            status.set(Status::REQUESTED, deque.is_requested());
            status.set(Status::AFFINE, Heritage::of(deque.working_for()).affine.is_some());
        }
        status.set(Status::PINNED, !pinned.is_empty());
        status.set(Status::JOBS, !queues.is_empty());
        status.set(Status::DETACHED, queues.has_detached());
        status.set(Status::SKIPPED, queues.has_skipped());
        ancestors = ancestors.with(queues.ancestors());
        store_if_changed!(self.remote.polled.status, status.bits() | ancestors.0);
    }
}
