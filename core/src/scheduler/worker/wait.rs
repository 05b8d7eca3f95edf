//! Waiting for a latch: run its descendants, spin a little, then sleep.

use super::search::{Nothing, Reach};
use super::{Context, backoff::Backoff, run::run};
use crate::scheduler::job::Latch;
use crate::scheduler::sys::{Arc, yield_now};

/// Waits on a thread that can do nothing to help.
pub fn block_on(latch: &Latch, done: &dyn Fn() -> bool) {
    let mut backoff = Backoff::new();
    // The worker that was just woken may need this core.
    while !done() && backoff.pause(false, done) {
        yield_now();
    }
    latch.waiter.reset();
    while !done() {
        latch.waiter.park(None);
        latch.waiter.reset();
    }
}

/// Runs only the latch's descendants and broadcast jobs until `done`. The latch is this thread's,
/// and whoever makes `done` true must then unpark its waiter.
pub fn wait(cx: &Context, latch: &Arc<Latch>, done: &dyn Fn() -> bool) {
    if done() {
        return;
    }
    cx.publish_all();
    let (mut backoff, find_job) =
        (Backoff::new(), || cx.searcher.find_job(Reach::Within(latch), true));
    while !done() {
        let mut found = find_job();
        if let Err(Nothing { retry }) = found {
            cx.searcher.set_idle(true);
            if !backoff.pause(retry, done) {
                cx.presence.sleep_in_wait(latch, || {
                    found = find_job();
                    let Nothing { retry } = found.as_ref().err().filter(|_| !done())?;
                    Some(retry.then(|| backoff.next_timeout()))
                });
                backoff.resume(!latch.waiter.is_parked());
            }
        }
        if let Ok(work) = found {
            run(cx, work, true);
            backoff = Backoff::new();
        }
    }
    cx.searcher.set_idle(false);
}
