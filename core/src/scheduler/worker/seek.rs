//! The search of a thread that is between jobs, which workers and spares share.

use super::search::{Nothing, Reach, Work};
use super::{Context, backoff::Backoff, backoff::give_way, run::run};
use crate::scheduler::job::Taken;
use crate::scheduler::shared::Status;
use crate::scheduler::sys::clock;
use crate::scheduler::tuning::BROADCAST_YIELDS;

/// Searches until it is time to sleep, or has run a job. The thread counts as searching before and
/// after.
pub fn seek_and_run(cx: &Context, backoff: &mut Backoff) -> Result<(), Nothing> {
    let (registry, presence, mut seen) = (&cx.registry, &cx.presence, Nothing { retry: false });
    let interrupt = || {
        registry.injector.is_occupied()
            || cx.remote.status().intersects(Status::JOBS | Status::PINNED)
            || presence.is_claimed()
    };
    while !presence.is_in_the_way() {
        let retry = match cx.searcher.find_job(Reach::Anything, true) {
            Err(Nothing { retry }) => retry,
            Ok(work) => {
                let is_pinned = matches!(work, Work::Job(Taken { is_pinned: true, .. }));
                // The waiter goes on once this thread is searching, so its next fork wakes nobody.
                drop(presence.work(|| cx.call(|| run(cx, work, true))));
                cx.searcher.set_idle(true);
                *backoff = Backoff::new();
                let yields = if is_pinned && clock::RUNS { BROADCAST_YIELDS } else { 0 };
                _ = (0..yields).all(|_| !interrupt() && give_way());
                presence.step();
                return if presence.should_admit(true) { Err(seen) } else { Ok(()) };
            }
        };
        seen = Nothing { retry: retry || seen.retry };
        let must_stop = registry.idle.has_too_many_searchers() || registry.is_ending();
        if must_stop || presence.should_admit(retry) || !backoff.pause(retry, interrupt) {
            break;
        }
    }
    Err(seen)
}
