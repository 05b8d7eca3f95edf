//! The split deque of a thread's pending `join` arms. `deque.md` says why it is right.
//!
//! A pending *arm* is the second closure of a `join` whose first is still running. It lives in the
//! `join`'s stack frame, on a linked list that only its own thread, the *owner*, changes.
//! *Publishing* an arm copies its address into the [`Deque`], which lies under a lock; thieves take
//! only published arms.
//!
//! The *split point* is an address that tells the owner when to take that lock. While it is *open*,
//! it is the lowest address of a published arm, so the owner locks before it leaves such an arm. A
//! thief that wants more arms *closes* it, by setting it to zero, so the owner locks at its next
//! link or unlink.
//!
//! The invariant behind every `unsafe` block here: the owner must take the lock before it leaves a
//! published arm. The same holds for any arm that a thief finds on the list after it has closed the
//! split point and then issued a barrier.

#![allow(unsafe_code)]

mod arm;
mod local;
mod owner;
mod thief;

pub use local::{Frame, Nested, forget_arms, out_of_order};
pub use {arm::*, owner::*, thief::*};

use crate::scheduler::job::{AncestorFilter, Ancestry, Latch, Team};
use crate::scheduler::sys::{Arc, Moment};
use local::{Local, WIDE_OPEN};
use std::ptr;

/// How much of the owner's list of arms is published, and so visible to other threads.
#[derive(Clone, Copy, Default)]
enum View {
    /// Every pending arm is published, and the split point is closed: the next fork will announce
    /// itself.
    #[default]
    Whole,
    /// The owner forks freely; it may have arms that are not published.
    Partial(*const Local),
    /// As `Partial`, but a thief has closed the split point and awaits an answer.
    Requested(*const Local, Moment),
}

struct Published {
    frame: *const Frame,
    /// The lowest address among this and the older arms of its segment.
    floor: usize,
    since: Moment,
    /// Its place among all the arms that its thread has published.
    serial: u64,
    /// Whether a thief published it, behind a barrier.
    forced: bool,
    team: Team,
    /// What the owner must wait for, once the arm is stolen.
    thief: Option<Arc<Latch>>,
}

/// The arms forked by one job. A thread starts a segment for each job that it takes.
#[derive(Default)]
struct Segment {
    ancestry: Ancestry,
    /// A filter of its own ancestry and that of all outer segments.
    ancestors: AncestorFilter,
    /// Inside `sequential`: arms are never published.
    private: bool,
    /// Where its arms start in `published`.
    start: usize,
    /// Its oldest arm that is not stolen.
    next: usize,
    /// How many of its published arms are not stolen.
    available: usize,
    outer_head: *const Frame,
}

/// The published arms of one thread. It changes only through an [`Owner`] or a [`Thief`].
#[derive(Default)]
pub struct Deque {
    view: View,
    /// How many requests have been made, so that a barrier covers only earlier ones.
    requests: u64,
    published: Vec<Published>,
    /// Empty only until it has an owner.
    segments: Vec<Segment>,
    available: usize,
    /// When the oldest arm that is still available was published.
    since: Moment,
    serial: u64,
    /// Its thread's id, or zero until it has one.
    owner: usize,
}

// SAFETY: arms are Send. A `Local` is Sync, and is named only by a view that is not `Whole`; a
// thread makes its view whole before it leaves its outermost job, and keeps it so once it is ending.
unsafe impl Send for Deque {}

impl Deque {
    fn segment(&self) -> &Segment {
        &self.segments[self.segments.len() - 1]
    }

    fn newest(&self) -> Option<&Published> {
        self.published[self.segment().start..].last()
    }

    /// The latch that the owner is working for now.
    pub fn working_for(&self) -> Option<&Latch> {
        self.segments.last()?.ancestry.as_deref()
    }

    /// A filter of every latch that the owner's arms may belong to.
    pub fn ancestors(&self) -> AncestorFilter {
        self.segment().ancestors
    }

    pub fn has_available(&self) -> bool {
        self.available > 0
    }

    /// When the oldest available arm was published, if there is one.
    pub fn since(&self) -> Moment {
        self.since
    }

    /// Updates `since`. Call it when the oldest available arm may have changed.
    fn note_oldest(&mut self) {
        self.since = Thief(self).oldest(|_| true).map(|offer| offer.since).unwrap_or(self.since);
    }

    /// Whether the owner may have arms that are not published.
    pub fn is_partial(&self) -> bool {
        !matches!(self.view, View::Whole)
    }

    /// Whether a thief awaits the owner's answer.
    pub fn is_requested(&self) -> bool {
        matches!(self.view, View::Requested(..))
    }

    /// Publishes the arms of the current segment that are not published yet.
    ///
    /// # Safety
    /// The caller is the owner or, if `forced`, has issued a barrier since the split point was last
    /// closed.
    unsafe fn publish(&mut self, local: &Local, forced: bool) {
        // SAFETY: by the module's invariant a published or listed arm is live under the lock.
        let older = |frame| unsafe { Frame::older(frame) };
        let (newest, mut floor) =
            self.newest().map_or((ptr::null(), WIDE_OPEN), |arm| (arm.frame, arm.floor));
        let mut frame = local.acquire_head();
        // The owner may have unlinked the newest published arm and be waiting for the lock.
        if self.segment().private || frame == newest || !newest.is_null() && frame == older(newest)
        {
            return;
        }
        let (first, since) = (self.published.len(), Moment::now());
        while frame != newest {
            let (serial, team, thief) = Default::default();
            self.published.push(Published { frame, floor, since, serial, forced, team, thief });
            frame = older(frame);
        }
        self.published[first..].reverse();
        for arm in &mut self.published[first..] {
            floor = floor.min(arm.frame.addr());
            (arm.floor, arm.serial) = (floor, self.serial);
            self.serial += 1;
        }
        let (added, newest) = (self.published.len() - first, self.segments.len() - 1);
        if self.available == 0 {
            self.since = since;
        }
        self.available += added;
        self.segments[newest].available += added;
    }
}
