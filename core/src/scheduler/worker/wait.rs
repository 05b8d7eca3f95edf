//! Waiting for a latch: the thread runs the latch's descendants and broadcast jobs, spins a little, and
//! then sleeps.

use super::search::{Look, Nothing, Reach, Work};
use super::{Context, backoff::Backoff, run::run};
use crate::scheduler::job::Latch;
use crate::scheduler::sys::{Arc, Moment, const_thread_local, give_way};
use crate::scheduler::tuning::SPIN;
use std::cell::Cell;

const_thread_local! {
    static LAST_WAIT_WAS_SHORT: Cell<bool> = Cell::new(false);
}

/// Waits on a thread that can do nothing to help. It spins only if that would have paid last time:
/// while it does, the system takes its CPU for busy, and puts two workers on another.
pub fn block_on(latch: &Latch, done: &dyn Fn() -> bool) {
    let (start, mut backoff) = (Moment::now(), Backoff::default());
    let spins = LAST_WAIT_WAS_SHORT.with(Cell::get);
    // The worker that was just woken may need this core.
    while spins && !done() && backoff.pause(false, done) && (done() || give_way()) {}
    latch.waiter.reset();
    while !done() {
        latch.waiter.park(None);
        latch.waiter.reset();
    }
    LAST_WAIT_WAS_SHORT.with(|it| it.set(!start.has_aged(SPIN)));
}

/// Runs only the latch's descendants and broadcast jobs until `done`. The latch is this thread's,
/// and whoever makes `done` true must then unpark its waiter.
pub fn wait(cx: &Context, latch: &Arc<Latch>, done: &dyn Fn() -> bool) {
    if !done() {
        help(cx, latch, done, true);
    }
}

/// As `wait`, for a caller that is in no job, and so needs a slot only while it helps.
pub fn wait_outside(cx: &Context, latch: &Arc<Latch>, done: &dyn Fn() -> bool) {
    if !done() {
        cx.presence.enter(done, Some(latch)).then(|| cx.call(|| help(cx, latch, done, false)));
    }
}

fn help(cx: &Context, latch: &Arc<Latch>, done: &dyn Fn() -> bool, goes_on: bool) {
    cx.publish_all();
    let mut backoff = Backoff::of(cx);
    while !done() {
        if let Some(work) = find_or_rest(cx, latch, done, goes_on, &mut backoff) {
            run(cx, work, true);
            if !done() {
                cx.pass_a_step();
            }
            backoff.resume(true);
        }
    }
    cx.searcher.set_idle(false);
}

/// Searches once, and pauses or sleeps if that finds nothing. Its frame is gone before a job runs.
#[inline(never)]
fn find_or_rest(
    cx: &Context,
    latch: &Arc<Latch>,
    done: &dyn Fn() -> bool,
    goes_on: bool,
    backoff: &mut Backoff,
) -> Option<Work> {
    // A helper without a slot is there because the workers have stalled.
    let is_optional = !goes_on && cx.presence.slot().is_some();
    let reach = if is_optional { Reach::Helping(latch) } else { Reach::Within(latch) };
    let mut found = cx.searcher.find_job(reach, backoff.look());
    let Err(Nothing { retry }) = found else { return found.ok() };
    cx.searcher.set_idle(true);
    if !cx.presence.is_in_the_way() && backoff.pause(retry, done) {
        return None;
    }
    let since = cx.searcher.idle_since().unwrap_or_else(Moment::now);
    let (woken, lent) = cx.presence.sleep_in_wait(latch, since, || {
        found = cx.searcher.find_job(Reach::Within(latch), Look::Thorough);
        let Nothing { retry } = found.as_ref().err().filter(|_| !done())?;
        Some(retry.then(|| backoff.next_timeout()))
    });
    backoff.resume(woken);
    if lent {
        cx.presence.come_back(&|| !goes_on && done());
    }
    found.ok()
}
