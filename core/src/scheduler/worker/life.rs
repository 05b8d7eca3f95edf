//! How threads come into a pool and leave it, and a worker's main loop.

use super::{Context, backoff::Backoff, run::run_one, seek::seek_and_run, spare};
use crate::scheduler::deque;
use crate::scheduler::idle::{Awakening, Start};
use crate::scheduler::registry::Registry;
use crate::scheduler::shared::{Handler, Role, Settings, layout::UNKNOWN};
use crate::scheduler::sys::{
    Arc, MODELLED, Moment, abort_on_panic, clock, process, report_panic, unmodelled_local,
};
use crate::scheduler::tuning::{MOVE_GAP, POLL};
use std::rc::Rc;

/// Makes a pool. Unless its workers start on demand, the caller has `run_worker` called for each.
pub fn new_pool(threads: usize, settings: Settings) -> Arc<Registry> {
    watch_for_forks();
    Registry::new(threads, settings, thread_main)
}

/// Call this before making anything that a forked child must not use.
pub fn watch_for_forks() {
    process::watch_for_forks(Context::forget_current);
}

unmodelled_local!(static FAREWELL: Farewell = const { Farewell });

/// Puts an ending thread out of thieves' reach, and frees its slot. It may end inside a job: by
/// `process::exit`, or with a coroutine that was suspended there and leaked.
struct Farewell;

impl Drop for Farewell {
    fn drop(&mut self) {
        deque::thread_is_ending();
        if Context::with_inside(|cx| cx.is_between_jobs().then(|| resign(cx, 0))) == Some(Some(()))
        {
            Context::replace_current(None);
        }
        Context::with_inside(|cx| (cx.publish_all(), cx.presence.step_aside()));
    }
}

/// Brings the calling thread into a pool.
pub fn register(registry: Arc<Registry>, role: Role) -> Rc<Context> {
    _ = MODELLED || FAREWELL.try_with(|_| ()).is_ok();
    Context::new(registry, role, false)
}

/// Makes the calling thread worker 0 of a pool for the rest of its life, unless it has a pool.
pub fn adopt(registry: Arc<Registry>) -> bool {
    let is_free = Context::with_current(|cx| cx.is_none()) && FAREWELL.try_with(|_| ()).is_ok();
    if is_free {
        let cx = Context::new(registry, Role::Worker(0), true);
        cx.presence.take_promised(0);
        // It never rests, so it must not come back from a wait in another worker's slot.
        cx.index();
        Context::replace_current(Some(cx));
    }
    is_free
}

pub fn thread_main(registry: Arc<Registry>, start: Start) {
    match start {
        Start::Worker(index) => run_worker(registry, index),
        Start::Spare(first) => {
            let cx = register(registry, Role::Spare);
            let duties = std::iter::successors(Some(first), |&duty| spare::serve(&cx, duty));
            cx.bind(|cx| abort_on_panic(|| (duties.for_each(drop), leave_no_job(cx))));
        }
    }
}

/// Makes the calling thread the given worker until the pool ends.
pub fn run_worker(registry: Arc<Registry>, index: usize) {
    registry.settings.layout.settle(Some(index), registry.inherited.is_bound());
    let cx = register(registry, Role::Worker(index));
    cx.presence.locate();
    let settings = &cx.registry.settings;
    let call = |handler: &Handler<usize>| {
        if let Some(handler) = handler {
            // A handler may take any time, so no reserved job is left waiting for it.
            cx.remote.set_on_call(false);
            report_panic(&settings.panic_handler, || handler(index));
            cx.publish_all();
        }
    };
    let live = || {
        if settings.start_on_demand {
            cx.presence.sleep(index, || 0);
            call(&settings.start_handler);
        } else {
            cx.presence.take_promised(index);
            call(&settings.start_handler);
            cx.presence.start_searching();
        }
        work(&cx, index);
        call(&settings.exit_handler);
        resign(&cx, index);
    };
    cx.bind(|_| abort_on_panic(live));
}

/// Has an adopted thread work like any other until the pool ends.
pub fn work_to_the_end(cx: &Context) {
    cx.publish_all();
    cx.presence.start_searching();
    abort_on_panic(|| work(cx, 0));
}

fn work(cx: &Context, index: usize) {
    let (mut backoff, mut last_use) = (Backoff::of(cx), Moment::now());
    let mut last_move = None;
    let is_recent = |last_use: Moment| last_use.elapsed_nanos() < POLL;
    cx.searcher.set_idle(true);
    cx.presence.forget_index();
    // Here the worker counts as searching, and holds its slot unless the pool has stalled.
    while !cx.registry.is_ending() {
        let outcome = seek_and_run(cx, &mut backoff);
        cx.registry.settings.layout.detect_in_time();
        if outcome.err().is_none_or(|nothing| cx.registry.take_used() || nothing.retry) {
            last_use = Moment::now();
        }
        // A job may leave it with another worker's slot, or with none.
        if outcome.is_ok() && cx.presence.slot() == Some(index) {
            continue;
        }
        clock::calibrate();
        let may_poll = clock::EXISTS && cx.registry.num_threads() > 1;
        cx.presence.rest(index, may_poll && !backoff.is_brief() && is_recent(last_use));
        let awakening = cx.presence.sleep(index, || backoff.next_timeout());
        backoff.resume(awakening != Awakening::TimedOut);
        // One that was sent straight back to a job that it left alone must not wait anew.
        if awakening == Awakening::Woken {
            leave_a_busy_cpu(cx, &mut last_move);
            cx.searcher.restart_idle_time();
            backoff.set_brief(!is_recent(last_use));
        }
    }
    cx.presence.stop_searching();
    cx.searcher.set_idle(false);
    // A suspended scope's jobs do not keep the pool alive, but their owner may yet wait.
    while run_one(cx, false) {}
}

/// Linux may wake a worker on the CPU of the thread that it should help, beside an idle one. Threads
/// that sleep by turns are then never moved apart.
fn leave_a_busy_cpu(cx: &Context, last_move: &mut Option<Moment>) {
    let pool = &cx.registry;
    if pool.steers() && !cx.adopted && last_move.is_none_or(|it| it.has_aged(MOVE_GAP)) {
        let here = cx.presence.locate();
        if here != UNKNOWN && cx.searcher.sees_work_at(|cpu| cpu == here) {
            pool.settings.layout.move_off(here);
            *last_move = Some(Moment::now());
            cx.presence.locate();
        }
    }
}

/// Ends this thread's time as a worker.
fn resign(cx: &Context, index: usize) {
    cx.publish_all();
    while !{ cx.lock().resign() } {
        run_one(cx, false);
    }
    leave_no_job(cx);
    cx.presence.retire(index);
}

/// Passes a departing thread's jobs to the workers, or runs them if the pool is ending.
fn leave_no_job(cx: &Context) {
    // Its fence pairs with that of `stop_searching`: a worker will see these jobs, or this thread
    // sees the end of the pool.
    cx.hand_over_jobs();
    while cx.registry.is_ending() && cx.call(|| run_one(cx, false)) {}
}
