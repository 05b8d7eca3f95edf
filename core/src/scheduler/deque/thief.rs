//! What any thread may do to a deque: steal a published arm, request more, and force the answer.

use super::local::{CLOSED, Frame};
use super::{Deque, View};
use crate::scheduler::job::{Latch, LatchGuard};
use crate::scheduler::sys::{Arc, Barrier, Moment, Parker};

/// Names one closing of one deque's split point.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Request(*const Deque, u64);

/// A request that was made before a barrier, and whether the system issued that barrier.
pub struct Covered(Request, bool);

/// Issues one barrier for the requests of all these owners.
pub fn cover<T>(barrier: Barrier, silent: Vec<(T, Request)>) -> impl Iterator<Item = (T, Covered)> {
    let issued = barrier.issue();
    silent.into_iter().map(move |(owner, request)| (owner, Covered(request, issued)))
}

/// The oldest arm of a segment that is still there to steal.
#[derive(Clone, Copy)]
pub struct Offer<'a> {
    pub segment: usize,
    pub since: Moment,
    pub latch: Option<&'a Latch>,
}

/// An arm that this thread has stolen. Its owner waits until the guard is dropped.
pub struct StolenArm {
    frame: *const Frame,
    guard: LatchGuard,
    /// Whether it was taken without its owner's help.
    pub forced: bool,
}

impl StolenArm {
    pub fn latch(&self) -> &Arc<Latch> {
        self.guard.latch()
    }

    pub fn run(self) -> LatchGuard {
        // SAFETY: the arm was taken once, under the lock, and its owner stays in its `join` for as
        // long as the guard lives.
        unsafe { ((*self.frame).run)(self.frame, true) };
        self.guard
    }
}

/// A locked deque in any thread's hands.
pub struct Thief<'a>(pub &'a mut Deque);

impl Thief<'_> {
    /// The arm of the oldest segment that has one and that `wanted` accepts.
    pub fn oldest(&self, wanted: impl Fn(Option<&Latch>) -> bool) -> Option<Offer<'_>> {
        let (mut end, mut unseen, mut found) = (self.0.published.len(), self.0.available, None);
        for (index, segment) in self.0.segments.iter().enumerate().rev() {
            if unseen == 0 {
                break;
            }
            let latch = segment.ancestry.as_deref();
            if segment.next < end && wanted(latch) {
                let since = self.0.published[segment.next].since;
                found = Some(Offer { segment: index, since, latch });
            }
            unseen -= end - segment.next;
            end = segment.start;
        }
        found
    }

    /// Steals the arm that `oldest` offered under the same lock. Its end will wake `owner`.
    pub fn steal(&mut self, segment: usize, owner: &Arc<Parker>) -> StolenArm {
        let segment = &mut self.0.segments[segment];
        let arm = &mut self.0.published[segment.next];
        let guard = LatchGuard::new(&Latch::new(segment.ancestry.clone(), Arc::clone(owner)));
        assert!(arm.thief.replace(Arc::clone(guard.latch())).is_none(), "an arm is stolen once");
        segment.next += 1;
        self.0.available -= 1;
        StolenArm { frame: arm.frame, guard, forced: arm.forced }
    }

    /// Closes the split point of an owner that may have more to publish. Returns the request, new
    /// or standing, and when it was made.
    pub fn request(&mut self) -> Option<(Request, Moment)> {
        if let View::Partial(local) = self.0.view {
            // SAFETY: a thread whose view is not whole is alive.
            unsafe { &*local }.set_split(CLOSED);
            self.0.requests += 1;
            self.0.view = View::Requested(local, Moment::now());
        }
        let View::Requested(_, since) = self.0.view else { return None };
        Some((Request(self.0, self.0.requests), since))
    }

    /// Publishes the arms of an owner that has not answered the request.
    pub fn force(&mut self, Covered(request, issued): Covered) {
        let View::Requested(local, _) = self.0.view else { return };
        // SAFETY: the owner is alive, since its view is not whole.
        let local = unsafe { &*local };
        // Whether it is fenced changes only under the lock, and never while a request stands.
        if request == Request(self.0, self.0.requests) && (issued || local.is_fenced()) {
            // SAFETY: the split point has been closed since the request, and `cover` has since
            // issued the barrier, or the fence that pairs with a fenced owner's.
            unsafe { self.0.publish(local, true) };
            self.0.view = View::Whole;
        }
    }
}
