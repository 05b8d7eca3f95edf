//! What other threads can see of a thread that works in a pool.

use super::frames::Frames;
use super::lanes::Lanes;
use super::layout::Place;
use super::lineage::{self, Marks};
use super::parker::Parker;
use super::sync::{Arc, AtomicBool, AtomicU64, Mutex, MutexGuard, Relaxed};
use crossbeam_utils::CachePadded;
use std::ops::{Deref, DerefMut};

/// A summary of a member that can be read without its lock.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Status(u64);

impl Status {
    /// It has shown arms that nobody has taken.
    pub(super) const ARMS: Self = Self(1);
    /// It may have arms that are not shown.
    pub(super) const PARTIAL: Self = Self(2);
    /// It has queued jobs.
    pub(super) const JOBS: Self = Self(4);
    /// Some of those are detached.
    pub(super) const DETACHED: Self = Self(8);
    /// It has been sent broadcast jobs.
    pub(super) const MAIL: Self = Self(16);
    /// It is working on a `with_affinity` loop.
    pub(super) const HOMEBOUND: Self = Self(32);
    /// A thief may find something.
    pub(super) const PROMISING: Self = Self(Self::ARMS.0 | Self::PARTIAL.0 | Self::JOBS.0);

    pub(super) fn has(self, any_of: Self) -> bool {
        self.0 & any_of.0 != 0
    }

    pub(super) fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The marks of the nodes that its arms and jobs belong to.
    pub(super) fn marks(self) -> Marks {
        Marks(self.0 >> Marks::UNUSED_BITS << Marks::UNUSED_BITS)
    }

    fn when(self, condition: bool) -> Self {
        if condition { self } else { Self(0) }
    }
}

#[derive(Default)]
pub(super) struct State {
    pub(super) frames: Frames,
    pub(super) lanes: Lanes,
    /// Jobs for this thread alone.
    pub(super) mail: Lanes,
    /// Set while a caller is in a call: it takes a seat before its work is shared.
    pub(super) calling: bool,
    /// The seat that a caller or spare thread counts against.
    pub(super) seat: Option<usize>,
}

#[derive(Default)]
pub(super) struct Member {
    /// Its index, if it is a worker.
    pub(super) worker: Option<usize>,
    state: CachePadded<Mutex<State>>,
    /// Apart from the lock, since searchers poll it.
    status: AtomicU64,
    /// Set on a worker whose seat has a guest: it leaves fork-join work alone.
    pub(super) crowded: AtomicBool,
    /// Set on a worker that is awake and between jobs: it will start what is reserved for it without delay.
    pub(super) on_call: std::sync::atomic::AtomicBool,
    pub(super) place: Place,
    pub(super) parker: Arc<Parker>,
}

impl Member {
    pub(super) fn of_worker(index: usize) -> Self {
        Self { worker: Some(index), ..Self::default() }
    }

    /// A hint while searching. Before sleep it is exact, by the fences described in `wake`.
    pub(super) fn status(&self) -> Status {
        Status(self.status.load(Relaxed))
    }

    #[inline]
    pub(super) fn lock(&self) -> Locked<'_> {
        Locked { member: self, state: self.state.lock() }
    }

    pub(super) fn try_lock(&self) -> Option<Locked<'_>> {
        Some(Locked { member: self, state: self.state.try_lock()? })
    }
}

/// A member's lock. Releasing it brings the status up to date.
pub(super) struct Locked<'a> {
    member: &'a Member,
    state: MutexGuard<'a, State>,
}

impl Drop for Locked<'_> {
    #[inline]
    fn drop(&mut self) {
        let mut status = Status::ARMS
            .when(self.frames.has_available())
            .with(Status::PARTIAL.when(self.frames.is_partial()))
            .with(Status::MAIL.when(!self.mail.is_empty()));
        // Left out where there is no work, so that taking a job disturbs no searcher's cache.
        if status.has(Status::PROMISING) {
            let homebound = lineage::homebound(self.frames.working_for()).is_some();
            status =
                status.with(Status(self.frames.marks().0)).with(Status::HOMEBOUND.when(homebound));
        }
        for lane in self.lanes.iter() {
            let owner =
                lane.node().map_or(Status::DETACHED, |node| Status(Marks::of(Some(node)).0));
            status = status.with(Status::JOBS).with(owner);
        }
        if status != self.member.status() {
            self.member.status.store(status.0, Relaxed);
        }
    }
}

impl Deref for Locked<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}

impl DerefMut for Locked<'_> {
    fn deref_mut(&mut self) -> &mut State {
        &mut self.state
    }
}
