//! The state under the lock of `Idle`, and a summary of it that can be read without the lock.

use super::claims::Claims;
use super::slots::{Holder, Slots};
use super::spares::Spares;
use super::workers::{Worker, Workers};
use crate::scheduler::job::Ancestry;
use crate::scheduler::shared::ExternalsCopy;
use crate::scheduler::sys::{Arc, Moment, Parker};
use std::ops::Range;

/// A thread that is asleep in a wait, or a spare that naps.
pub struct Waiter {
    pub parker: Arc<Parker>,
    pub latch: Ancestry,
    /// The slot that it still holds, which may be freed for a thread that needs it.
    pub keeps: Option<(usize, Holder)>,
    /// Whether it has slept so long that any thread or job may have that slot.
    pub lends: bool,
    /// It will search again shortly.
    pub timed: bool,
}

/// How callers may be keeping work from a slot for ever. A pool without them would not have begun their
/// calls until that work had a thread.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Risk {
    /// One call has the pool to itself.
    #[default]
    None,
    /// Several calls share the slots with workers, and each may wait for more threads than it has.
    Shared,
    /// Callers hold every slot, or a detached or outside job waits.
    ShutOut,
}

#[derive(Default)]
pub struct State {
    pub workers: Workers,
    pub spares: Spares,
    pub claims: Claims,
    pub waiters: Vec<Waiter>,
    /// There is work, and no slot for a thread to run it in.
    pub wanted: bool,
    /// That work is of a kind, or in a pool, for which the watcher's looks are not enough.
    pub pressing: bool,
    /// Why it may never get one.
    pub risk: Risk,
    /// When the watcher found that some work had been pending for too long, if that was lately.
    pub neglected: Option<Moment>,
    /// A caller has been let in while a worker had work pending, and some has been in sight ever since.
    pub overtaken: bool,
    /// Some worker has a job that no other may run, and another thread has its slot.
    pub called: bool,
    /// False once no broadcast job has been seen since the last was announced.
    pub may_have_pinned: bool,
    /// False once no skipped job has been seen since the last was announced.
    pub may_have_skipped: bool,
    /// A worker that wanted helpers found no sleeper to wake, and none has gone to sleep since.
    pub has_no_helper: bool,
    /// One of these slots has long been needed, though its holder gets on.
    pub starved: Option<Range<usize>>,
    /// Whether a new caller was the last to be given a slot, and not a worker.
    pub admitted_last: bool,
    /// When callers last held every slot and stalled. For a while they are given the last with care.
    pub wary: Option<Moment>,
    /// The threads that have made room for a new caller in the middle of their work.
    pub displaced: usize,
    /// Spares each transition the lock of the externals.
    pub externals: ExternalsCopy,
}

bitflags::bitflags! {
    /// What the state was when it was last unlocked. It spares most wakers the lock.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Summary: u64 {
        /// Some slot may be free for a worker or a spare.
        const WAKEABLE = 1;
        const POLLED = 1 << 1;
        const UNTIMED_WAITER = 1 << 2;
        const TIMED_WAITER = 1 << 3;
        const WANTED = 1 << 4;
        /// Work is wanting a slot, and a detached or outside job would call for more than that.
        const UNWATCHED = 1 << 5;
        const RETURNING = 1 << 6;
        const NEW_CALLER = 1 << 7;
        const OVERDUE = 1 << 8;
        const WARY = 1 << 9;
        const SENTRY = 1 << 10;
        const REFUSED = 1 << 11;
        const TRUSTED = 1 << 12;
        const CALLED = 1 << 13;
        const NO_HELPER = 1 << 14;
        /// A caller that leaves must give its slot out.
        const PRESSING = 1 << 15;
        const NEGLECTED = 1 << 16;
        /// The two kinds of `Risk`.
        const SHARED = 1 << 17;
        const SHUT_OUT = 1 << 18;
        /// A thread that skips jobs must say so.
        const NO_LOOKOUT = 1 << 19;
        const NEEDED = Self::WANTED.bits() | Self::CALLED.bits();
        const CLAIMED = Self::RETURNING.bits() | Self::NEW_CALLER.bits();
    }
}

impl State {
    pub fn remove_waiter(&mut self, parker: &Arc<Parker>) -> Option<Waiter> {
        let at = self.waiters.iter().position(|it| Arc::ptr_eq(&it.parker, parker))?;
        Some(self.waiters.swap_remove(at))
    }

    /// The jobs that lookouts run pass no steps, so their number needs a bound of its own.
    pub fn may_post_a_lookout(&self) -> bool {
        !self.spares.has_lookout()
            && self.spares.has_room()
            && self.spares.at_work() <= self.workers.len()
            && !self.workers.has_refusals()
    }

    pub fn summary(&self, slots: &Slots) -> Summary {
        let Self { workers, spares, claims, wanted, .. } = self;
        let has = |state| workers.contains(&state);
        let (mut summary, sleeps) =
            (Summary::empty(), || workers.iter().any(|it| it.is_wakeable()));
        let is_open = |index| workers[index] != Worker::Gone && !slots.is_staffed(index);
        if has(Worker::Polling) {
            summary |= Summary::POLLED | Summary::WAKEABLE;
        } else if slots.staff() < workers.len() && (!has(Worker::Gone) || slots.all().any(is_open))
        {
            summary |= Summary::WAKEABLE;
        }
        for waiter in self.waiters.iter().filter(|it| it.latch.is_some()) {
            summary |= if waiter.lends { Summary::WAKEABLE } else { Summary::empty() };
            summary |= if waiter.timed { Summary::TIMED_WAITER } else { Summary::UNTIMED_WAITER };
        }
        summary |= if spares.cover_is_due() { Summary::WAKEABLE } else { Summary::empty() };
        summary.set(Summary::WANTED, *wanted);
        summary.set(Summary::SHARED, self.risk == Risk::Shared);
        summary.set(Summary::SHUT_OUT, self.risk == Risk::ShutOut);
        let is_watched = || self.risk == Risk::ShutOut && has(Worker::Watching);
        let is_unwatched = *wanted && (sleeps() && !is_watched() || !spares.has_room());
        summary.set(Summary::UNWATCHED, is_unwatched);
        summary.set(Summary::RETURNING, !claims.returning.is_empty());
        summary.set(Summary::NEW_CALLER, claims.oldest_new().is_some());
        summary.set(Summary::OVERDUE, claims.is_overdue() || self.starved.is_some());
        summary.set(Summary::CALLED, self.called);
        let is_pressing = || self.pressing || self.neglected.is_some() || !has(Worker::Watching);
        summary.set(Summary::PRESSING, self.called || *wanted && is_pressing());
        summary.set(Summary::NEGLECTED, self.neglected.is_some());
        summary.set(Summary::NO_HELPER, self.has_no_helper);
        summary.set(Summary::TRUSTED, claims.are_trusted());
        summary.set(Summary::WARY, self.wary.is_some());
        summary.set(Summary::SENTRY, spares.has_sentry());
        summary.set(Summary::NO_LOOKOUT, !self.may_have_skipped || self.may_post_a_lookout());
        summary.set(Summary::REFUSED, workers.has_refusals());
        summary
    }
}
