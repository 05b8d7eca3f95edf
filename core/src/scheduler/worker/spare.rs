//! The duties of extra threads: standing in for blocked workers, rescuing stranded jobs, and
//! starting overdue ones.

use super::search::{Nothing, Reach, Work};
use super::{Context, backoff::Backoff, run::run, seek::seek_and_run};
use crate::scheduler::idle::Duty;
use crate::scheduler::job::{Queue, Queues, Taken};
use crate::scheduler::shared::{ExternalsCopy, Shared, Status};
use crate::scheduler::sys::clock;
use crate::scheduler::tuning::LINGER;

/// Does a duty, stands in while that is needed, and returns the next duty, if one comes.
pub fn serve(cx: &Context, duty: Duty) -> Option<Duty> {
    if duty != Duty::StandIn {
        let work = if duty == Duty::Sentry { stand_guard(cx) } else { find_stranded(cx) };
        drop(work.map(|work| cx.call(|| run(cx, work, true))));
        cx.presence.start_searching();
    }
    let mut backoff = Backoff::new();
    while !cx.presence.is_surplus() && !cx.registry.is_ending() {
        match seek_and_run(cx, &mut backoff) {
            Ok(()) => {}
            // Woken for every fork instead, it would never rest.
            Err(Nothing { retry: true }) => {
                cx.presence.nap(backoff.next_timeout());
                backoff.resume(false);
            }
            Err(_) => break,
        }
    }
    cx.presence.await_duty()
}

fn find_stranded(cx: &Context) -> Option<Work> {
    let find = |reach| cx.searcher.find_job(reach, false).ok();
    let overdue = || take_overdue(&cx.registry, u64::MAX).ok().map(Work::Job);
    find(Reach::Unattended).or_else(overdue).or_else(|| find(Reach::Anything))
}

/// Sleeps until a queued job is overdue, and takes it; or until none is left.
fn stand_guard(cx: &Context) -> Option<Work> {
    let max_wait = cx.registry.settings.max_wait.unwrap_or_default();
    let max_wait = u64::try_from(max_wait.as_nanos()).unwrap_or(u64::MAX);
    let taken = loop {
        let now = clock::exact_nanos();
        let earliest = match take_overdue(&cx.registry, now.saturating_sub(max_wait)) {
            Err(Some(earliest)) => earliest,
            outcome => break outcome.ok(),
        };
        let due_in = earliest.saturating_add(max_wait).saturating_sub(now);
        cx.remote.parker.reset();
        cx.remote.parker.park(Some(due_in.min(LINGER)));
    };
    cx.presence.leave_post();
    taken.map(Work::Job)
}

/// Takes a detached or outside job that arrived by `cutoff`. Failing that, returns the earliest
/// arrival.
fn take_overdue(shared: &Shared, cutoff: u64) -> Result<Taken, Option<u64>> {
    let mut earliest: Option<u64> = None;
    let mut take = |queues: &mut Queues, injected: bool| {
        let is_minded = |(_, queue): &(_, &Queue)| injected || queue.latch().is_none();
        let minded = queues.iter().enumerate().filter(is_minded);
        let (arrival, index) = minded.map(|(index, queue)| (queue.arrival(), index)).min()?;
        earliest = Some(earliest.map_or(arrival, |earliest| earliest.min(arrival)));
        (arrival <= cutoff).then(|| queues.steal(index, false))?
    };
    let of_nodes = shared.occupied_nodes().map(|(_, injector)| injector);
    let mut injectors = std::iter::once(&*shared.injector).chain(of_nodes);
    let taken = injectors.find_map(|it| it.with(|queues| take(queues, true))).or_else(|| {
        let copy = &mut ExternalsCopy::default();
        let threads = shared.workers.iter().chain(shared.externals.read(copy));
        let mut spawners = threads.filter(|it| it.status().contains(Status::DETACHED));
        spawners.find_map(|spawner| take(spawner.lock().queues(), false))
    });
    taken.ok_or(earliest)
}
