//! Who sits where and who is asleep: the bookkeeping behind `wake` and `seat`, under one lock.

use super::clock::Moment;
use super::lineage::Node;
use super::member::Member;
use super::spare::Spares;
use super::sync::{Arc, AtomicU16, Condvar, Mutex, MutexGuard, Relaxed, unpoisoned};
use std::ops::{Deref, DerefMut};

/// The state of the worker that a seat belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Worker {
    /// Its thread starts when it is first woken.
    Unstarted,
    /// Asleep with nothing to do.
    Idle,
    /// Searching, running a job, or waiting inside one.
    Active,
    /// Its thread has ended, or was refused a moment ago.
    Gone,
}

/// One thread index.
pub(super) struct Seat {
    pub(super) worker: Worker,
    /// Whether a running thread may be using the index.
    pub(super) held: bool,
    /// Callers and spare threads that count against it, in its worker's stead.
    pub(super) guests: usize,
}

impl Seat {
    /// Its worker could be woken, at worst beside a guest that has not asked for the index.
    pub(super) fn is_wakeable(&self) -> bool {
        !self.held && matches!(self.worker, Worker::Idle | Worker::Unstarted)
    }

    pub(super) fn is_free(&self) -> bool {
        !self.held && self.guests == 0 && self.worker != Worker::Active
    }
}

/// A thread asleep inside a job until `node` is done.
pub(super) struct Waiter {
    pub(super) member: Arc<Member>,
    pub(super) node: Arc<Node>,
    /// The seat that it will want back.
    pub(super) lent: Option<usize>,
    /// It will wake by itself shortly.
    pub(super) dozing: bool,
    /// A worker or spare thread that is not counted as blocked already.
    pub(super) resident: bool,
}

/// A thread that cannot go on without an index: a given one, or any.
pub(super) struct Claim {
    pub(super) member: Arc<Member>,
    pub(super) seat: Option<usize>,
    pub(super) granted: bool,
}

pub(super) struct State {
    pub(super) seats: Box<[Seat]>,
    /// The idle worker that wakes by itself to look for arms that nobody announced.
    pub(super) watcher: Option<usize>,
    pub(super) waiters: Vec<Waiter>,
    pub(super) claims: Vec<Claim>,
    pub(super) spares: Spares,
    /// When a worker's thread was last refused, unless it may be tried again already.
    pub(super) refused: Option<Moment>,
}

impl State {
    pub(super) fn is_lent(&self, seat: usize) -> bool {
        self.waiters.iter().any(|waiter| waiter.lent == Some(seat))
    }

    fn summary(&self) -> Summary {
        let (mut summary, mut residents) = (Summary(0), self.spares.engaged);
        let mut waiting = 0;
        for (index, seat) in self.seats.iter().enumerate() {
            // A worker is not woken onto a seat that a sleeping guest will want back.
            waiting += usize::from(seat.guests > 0 && seat.is_wakeable() && self.is_lent(index));
            summary.set(Summary::WAKEABLE, seat.is_wakeable());
            summary.set(Summary::FREE_WORKER, seat.is_wakeable() && seat.is_free());
            residents += usize::from(seat.worker != Worker::Gone);
        }
        for waiter in &self.waiters {
            let kind = if waiter.dozing { Summary::DOZING_WAITER } else { Summary::DEEP_WAITER };
            summary.set(kind, true);
            waiting += usize::from(waiter.resident);
        }
        summary
            .set(Summary::ALL_WAITING, waiting > 0 && waiting + self.spares.blocked == residents);
        summary.set(Summary::STAND_IN_DUE, self.spares.stand_in_is_due());
        summary.set(Summary::SURPLUS, self.spares.engaged > self.spares.blocked);
        summary.set(Summary::GUARDED, self.spares.has_sentry);
        summary.set(Summary::REFUSED, self.refused.is_some());
        summary.set(Summary::WATCHED, self.watcher.is_some());
        summary.set(Summary::CLAIMED, self.claims.iter().any(|claim| !claim.granted));
        summary
    }
}

/// What the roster looked like when it was last unlocked. It spares most wakers the lock.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Summary(u16);

impl Summary {
    pub(super) const FREE_WORKER: Self = Self(1);
    pub(super) const WAKEABLE: Self = Self(2);
    pub(super) const WATCHED: Self = Self(4);
    pub(super) const DEEP_WAITER: Self = Self(8);
    pub(super) const DOZING_WAITER: Self = Self(16);
    pub(super) const ALL_WAITING: Self = Self(32);
    pub(super) const CLAIMED: Self = Self(64);
    pub(super) const STAND_IN_DUE: Self = Self(128);
    /// More spares are engaged than threads are blocked.
    pub(super) const SURPLUS: Self = Self(256);
    pub(super) const GUARDED: Self = Self(512);
    pub(super) const REFUSED: Self = Self(1024);

    pub(super) fn has(self, flag: Self) -> bool {
        self.0 & flag.0 != 0
    }

    fn set(&mut self, flag: Self, condition: bool) {
        self.0 |= flag.0 * u16::from(condition);
    }
}

pub(super) struct Roster {
    state: Mutex<State>,
    summary: AtomicU16,
    changed: Condvar,
}

impl Roster {
    pub(super) fn new(seats: usize, worker: Worker, most_spares: usize) -> Self {
        let seat = |_| Seat { worker, held: worker == Worker::Active, guests: 0 };
        let state = State {
            seats: (0..seats).map(seat).collect(),
            watcher: None,
            waiters: Vec::new(),
            claims: Vec::new(),
            spares: Spares::with_limit(most_spares),
            refused: None,
        };
        let summary = AtomicU16::new(state.summary().0);
        Self { state: Mutex::new(state), summary, changed: Condvar::new() }
    }

    /// Exact only after one of the fences described in `wake`.
    #[inline]
    pub(super) fn summary(&self) -> Summary {
        Summary(self.summary.load(Relaxed))
    }

    pub(super) fn lock(&self) -> Locked<'_> {
        Locked { roster: self, state: Some(self.state.lock()) }
    }
}

/// The roster's lock. Releasing it brings the summary up to date.
pub(super) struct Locked<'a> {
    roster: &'a Roster,
    /// `None` only while `await_change` has lent it to the condition variable.
    state: Option<MutexGuard<'a, State>>,
}

impl Locked<'_> {
    pub(super) fn publish(&self) {
        let summary = self.summary();
        if summary != self.roster.summary() {
            self.roster.summary.store(summary.0, Relaxed);
        }
    }

    /// Sleeps, with the roster unlocked, until a claim may have been granted or a worker has gone.
    pub(super) fn await_change(&mut self) {
        self.publish();
        self.state = self.state.take().map(|state| unpoisoned(self.roster.changed.wait(state)));
    }

    pub(super) fn announce_change(&self) {
        self.roster.changed.notify_all();
    }
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        self.publish();
    }
}

impl Deref for Locked<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        self.state.as_ref().expect("the roster is locked")
    }
}

impl DerefMut for Locked<'_> {
    fn deref_mut(&mut self) -> &mut State {
        self.state.as_mut().expect("the roster is locked")
    }
}
