//! How threads come into a pool and leave it, and a worker's main loop.

use super::{Context, backoff::Backoff, run::run_one, seek::seek_and_run, spare};
use crate::scheduler::deque;
use crate::scheduler::idle::{Awakening, Start};
use crate::scheduler::registry::Registry;
use crate::scheduler::shared::{Handler, Role, Settings};
use crate::scheduler::sys::{
    Arc, Barrier, MODELLED, Moment, abort_on_panic, clock, process, report_panic,
};
use crate::scheduler::tuning::POLL;
use std::rc::Rc;

/// Makes a pool. Unless its workers start on demand, the caller has `run_worker` called for each.
pub fn new_pool(threads: usize, settings: Settings) -> Arc<Registry> {
    watch_for_forks();
    Registry::new(threads, settings, Barrier::get(), thread_main)
}

/// Call this before making anything that a forked child must not use.
pub fn watch_for_forks() {
    process::watch_for_forks(Context::forget_current);
}

std::thread_local!(static FAREWELL: Farewell = const { Farewell });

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
        Context::with_inside(|cx| cx.presence.count_out(cx.withdraw()));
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
        Context::replace_current(Some(Context::new(registry, Role::Worker(0), true)));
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
    registry.settings.layout.settle(Some(index), registry.made_by_bound_thread);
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
        call(&settings.start_handler);
        work(&cx, index);
        call(&settings.exit_handler);
        resign(&cx, index);
    };
    cx.bind(|_| abort_on_panic(live));
}

/// Has an adopted thread work like any other until the pool ends.
pub fn work_to_the_end(cx: &Context) {
    cx.publish_all();
    abort_on_panic(|| work(cx, cx.index()));
}

fn work(cx: &Context, index: usize) {
    let (mut backoff, mut last_use) = (Backoff::new(), Moment::now());
    cx.searcher.set_idle(true);
    if !cx.registry.settings.start_on_demand {
        cx.presence.start_searching();
        cx.presence.rest(index, false);
    }
    let mut must_sleep = true;
    loop {
        if must_sleep {
            let awakening = cx.presence.sleep(index, || backoff.next_timeout());
            backoff.resume(awakening != Awakening::TimedOut);
            // One that was sent straight back to a job that it left alone must not wait anew.
            if awakening == Awakening::Woken {
                cx.searcher.restart_idle_time();
            }
        }
        // Here the worker holds its slot and counts as searching.
        if cx.registry.is_ending() {
            cx.presence.stop_searching();
            cx.searcher.set_idle(false);
            // A suspended scope's jobs do not keep the pool alive, but their owner may yet wait.
            return while run_one(cx, false) {};
        }
        let outcome = seek_and_run(cx, &mut backoff);
        must_sleep = outcome.is_err();
        if outcome.err().is_none_or(|nothing| cx.registry.take_used() || nothing.retry) {
            last_use = Moment::now();
        }
        if must_sleep {
            clock::calibrate();
            cx.presence.rest(index, clock::EXISTS && last_use.elapsed_nanos() < POLL);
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
