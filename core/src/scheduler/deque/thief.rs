//! What any thread may do to a deque: steal a published arm, ask the owner to publish more, and
//! publish them itself if the owner does not answer.

use super::local::{CLOSED, Frame};
use super::{Deque, Published, View};
use crate::scheduler::job::{Latch, LatchGuard, Team};
use crate::scheduler::sys::{Arc, Barrier, Moment, Parker};

/// A thief's request that an owner publish its arms. It names one closing of one deque's split
/// point.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Request {
    deque: *const Deque,
    number: u64,
    /// The owner's thread, and the barrier that it counts on.
    owner: usize,
    barrier: Barrier,
}

/// Proof that a barrier of the right kind was issued after this request, so that the thief may read
/// the owner's list.
pub struct Covered(Request);

/// Issues one barrier for the requests of all these owners, and returns those that it covers.
pub fn cover<T>(silent: Vec<(T, Request)>) -> impl Iterator<Item = (T, Covered)> {
    let is_fenced = |(_, request): &(T, Request)| request.barrier == Barrier::Fence;
    let barrier = if silent.iter().all(is_fenced) { Barrier::Fence } else { Barrier::Process };
    let issued = barrier.issue(silent.iter().map(|(_, request)| request.owner));
    let covered = silent.into_iter().filter(move |it| issued || is_fenced(it));
    covered.map(|(owner, request)| (owner, Covered(request)))
}

/// An arm that is still there to steal.
#[derive(Clone, Copy)]
pub struct Offer<'a> {
    pub place: Place,
    pub since: Moment,
    pub serial: u64,
    pub latch: Option<&'a Latch>,
}

/// An arm's segment, and its index among the published ones.
#[derive(Clone, Copy)]
pub struct Place(usize, usize);

/// An arm that this thread has stolen. Its owner waits until the guard is dropped.
pub struct StolenArm {
    frame: *const Frame,
    guard: LatchGuard,
    /// Whether it was taken without its owner's help.
    pub forced: bool,
    pub team: Team,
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

/// Any thread's access to a deque, while it holds the lock.
pub struct Thief<'a>(pub &'a mut Deque);

impl Thief<'_> {
    fn offer(&self, place @ Place(segment, index): Place) -> Offer<'_> {
        let (Published { since, serial, .. }, segment) =
            (&self.0.published[index], &self.0.segments[segment]);
        Offer { place, since: *since, serial: *serial, latch: segment.ancestry.as_deref() }
    }

    /// The oldest arm of the oldest segment that has one and that `wanted` accepts.
    pub fn oldest(&self, wanted: impl Fn(Option<&Latch>) -> bool) -> Option<Offer<'_>> {
        let (mut unseen, mut found) = (self.0.available, None);
        for (index, segment) in self.0.segments.iter().enumerate().rev() {
            if unseen == 0 {
                break;
            }
            if segment.available > 0 && wanted(segment.ancestry.as_deref()) {
                found = Some(Place(index, segment.next));
            }
            unseen -= segment.available;
        }
        found.map(|place| self.offer(place))
    }

    /// The newest arm whose team is `wanted`.
    pub fn newest(&self, wanted: impl Fn(Team) -> bool) -> Option<Offer<'_>> {
        let published = self.0.has_available().then_some(&self.0.published)?;
        let index = published.iter().rposition(|arm| arm.thief.is_none() && wanted(arm.team))?;
        Some(self.offer(Place(self.0.segments.iter().rposition(|it| it.start <= index)?, index)))
    }

    /// Steals an arm that was offered under the same lock. Its end will wake `owner`.
    pub fn steal(&mut self, Place(segment, index): Place, owner: &Arc<Parker>) -> StolenArm {
        let Deque { segments, published, available, .. } = &mut *self.0;
        let end = segments.get(segment + 1).map_or(published.len(), |newer| newer.start);
        let (segment, arm) = (&mut segments[segment], &mut published[index]);
        let guard = LatchGuard::new(&Latch::new(segment.ancestry.clone(), Arc::clone(owner)));
        assert!(arm.thief.replace(Arc::clone(guard.latch())).is_none(), "an arm is stolen once");
        let stolen = StolenArm { frame: arm.frame, guard, forced: arm.forced, team: arm.team };
        segment.next +=
            published[segment.next..end].iter().take_while(|it| it.thief.is_some()).count();
        segment.available -= 1;
        *available -= 1;
        self.0.note_oldest();
        stolen
    }

    /// Whether the owner seems to have arms that are not published. Without a barrier it is a hint.
    pub fn suspects_arms(&self) -> bool {
        let (View::Partial(local) | View::Requested(local, _)) = self.0.view else { return false };
        // SAFETY: a thread whose view is not whole is alive. The frame is only compared.
        let head = unsafe { &*local }.acquire_head();
        !head.is_null() && self.0.newest().is_none_or(|arm| arm.frame != head)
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
        let View::Requested(local, since) = self.0.view else { return None };
        // SAFETY: as above. Whether it is fenced does not change while a request stands.
        let barrier =
            if unsafe { &*local }.is_fenced() { Barrier::Fence } else { Barrier::Process };
        Some((
            Request { deque: self.0, number: self.0.requests, owner: self.0.owner, barrier },
            since,
        ))
    }

    /// Publishes the arms of an owner that has not answered the request.
    pub fn force(&mut self, Covered(Request { deque, number, .. }): Covered) {
        if let View::Requested(local, _) = self.0.view
            && std::ptr::eq(deque, self.0)
            && number == self.0.requests
        {
            // SAFETY: the owner is alive, since its view is not whole. The split point has been
            // closed since the request, and `cover` has since issued the barrier that it names.
            unsafe { self.0.publish(&*local, true) };
            self.0.view = View::Whole;
        }
    }
}
