//! Queueing jobs, and the detached ones that nothing waits for.

use super::{cancel::uncancellable, enter::is_sequential, global::with_context};
use crate::scheduler::idle::Urgency;
use crate::scheduler::job::{Job, Label, Latch, Order};
use crate::scheduler::registry::{Registry, TerminateGuard};
use crate::scheduler::sys::{Arc, report_panic, yield_now};
use crate::scheduler::tuning::BACKLOG;
use crate::scheduler::worker::Context;

/// Queues a job with this thread if it works in the pool, and in the injector if not.
#[inline(never)]
pub(super) fn push(registry: &Registry, latch: Option<&Arc<Latch>>, order: Order, job: Job) {
    Context::with_current(|cx| {
        let Some(cx) = cx.filter(|cx| cx.works_in(registry)) else {
            let backlog = inject(registry, latch, job);
            // The worker that would shorten the queue may be waiting for this core.
            if backlog >= BACKLOG && backlog.is_power_of_two() {
                yield_now();
            }
            return;
        };
        let (job, urgency) = match latch {
            // Thieves must tell whether a caller's detached job is older than the outside jobs.
            None if cx.is_caller() => {
                let job = job.arrived_at(registry.injector.next_arrival(None));
                (registry.stamped(job), Urgency::Unattended)
            }
            None => (registry.stamped(job), Urgency::Unattended),
            Some(_) => (job, Urgency::Now),
        };
        // Only if the queue is new: an earlier push has already called for a thread.
        if cx.push(latch, order, job) {
            registry.idle.notify(urgency, latch.map(|it| &**it), cx.remote.place());
        }
    });
}

/// Returns how many jobs are before this one in its queue.
fn inject(registry: &Registry, latch: Option<&Arc<Latch>>, job: Job) -> usize {
    let backlog = registry.injector.push(latch, registry.stamped(job));
    let place = registry.settings.layout.locate(None);
    registry.idle.notify(Urgency::Unattended, latch.map(|it| &**it), place);
    backlog
}

/// Pins a job to each worker. The job of a worker that has no thread is handed back.
pub(super) fn send_to_all(
    registry: &Registry,
    latch: Option<&Arc<Latch>>,
    job_for: impl Fn(usize) -> Job,
) -> Vec<Job> {
    let (mut undelivered, staffed) = (Vec::new(), registry.idle.staff(0..registry.num_threads()));
    let in_order = registry.broadcasting.lock();
    for (index, has_thread) in staffed.iter().enumerate() {
        let (job, worker) = (job_for(index), &registry.workers[index]);
        match worker.lock().pinned().filter(|_| *has_thread) {
            Some(pinned) => _ = pinned.push_arrival(latch, job),
            None => undelivered.push(job),
        }
    }
    drop(in_order);
    // For the workers that are asleep in a wait.
    registry.workers.iter().for_each(|worker| worker.parker.unpark());
    registry.idle.notify_addressed();
    undelivered
}

/// Makes a job that keeps the pool alive and reports its own panic.
fn detach(registry: &Arc<Registry>, label: Label, f: impl FnOnce() + Send + 'static) -> Job {
    let guard = TerminateGuard::shared(registry);
    Job::new(label, move || report_panic(&guard.registry().settings.panic_handler, f))
}

fn run_in_place(job: Job) {
    with_context(|cx| cx.call(|| uncancellable(|| job.run())));
}

#[inline]
fn would_queue(registry: &Registry) -> bool {
    !is_sequential() && registry.idle.has_a_worker()
}

/// Queues a job that nothing waits for: in the given order or the pool's own, and with a label by
/// which `run_labelled` finds it again. With no thread to run it, or inside `sequential`, it runs
/// here and now.
pub fn spawn(
    registry: &Arc<Registry>,
    order: Option<Order>,
    label: Label,
    f: impl FnOnce() + Send + 'static,
) {
    let usual = if registry.settings.fifo { Order::OldestFirst } else { Order::NewestFirst };
    let (order, job) = (order.unwrap_or(usual), detach(registry, label, f));
    if would_queue(registry) { push(registry, None, order, job) } else { run_in_place(job) }
}

/// Queues a job behind everything else, and never runs it in place if it can help it.
pub fn spawn_last(registry: &Arc<Registry>, f: impl FnOnce() + Send + 'static) {
    let job = detach(registry, Label::NONE, f);
    if registry.idle.has_a_worker() { _ = inject(registry, None, job) } else { run_in_place(job) }
}

/// Runs `f` on every worker, with its index, and does not wait.
pub fn spawn_broadcast(registry: &Arc<Registry>, f: impl Fn(usize) + Send + Sync + 'static) {
    let f = Arc::new(f);
    let job_for = |index| {
        let f = Arc::clone(&f);
        detach(registry, Label::NONE, move || f(index))
    };
    send_to_all(registry, None, job_for).into_iter().for_each(run_in_place);
}

/// Queues a detached job for the workers of a node, which must have some.
pub fn spawn_on_node(registry: &Arc<Registry>, node: usize, f: impl FnOnce() + Send + 'static) {
    if registry.staffed_nodes().len() == 1 || !would_queue(registry) {
        return spawn(registry, Some(Order::OldestFirst), Label::NONE, f);
    }
    let job = detach(registry, Label::NONE, move || {
        // A thread of the program's own is not ours to move.
        let go =
            |cx: &Context| cx.registry.settings.layout.move_to(node, None, cx.presence.locate());
        Context::with_inside(|cx| (!cx.is_caller() && !cx.adopted).then(|| go(cx)));
        f();
    });
    registry.node_injector(node).push(None, registry.stamped(job));
    registry.idle.notify_addressed();
}

/// Runs a labelled job now, if it is among the first or last that this thread has queued, and then
/// `rest`. Were its work done behind its back, a recursion of submit and join would pile jobs up.
pub fn run_labelled(cx: &Context, label: Label, rest: impl FnOnce()) {
    let job = cx.lock().queues().pop_labelled(label);
    let run = || uncancellable(|| _ = (job.map(Job::run), rest()));
    // In a segment, so that it does not pass for an adopted thread's own code.
    if cx.adopted { cx.in_segment(cx.ancestry(), cx.is_sequential(), run) } else { run() }
}
