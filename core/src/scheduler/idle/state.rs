//! All that lies under the lock of `Idle`, and the summary of it that is read without.

use super::slots::{Slots, Worker};
use super::spares::Spares;
use crate::scheduler::job::Latch;
use crate::scheduler::shared::ExternalsCopy;
use crate::scheduler::sys::Arc;

/// A thread asleep inside a job until `latch` is done.
pub struct Waiter {
    pub latch: Arc<Latch>,
    /// The slot that it will want back.
    pub lent: Option<usize>,
    /// It will wake by itself shortly.
    pub timed: bool,
    /// A worker or spare that is not counted as blocked already.
    pub resident: bool,
}

pub struct State {
    pub slots: Slots,
    pub spares: Spares,
    waiters: Vec<Waiter>,
    /// Spares each transition the lock of the externals.
    pub externals: ExternalsCopy,
}

bitflags::bitflags! {
    /// What the state was when it was last unlocked. It spares most wakers the lock.
    #[derive(Clone, Copy)]
    pub struct Summary: u64 {
        /// Some worker could be woken; and on a slot that nobody counts against.
        const WAKEABLE = 1;
        const FREE_WORKER = 1 << 1;
        const POLLED = 1 << 2;
        const UNTIMED_WAITER = 1 << 3;
        const TIMED_WAITER = 1 << 4;
        /// Every thread of the pool is in a wait or blocked, and some are in a wait.
        const ALL_WAITING = 1 << 5;
        const CLAIMED = 1 << 6;
        const STAND_IN_DUE = 1 << 7;
        /// More spares are engaged than threads are blocked.
        const SURPLUS = 1 << 8;
        const SENTRY = 1 << 9;
        const REFUSED = 1 << 10;
    }
}

impl State {
    pub fn new(slots: Slots, spares: Spares) -> Self {
        Self { slots, spares, waiters: Vec::new(), externals: ExternalsCopy::default() }
    }

    pub fn waiters(&self) -> std::slice::Iter<'_, Waiter> {
        self.waiters.iter()
    }

    /// Lists a waiter, in place of any earlier entry of its thread.
    pub fn put_waiter(&mut self, waiter: Waiter) {
        self.remove_waiter(&waiter.latch);
        self.waiters.push(waiter);
    }

    /// Unlists the thread that waits for `latch`.
    pub fn remove_waiter(&mut self, latch: &Latch) {
        self.waiters.retain(|it| !Arc::ptr_eq(&it.latch.waiter, &latch.waiter));
    }

    /// Whether a sleeping waiter will want this slot back.
    pub fn is_lent(&self, slot: usize) -> bool {
        self.waiters.iter().any(|waiter| waiter.lent == Some(slot))
    }

    pub fn summary(&self) -> Summary {
        let (Self { slots, spares, waiters, .. }, counts) = (self, self.spares.counts());
        let (mut summary, mut residents, mut waiting) = (Summary::empty(), counts.engaged, 0);
        for (index, slot) in slots.iter().enumerate() {
            residents += usize::from(slot.worker != Worker::Gone);
            if slot.is_wakeable() {
                summary |= Summary::WAKEABLE;
                summary |= if slot.is_free() { Summary::FREE_WORKER } else { Summary::empty() };
                // A worker is not woken onto a slot that a sleeping thread will want back.
                waiting += usize::from(slot.externals > 0 && self.is_lent(index));
            }
        }
        for waiter in waiters {
            summary |= if waiter.timed { Summary::TIMED_WAITER } else { Summary::UNTIMED_WAITER };
            waiting += usize::from(waiter.resident);
        }
        summary.set(Summary::ALL_WAITING, waiting > 0 && waiting + counts.blocked == residents);
        summary.set(Summary::STAND_IN_DUE, spares.stand_in_is_due());
        summary.set(Summary::SURPLUS, counts.engaged > counts.blocked);
        summary.set(Summary::SENTRY, counts.sentries > 0);
        summary.set(Summary::REFUSED, slots.has_refusals());
        summary.set(Summary::POLLED, slots.poller().is_some());
        summary.set(Summary::CLAIMED, slots.claims().next().is_some());
        summary
    }
}
