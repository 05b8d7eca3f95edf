//! What other threads can see of a thread that works in a pool.

use super::layout::{Layout, UNKNOWN};
use crate::scheduler::deque::Deque;
use crate::scheduler::job::{AncestorFilter, Heritage, Queues};
use crate::scheduler::sys::{
    Arc, AtomicBool, AtomicU64, Mutex, MutexGuard, Parker, Relaxed, store_if_changed, unmodelled,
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
    #[derive(Clone, Copy)]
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
        /// With any of these, a thief may find something.
        const PROMISING = Self::ARMS.bits() | Self::PARTIAL.bits() | Self::JOBS.bits();
    }
}

#[derive(Default)]
struct State {
    deque: Deque,
    queues: Queues,
    pinned: Option<Queues>,
    /// Set while a caller is in a call: it takes a slot before its work is shared.
    calling: bool,
    /// The slot that an external thread counts against.
    slot: Option<usize>,
}

#[derive(Default)]
pub struct Remote {
    pub role: Role,
    pub parker: Arc<Parker>,
    state: CachePadded<Mutex<State>>,
    /// Apart from the lock, since searchers poll it.
    status: AtomicU64,
    /// Set on a worker whose slot an external thread counts against: it leaves fork-join work alone.
    crowded: AtomicBool,
    /// Set on a worker that is awake and between jobs: it will start its reserved jobs at once.
    on_call: AtomicBool,
    /// The CPU on which it was last seen.
    place: unmodelled::AtomicUsize,
}

impl Remote {
    pub fn new(role: Role) -> Arc<Self> {
        let state = Mutex::new(State { pinned: Some(Queues::default()), ..State::default() });
        Arc::new(Self { role, state: state.into(), place: UNKNOWN.into(), ..Self::default() })
    }

    /// Its index, if it is a worker.
    #[inline]
    pub fn worker(&self) -> Option<usize> {
        if let Role::Worker(index) = self.role { Some(index) } else { None }
    }

    /// A hint while searching. Before sleep it is exact, by the fences of `idle`.
    pub fn status(&self) -> Status {
        Status::from_bits_retain(self.status.load(Relaxed))
    }

    pub fn is_crowded(&self) -> bool {
        self.crowded.load(Relaxed)
    }

    pub fn set_crowded(&self, crowded: bool) {
        self.crowded.store(crowded, Relaxed);
    }

    /// Whether its reserved jobs are best left to it.
    pub fn is_coming(&self) -> bool {
        self.on_call.load(Relaxed) && !self.is_crowded()
    }

    pub fn set_on_call(&self, on_call: bool) {
        self.on_call.store(on_call, Relaxed);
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

    #[inline]
    pub fn lock(&self) -> Locked<'_> {
        Locked { remote: self, state: self.state.lock() }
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
    pub fn deque(&mut self) -> &mut Deque {
        &mut self.state.deque
    }

    pub fn queues(&mut self) -> &mut Queues {
        &mut self.state.queues
    }

    /// The jobs for this thread alone, until it has resigned and run the last.
    pub fn pinned(&mut self) -> Option<&mut Queues> {
        self.state.pinned.as_mut()
    }

    /// Takes no more pinned jobs, unless some are left. Returns whether none were.
    pub fn resign(&mut self) -> bool {
        self.state.pinned.take_if(|pinned| pinned.is_empty()).is_some()
    }

    pub fn set_calling(&mut self, calling: bool) {
        self.state.calling = calling;
    }

    pub fn needs_slot(&self) -> bool {
        self.state.calling && self.state.slot.is_none()
    }

    pub fn slot(&self) -> Option<usize> {
        self.state.slot
    }

    pub fn replace_slot(&mut self, slot: Option<usize>) -> Option<usize> {
        std::mem::replace(&mut self.state.slot, slot)
    }
}

impl Drop for Locked<'_> {
    #[inline]
    fn drop(&mut self) {
        let State { deque, queues, pinned, .. } = &*self.state;
        let (mut status, mut ancestors) = (Status::empty(), AncestorFilter::default());
        status.set(Status::ARMS, deque.has_available());
        status.set(Status::PARTIAL, deque.is_partial());
        // Left out where there is no work, so that taking a job disturbs no searcher's cache.
        if !status.is_empty() {
            ancestors = deque.ancestors();
            status.set(Status::AFFINE, Heritage::of(deque.working_for()).affine.is_some());
        }
        status.set(Status::PINNED, pinned.as_ref().is_some_and(|it| !it.is_empty()));
        // Most threads have no queues, and an iterator over none is not free.
        if !queues.is_empty() {
            for latch in queues.iter().map(|queue| queue.latch()) {
                status |= Status::JOBS | latch.map_or(Status::DETACHED, |_| Status::empty());
                ancestors = ancestors.with(AncestorFilter::of(latch));
            }
        }
        store_if_changed!(self.remote.status, status.bits() | ancestors.0);
    }
}
