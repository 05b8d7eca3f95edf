//! A job that stops computing for a while, and waits that are not for descendants.

use super::frames::Nested;
use super::lineage::Node;
use super::member::Status;
use super::parker::Parker;
use super::roster::Summary;
use super::sync::Arc;
use super::thread::Thread;
use super::unwind::Finally;
use super::wait::block_on;
use super::wake::Urgency;
use std::task::Waker;
use std::time::Instant;

/// Runs `f`, which may block. If this thread is inside a job, another takes its place meanwhile.
pub(crate) fn blocking<R>(f: impl FnOnce() -> R) -> R {
    Thread::with_current(|thread| {
        // Inside another `blocking` there is nothing to do, but to lend a seat taken since.
        let has_a_place = |thread: &&Thread| !thread.blocked.get() || thread.held.get().is_some();
        let thread = thread.filter(|thread| thread.is_inside()).filter(has_a_place);
        let aside = thread.map(|thread| (thread, thread.step_aside()));
        let _step_back =
            Finally(|| _ = aside.map(|(thread, outermost)| thread.step_back(outermost)));
        let _nested = aside.map(|_| Nested::enter());
        f()
    })
}

/// Blocks until `done`. `subscribe` is given the waker to call after making that true.
pub(crate) fn block_until(subscribe: impl FnOnce(Waker), done: &dyn Fn() -> bool) {
    let node = Thread::with_current(|thread| thread.map(Thread::new_node));
    let node = node.unwrap_or_else(|| Node::new(None, Arc::default()));
    subscribe(Waker::from(Arc::clone(&node.waiter)));
    // A worker still runs broadcast jobs, in case what it waits for sends one.
    if Thread::with_inside(|thread| blocking(|| thread.wait(&node, done))).is_none() {
        block_on(&node, done);
    }
}

/// As `block_until`, but gives up at the deadline, and so runs nothing meanwhile.
pub(crate) fn block_until_deadline(
    subscribe: impl FnOnce(Waker),
    done: &dyn Fn() -> bool,
    deadline: Instant,
) {
    let parker = Arc::new(Parker::default());
    subscribe(Waker::from(Arc::clone(&parker)));
    // The parker is new and is woken only when `done` holds, so it needs no reset.
    parker.commit();
    blocking(|| {
        while !done() && Instant::now() < deadline {
            parker.park(Some(deadline.saturating_duration_since(Instant::now())));
        }
    });
}

impl Thread {
    /// Returns whether this is the outermost `blocking`, which alone is counted.
    fn step_aside(&self) -> bool {
        let registry = &self.registry;
        let outermost = !self.blocked.replace(true);
        self.show_all();
        // A guest stops counting against a seat, so that the seat's own worker can wake.
        let counted = self.lock().seat.take();
        self.lent.set(self.held.take());
        {
            let mut roster = registry.roster.lock();
            *roster.spares.blocked_as(self.role) += usize::from(outermost);
            registry.reseat(&mut roster, counted, None);
            self.lent.get().inspect(|&seat| registry.release(&mut roster, seat));
        }
        let place = self.locate();
        registry.attend(place);
        if self.member.status().has(Status::ARMS) {
            self.notify(Urgency::Now);
        }
        if registry.roster.summary().has(Summary::ALL_WAITING) {
            registry.rescue();
        }
        outermost
    }

    fn step_back(&self, outermost: bool) {
        if self.lent.get().is_some() {
            self.index();
        }
        if outermost {
            self.blocked.set(false);
            *self.registry.roster.lock().spares.blocked_as(self.role) -= 1;
        }
    }
}
