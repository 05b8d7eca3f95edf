//! Running what a search found.

use super::Context;
use super::search::{Look, Reach, Work};
use crate::scheduler::idle::Urgency;
use crate::scheduler::job::{Heritage, Job, Latch, LatchGuard, Taken};
use crate::scheduler::profile;
use crate::scheduler::shared::Status;
use crate::scheduler::sys::Arc;
use crate::scheduler::tuning::DETACHED_RUN;

/// Runs the work and, with `drain`, this thread's other jobs of the same scope. The waiter goes on
/// when the returned guard is dropped.
pub(super) fn run(cx: &Context, work: Work, drain: bool) -> Option<LatchGuard> {
    // A measured fork unlinks without the lock, which is sound only where no thief can look.
    let _unmeasured = profile::set_aside(None);
    cx.searcher.note_job();
    let _job = cx.registry.counters_of(&cx.remote).tape.job();
    match work {
        Work::Arm(arm) => {
            if arm.forced {
                cx.registry.counters_of(&cx.remote).forced_steals.bump();
            }
            cx.begin_a_share(arm.team);
            cx.remote.worker().inspect(|&index| arm.latch().set_runner(index));
            go_home_for(cx, Heritage::of(Some(arm.latch())));
            Some(cx.in_segment(Some(Arc::clone(arm.latch())), false, || arm.run()))
        }
        Work::Job(Taken { job, mut guard, batch, is_pinned }) => {
            cx.report_skipped_jobs();
            let ancestry = guard.as_ref().map(|guard| Arc::clone(guard.latch()));
            go_home_for(cx, Heritage::of(ancestry.as_deref()));
            cx.in_segment(ancestry, false, || {
                if let Some(batch) = batch {
                    cx.add_batch(*batch);
                    cx.notify(Urgency::Now);
                }
                if is_pinned {
                    return cx.presence.in_own_slot(|waits_afterwards| {
                        job.run();
                        // The holder of the slot that it goes back to may need the waiter to go on.
                        guard.take_if(|_| waits_afterwards);
                    });
                }
                job.run();
                match guard.as_ref().map(LatchGuard::latch) {
                    _ if !drain => {}
                    None => run_detached(cx),
                    scope => run_more_of(cx, scope),
                }
            });
            guard
        }
    }
}

/// Runs more jobs of a scope whose guard this thread holds: its own, and then the injector's.
fn run_more_of(cx: &Context, scope: Option<&Arc<Latch>>) {
    let next = |so_far| cx.pop_of(scope, so_far).or_else(|| next_outside(cx, scope));
    (0..).map_while(next).for_each(Job::run);
}

/// Runs more detached jobs, its own or the injector's, while nothing else is calling for the thread.
fn run_detached(cx: &Context) {
    let next = |so_far| match cx.registry.injector.is_occupied() {
        true => next_outside(cx, None),
        false => (!cx.presence.is_claimed()).then(|| cx.pop_of(None, so_far))?,
    };
    (0..DETACHED_RUN).map_while(next).for_each(Job::run);
    cx.publish_all();
}

/// The oldest outside job, if it is of that scope and a search would find nothing before it.
fn next_outside(cx: &Context, scope: Option<&Arc<Latch>>) -> Option<Job> {
    let is_next = cx.registry.injector.is_occupied()
        && !cx.remote.status().intersects(Status::JOBS | Status::PINNED)
        && cx.presence.slot().is_some()
        && !(cx.presence.step() || cx.presence.is_claimed() || cx.searcher.sees_other_work());
    is_next.then(|| cx.registry.injector.with(|queues| queues.pop_oldest_of(scope)))?
}

/// Moves a worker that has drifted off its node back, for the work of a `with_affinity` loop.
pub fn go_home_for(cx: &Context, work: &Heritage) {
    if let Some(index) = work.affine.and(cx.remote.worker()).filter(|_| !cx.adopted) {
        // Its own CPU is the one that no other worker wants.
        let home = cx.registry.settings.layout.home(index);
        cx.registry.settings.layout.move_to(home.node, Some(home.cpu), cx.presence.locate());
    }
}

/// Runs one pending job of any ancestry: this thread's newest or, with `anywhere`, the pool's.
/// Returns whether there was one.
pub fn run_one(cx: &Context, anywhere: bool) -> bool {
    cx.publish_all();
    let find = || {
        let pinned = || cx.searcher.take_own(Reach::Anything, false);
        // What a departing thread leaves goes to the injector.
        let left =
            || cx.registry.is_ending().then(|| cx.searcher.take_injected(Reach::Anything))?;
        let elsewhere =
            || anywhere.then(|| cx.searcher.find_job(Reach::Anything, Look::Once).ok())?;
        let queued = || pinned().or_else(left).map(Work::Job);
        cx.searcher.take_newest().or_else(queued).or_else(elsewhere)
    };
    let work = find();
    if work.is_some() {
        _ = cx.presence.step()
    } else {
        cx.presence.yield_slot()
    }
    work.map(|work| run(cx, work, false)).is_some()
}

/// Whether this thread has pending arms or queued jobs.
pub fn has_pending(cx: &Context) -> bool {
    cx.publish_all();
    cx.remote.status().intersects(Status::ARMS | Status::JOBS)
}
