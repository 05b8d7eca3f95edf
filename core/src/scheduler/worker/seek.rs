//! The search of a thread that is between jobs, which workers and spares share.

use super::search::{Nothing, Reach};
use super::{Context, backoff::Backoff, run::run};
use crate::scheduler::shared::Status;

/// Searches until it is time to sleep, or has run a job. The thread counts as searching before and
/// after.
pub fn seek_and_run(cx: &Context, backoff: &mut Backoff) -> Result<(), Nothing> {
    let (registry, mut seen) = (&cx.registry, Nothing { retry: false });
    let interrupt = || registry.injector.is_occupied() || cx.remote.status().contains(Status::JOBS);
    while !cx.presence.slot_is_claimed() {
        let crowded = cx.remote.is_crowded();
        let reach = if crowded { Reach::Unattended } else { Reach::Anything };
        let retry = match cx.searcher.find_job(reach, true) {
            Err(Nothing { retry }) => retry,
            Ok(work) => {
                // The waiter goes on once this thread is searching, so its next fork wakes nobody.
                drop(cx.presence.work(|| cx.call(|| run(cx, work, true))));
                cx.searcher.set_idle(true);
                *backoff = Backoff::new();
                return Ok(());
            }
        };
        seen = Nothing { retry: retry || seen.retry };
        let must_stop = crowded || registry.idle.has_too_many_searchers() || registry.is_ending();
        if must_stop || !backoff.pause(retry, interrupt) {
            break;
        }
    }
    Err(seen)
}
