//! `with_affinity` loops, whose parts go to the same workers every time.

use super::{global::with_context, group::Group};
use crate::scheduler::idle::Urgency;
use crate::scheduler::job::{Heritage, Job, Latch, Queue};
use crate::scheduler::profile;
use crate::scheduler::sys::{Arc, Moment};
use crate::scheduler::worker::{Context, go_home_for, shares_a_home};
use crate::topology::os;

/// Calls `f` with each number below `parts`, on the same worker every time unless that one is busy.
pub fn for_each_at_home(parts: usize, f: &(dyn Fn(usize) + Sync)) {
    with_context(|cx| {
        if cx.is_sequential() {
            let start = profile::here();
            let in_order = (0..parts).inspect(|_| profile::start_job(start));
            return profile::region(|| in_order.for_each(f));
        }
        let latch = cx.new_latch(|heritage| Heritage { affine: Some(Moment::now()), ..heritage });
        Group::run_as(Arc::clone(&latch), &cx.registry, |group: &Group<'_>| {
            deal(cx, &latch, parts, &|part| group.job(move |_: &Group<'_>| f(part)));
        });
    });
}

/// Gives each worker its share of `parts` numbered jobs: the same share every time, and to the
/// workers of one node adjacent ones. A caller takes the share of the slot that it holds,
/// unless that belongs on another node.
fn deal(cx: &Context, latch: &Arc<Latch>, parts: usize, job_for: &dyn Fn(usize) -> Job) {
    let (registry, layout) = (&cx.registry, &cx.registry.settings.layout);
    let notify = || registry.idle.notify(Urgency::Lazy, Some(latch), cx.presence.locate());
    cx.presence.locate();
    let own_slot = cx.remote.worker().or_else(|| cx.presence.slot());
    let workers = layout.workers_by_node(registry.num_threads());
    let start = |turn: usize| (turn * parts).div_ceil(workers.len());
    let mut own_share = 0..0;
    for (turn, &index) in workers.iter().enumerate() {
        let (share, worker) = (start(turn)..start(turn + 1), &registry.workers[index]);
        if own_slot == Some(index) && shares_a_home(layout, &cx.remote, worker) {
            own_share = share;
        } else if !share.is_empty() {
            worker.lock().queues().add(Queue::reserved(latch, share.map(job_for)));
            registry.idle.notify_reserved(index);
        }
    }
    // For the shares of workers that are busy or asleep in a wait.
    notify();
    if !own_share.is_empty() {
        cx.lock().queues().add(Queue::reserved(latch, own_share.clone().map(job_for)));
    }
    // It starts one part at once. Whoever was just woken may have gone back to sleep since.
    if own_share.len() > 1 {
        notify();
    }
}

/// Undoes the system's moving of a worker in the middle of a `with_affinity` loop.
pub fn stay_home() {
    Context::with_inside(|cx| go_home_for(cx, &cx.heritage()));
}

/// Runs `f`, which must start no thread, where the system cannot move this worker off its node.
pub fn held_at_home(f: impl FnOnce()) {
    let cpus = Context::with_inside(|cx| {
        cx.registry.settings.layout.cpus_to_hold(cx.remote.worker().filter(|_| !cx.adopted)?)
    });
    match cpus.flatten() {
        Some(cpus) => os::while_pinned(&cpus, f),
        None => f(),
    }
}
