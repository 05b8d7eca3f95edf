//! Running what a search found.

use super::Context;
use super::search::{Reach, Work};
use crate::scheduler::deque::Thief;
use crate::scheduler::idle::Urgency;
use crate::scheduler::job::{Heritage, LatchGuard, Taken};
use crate::scheduler::profile;
use crate::scheduler::shared::Status;
use crate::scheduler::sys::Arc;

/// Runs the work and, with `drain`, this thread's other jobs of the same scope. The waiter goes on
/// when the returned guard is dropped.
pub(super) fn run(cx: &Context, work: Work, drain: bool) -> Option<LatchGuard> {
    // A measured fork unlinks without the lock, which is sound only where no thief can look.
    let _unmeasured = profile::set_aside(None);
    cx.searcher.note_job();
    match work {
        Work::Arm(arm) => {
            if arm.forced {
                cx.registry.counters_of(&cx.remote).forced_steals.bump();
            }
            go_home_for(cx, Heritage::of(Some(arm.latch())));
            Some(cx.in_segment(Some(Arc::clone(arm.latch())), false, || arm.run()))
        }
        Work::Job(Taken { job, guard, batch, is_pinned }) => {
            let ancestry = guard.as_ref().map(|guard| Arc::clone(guard.latch()));
            go_home_for(cx, Heritage::of(ancestry.as_deref()));
            cx.in_segment(ancestry, false, || {
                if let Some(batch) = batch {
                    cx.lock().queues().add(batch);
                    cx.notify(Urgency::Now);
                }
                job.run();
                let scope = guard.as_ref().filter(|_| drain && !is_pinned);
                let has_jobs = |_: &_| cx.remote.status().contains(Status::JOBS);
                let next = || cx.lock().queues().pop_held(scope?);
                while let Some(job) = scope.filter(has_jobs).and_then(|_| next()) {
                    job.run();
                }
            });
            guard
        }
    }
}

/// Moves a worker that has drifted off its node back, for the work of a `with_affinity` loop.
pub fn go_home_for(cx: &Context, work: &Heritage) {
    if let Some(index) = work.affine.and(cx.remote.worker()).filter(|_| !cx.adopted) {
        // Its own CPU is the one that no other worker wants.
        let home = cx.registry.settings.layout.home(index);
        cx.registry.settings.layout.move_to(home.node, Some(home.cpu), cx.presence.locate());
    }
}

/// Runs one pending job of any ancestry: this thread's own or, with `anywhere`, the pool's.
/// Returns whether there was one.
pub fn run_one(cx: &Context, anywhere: bool) -> bool {
    cx.publish_all();
    let own_arm = || {
        let mut own = cx.lock();
        let mut thief = Thief(own.deque());
        Some(Work::Arm(thief.steal(thief.oldest(|_| true)?.segment, &cx.remote.parker)))
    };
    // What a caller spawns goes to the injector, as does what a departing thread leaves.
    let owns_injector = cx.is_caller() || cx.registry.is_ending();
    let spawned = || owns_injector.then(|| cx.searcher.take_injected(Reach::Anything))?;
    let elsewhere = || anywhere.then(|| cx.searcher.find_job(Reach::Anything, false).ok())?;
    let own = cx.searcher.take_own(Reach::Anything).map(Work::Job).or_else(own_arm);
    let work = own.or_else(|| spawned().map(Work::Job)).or_else(elsewhere);
    work.map(|work| run(cx, work, false)).is_some()
}

/// Whether this thread has pending arms or queued jobs.
pub fn has_pending(cx: &Context) -> bool {
    cx.publish_all();
    cx.remote.status().intersects(Status::ARMS | Status::JOBS)
}
