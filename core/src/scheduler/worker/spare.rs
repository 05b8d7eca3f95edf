//! The duties of extra threads: standing in for workers that wait or block, and starting overdue
//! or skipped jobs.

use super::search::{Nothing, Work};
use super::{Context, backoff::Backoff, run::run, seek::seek_and_run};
use crate::scheduler::idle::Duty;
use crate::scheduler::job::{Queue, Queues, Taken};
use crate::scheduler::shared::{ExternalsCopy, Shared, Status};
use crate::scheduler::sys::clock;
use crate::scheduler::tuning::LINGER;

/// Does a duty, and returns the next, if one comes.
pub fn serve(cx: &Context, duty: Duty) -> Option<Duty> {
    match duty {
        Duty::StandIn(slot) => stand_in(cx, slot),
        Duty::Cover | Duty::WayOut => _ = seek_and_run(cx, &mut Backoff::of(cx)),
        Duty::Lookout => {
            look_out(cx);
            cx.presence.start_searching();
        }
        Duty::Sentry => {
            stand_guard(cx).into_iter().for_each(|work| run_without_a_slot(cx, work));
            cx.presence.start_searching();
        }
    }
    cx.presence.await_duty(duty)
}

fn stand_in(cx: &Context, slot: usize) {
    let mut backoff = Backoff::of(cx);
    cx.presence.take_promised(slot);
    while cx.presence.slot() == Some(slot) && !cx.registry.is_ending() {
        match seek_and_run(cx, &mut backoff) {
            Ok(()) => {}
            // Woken for every fork instead, it would never rest.
            Err(Nothing { retry: true }) if !cx.presence.is_claimed() => {
                cx.presence.nap(backoff.next_timeout());
                backoff.resume(false);
            }
            Err(_) => break,
        }
    }
}

/// Sleeps while there are skipped jobs, which their threads could not run since they may hold their
/// locks. If the pool stalls it runs them, for as long as there are any.
fn look_out(cx: &Context) {
    let skipper = || {
        let (pool, copy) = (&cx.registry, &mut ExternalsCopy::default());
        let mut threads = pool.workers.iter().chain(pool.externals.read(copy));
        threads.find(|it| it.status().contains(Status::SKIPPED)).cloned()
    };
    let stalled = cx.presence.await_a_stall(|| skipper().is_some());
    cx.presence.leave_post(Duty::Lookout);
    let next = || stalled.then(skipper)??.lock().queues().take_skipped();
    std::iter::from_fn(next).for_each(|taken| run_without_a_slot(cx, Work::Job(taken)));
}

fn run_without_a_slot(cx: &Context, work: Work) {
    drop(cx.call(|| run(cx, work, true)));
    cx.presence.forget_index();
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
        cx.presence.stand_guard(due_in.min(LINGER));
    };
    cx.presence.leave_post(Duty::Sentry);
    taken.map(Work::Job)
}

/// Takes a detached or outside job that arrived by `cutoff`. Failing that, returns the earliest
/// arrival.
fn take_overdue(shared: &Shared, cutoff: u64) -> Result<Taken, Option<u64>> {
    let mut earliest: Option<u64> = None;
    let mut take = |queues: &mut Queues, injected: bool| {
        let is_minded = |(_, queue): &(_, &Queue)| injected || queue.latch().is_none();
        // An injector is in the order of arrival.
        let reach = if injected { 1 } else { usize::MAX };
        let minded = queues.iter().enumerate().take(reach).filter(is_minded);
        let (arrival, index) = minded.map(|(index, queue)| (queue.arrival(), index)).min()?;
        earliest = Some(earliest.map_or(arrival, |earliest| earliest.min(arrival)));
        (arrival <= cutoff).then(|| queues.steal(index, 0))?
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
