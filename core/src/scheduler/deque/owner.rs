//! What only a deque's own thread may do: publish its arms, take them back, and begin and end
//! segments.

use super::local::{CLOSED, Frame, Local, WIDE_OPEN};
use super::{Deque, Segment, View};
use crate::scheduler::job::{AncestorFilter, Ancestry, Latch, Team};
use crate::scheduler::sys::{Arc, Barrier, const_thread_local, threads};
use std::cell::Cell;
use std::ptr;

const_thread_local! {
    static ENDING: Cell<bool> = Cell::new(false);
}

/// From now on this thread publishes each arm as it links it, so that no view names its
/// thread-local again.
pub fn thread_is_ending() {
    ENDING.with(|ending| ending.set(true));
}

/// The right to act as a deque's owner. A deque gives out one, and it cannot leave its thread.
pub struct OwnerKey(*const Deque, *const Local);

impl OwnerKey {
    /// Makes the calling thread the owner of a deque, which must not move afterwards.
    pub fn claim(deque: &mut Deque) -> Self {
        let former = std::mem::replace(&mut deque.owner, threads::current_id());
        assert!(former == 0, "a deque has one owner");
        deque.segments = vec![Segment::default()];
        Self(deque, Local::with(ptr::from_ref))
    }
}

/// The owner's access to its deque, while it holds the lock.
pub struct Owner<'a> {
    deque: &'a mut Deque,
    local: &'a Local,
}

impl<'a> Owner<'a> {
    #[inline]
    pub fn new(deque: &'a mut Deque, key: &OwnerKey) -> Self {
        assert!(ptr::eq(deque, key.0), "the key is another deque's");
        // SAFETY: the key is still on the thread that made it, whose thread-local this is.
        Self { deque, local: unsafe { &*key.1 } }
    }

    /// Whether the owner is inside no job that it took, and no `join`.
    pub fn is_at_rest(&self) -> bool {
        self.deque.segments.len() == 1 && Local::head().is_null()
    }

    fn publish(&mut self) {
        if !Local::head().is_null() {
            // SAFETY: the caller is the owner.
            unsafe { self.deque.publish(self.local, false) };
        }
    }

    /// Publishes every arm and leaves the split point closed. The owner does this before it stops
    /// forking.
    pub fn publish_all(&mut self) {
        self.publish();
        self.local.set_split(CLOSED);
        self.deque.view = View::Whole;
    }

    /// Opens the split point, after publishing every arm if asked to. Returns whether the view was
    /// whole, in which case other threads may have gone to sleep because they saw no work here.
    #[inline]
    pub fn open(&mut self, publish: bool) -> bool {
        self.local.use_barrier(Barrier::current());
        if self.deque.segment().private {
            self.local.set_split(WIDE_OPEN);
            return false;
        }
        if ENDING.with(Cell::get) {
            self.publish_all();
            return true;
        }
        if publish {
            self.publish();
        }
        self.local.set_split(self.deque.newest().map_or(WIDE_OPEN, |arm| arm.floor));
        matches!(std::mem::replace(&mut self.deque.view, View::Partial(self.local)), View::Whole)
    }

    /// Publishes the arms that are older than a job about to be queued, so that thieves take those
    /// first. Returns how many arms the thread has ever published.
    #[inline]
    pub fn publish_older(&mut self) -> u64 {
        let is_hidden =
            || self.deque.newest().map_or(ptr::null(), |arm| arm.frame) != Local::head();
        if self.deque.is_partial() && is_hidden() {
            self.open(true);
        }
        self.deque.serial
    }

    /// Notes whom the newest published arms are meant for, the newest first.
    pub fn earmark(&mut self, teams: impl Iterator<Item = Team>) {
        let newest_first = self.deque.published.iter_mut().rev();
        newest_first.zip(teams).for_each(|(arm, team)| arm.team = team);
    }

    /// The place of that arm among all that were published, if it is the newest.
    pub fn serial_of(&self, frame: *const Frame) -> Option<u64> {
        self.deque.newest().filter(|arm| arm.frame == frame).map(|arm| arm.serial)
    }

    /// Settles an arm that the owner has just unlinked. If it was stolen, returns what to wait for and
    /// whom it was meant for.
    pub fn settle(&mut self, frame: *const Frame) -> Option<(Arc<Latch>, Team)> {
        let (deque, mut thief) = (&mut *self.deque, None);
        if deque.newest().is_some_and(|arm| arm.frame == frame) {
            let arm = deque.published.pop()?;
            thief = arm.thief.map(|latch| (latch, arm.team));
            let segment = deque.segments.last_mut()?;
            segment.next = segment.next.min(deque.published.len());
            segment.available -= usize::from(thief.is_none());
            deque.available -= usize::from(thief.is_none());
        }
        if deque.is_partial() || deque.segment().private {
            self.open(true);
        }
        thief
    }

    /// Starts a segment for a job of another ancestry. Hold a [`Nested`](super::Nested) inside it.
    pub fn begin_segment(&mut self, ancestry: Ancestry, private: bool) {
        self.publish_all();
        let (start, outer_head) = (self.deque.published.len(), Local::head());
        let ancestors = self.deque.ancestors().with(AncestorFilter::of(ancestry.as_deref()));
        let segment =
            Segment { ancestry, ancestors, private, start, next: start, available: 0, outer_head };
        self.deque.segments.push(segment);
        // SAFETY: null needs no frame.
        unsafe { self.local.set_head(ptr::null()) };
    }

    /// Ends the newest segment. Every `join` inside it has returned.
    pub fn end_segment(&mut self) {
        self.publish_all();
        if let Some(segment) = self.deque.segments.pop() {
            // SAFETY: an arm is unlinked only while it is the head, so none of the outer segment's
            // has been.
            unsafe { self.local.set_head(segment.outer_head) };
        }
    }
}
