//! `blocking`, and waits during which a thread can run no job, such as the wait for a `Task`.

use crate::scheduler::deque::Nested;
use crate::scheduler::idle::Urgency;
use crate::scheduler::job::Latch;
use crate::scheduler::registry::Registry;
use crate::scheduler::shared::Status;
use crate::scheduler::sys::{Arc, Finally, Parker};
use crate::scheduler::worker::{Context, block_on, wait, work_to_the_end};
use std::task::Waker;
use std::time::Instant;

/// Runs `f`, which may block. If this thread is inside a job, another takes its place meanwhile.
pub fn blocking<R>(f: impl FnOnce() -> R) -> R {
    Context::with_current(|cx| {
        let _aside = cx.filter(|cx| cx.is_inside()).map(|cx| {
            cx.publish_all();
            let aside = cx.presence.step_aside();
            if cx.remote.status().contains(Status::ARMS) {
                cx.notify(Urgency::Now);
            }
            // A job that would not wait for a batch to start does not wait for one to go on.
            let limit = cx.registry.settings.max_wait.filter(|_| cx.ancestry().is_none());
            (Nested::enter(), Finally(move || cx.presence.step_back(aside, limit)))
        });
        f()
    })
}

/// A latch for the calling thread to wait for, whether or not it is in a pool.
#[inline(never)]
pub(super) fn new_latch() -> Arc<Latch> {
    let latch = Context::with_current(|cx| cx.map(Context::plain_latch));
    latch.unwrap_or_else(|| Latch::new(None, Arc::default()))
}

/// Blocks until `done`. `subscribe` is given the waker to call after making that true.
pub fn block_until(subscribe: impl FnOnce(Waker), done: &dyn Fn() -> bool) {
    let latch = new_latch();
    subscribe(Waker::from(Arc::clone(&latch.waiter)));
    // A worker still runs broadcast jobs, in case what it waits for sends one.
    if Context::with_inside(|cx| blocking(|| wait(cx, &latch, done))).is_none() {
        block_on(&latch, done);
    }
}

/// As `block_until`, but gives up at the deadline, and so runs nothing meanwhile.
pub fn block_until_deadline(subscribe: impl FnOnce(Waker), done: &dyn Fn() -> bool, end: Instant) {
    // The parker is new and is woken only when `done` holds, so it needs no reset.
    let parker = Arc::new(Parker::default());
    subscribe(Waker::from(Arc::clone(&parker)));
    blocking(|| {
        while !done() && Instant::now() < end {
            parker.park(end.saturating_duration_since(Instant::now()).as_nanos().try_into().ok());
        }
    });
}

/// Waits, after the handle's `let_go`, until every job has run and every thread has ended. A job
/// of this pool cannot outwait itself, and returns at once.
pub fn await_end(registry: &Registry) {
    match Context::with_inside(|cx| cx.works_in(registry).then(|| cx.is_between_jobs())).flatten() {
        Some(false) => return,
        Some(true) => _ = Context::with_inside(work_to_the_end),
        None => {}
    }
    blocking(|| registry.join_threads());
}
