//! The search of a thread that is between jobs, which workers and spares share.

use super::search::{Look, Nothing, Reach, Work};
use super::{Context, backoff::Backoff, run::run};
use crate::scheduler::job::Taken;
use crate::scheduler::shared::Status;
use crate::scheduler::sys::{Moment, clock, yield_now};
use crate::scheduler::tuning::{BROADCAST_PAUSE, time_to_deal};

/// Searches until it is time to sleep, or has run a job. The thread counts as searching before and
/// after.
pub fn seek_and_run(cx: &Context, backoff: &mut Backoff) -> Result<(), Nothing> {
    let (registry, presence, mut seen) = (&cx.registry, &cx.presence, Nothing { retry: false });
    let interrupt = || {
        registry.injector.is_occupied()
            || cx.remote.status().intersects(Status::JOBS | Status::PINNED)
            || presence.is_claimed()
            || cx.remote.worker().is_some_and(|index| registry.lineup.is_invited(index))
    };
    while !presence.is_in_the_way() {
        let look = if presence.slot().is_some() { backoff.look() } else { Look::InOrder };
        let retry = match cx.searcher.find_job(Reach::Anything, look) {
            Err(Nothing { retry }) => retry,
            Ok(work) => {
                let is_pinned = matches!(work, Work::Job(Taken { is_pinned: true, .. }));
                let is_dealt = matches!(&work, Work::Arm(arm) if arm.team.size > 0);
                // The waiter goes on once this thread is searching, so its next fork wakes nobody.
                drop(presence.work(|| cx.call(|| run(cx, work, true))));
                cx.searcher.set_idle(true);
                backoff.resume(true);
                if is_pinned {
                    await_broadcast(cx, interrupt);
                } else if is_dealt {
                    // The other shares are about to end, and the next loop may follow.
                    clock::spin_for(time_to_deal(registry.cores), interrupt);
                }
                presence.step();
                return if presence.should_admit_after_a_job() { Err(seen) } else { Ok(()) };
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

/// Stays awake for the next broadcast, however many others do, until there is anything else to do.
fn await_broadcast(cx: &Context, interrupt: impl Fn() -> bool) {
    let (start, pause) = (Moment::now(), BROADCAST_PAUSE * cx.registry.num_threads() as u64);
    while !(start.has_aged(pause) || interrupt() || cx.searcher.sees_other_work()) {
        yield_now();
    }
}
