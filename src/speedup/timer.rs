//! Timing one run, and reading the counters before and after it.

use super::{capacity, rounds::Sample};
use crate::ThreadPool;
use nearfork_core::__internal::CpuTime;
use std::thread;
use std::time::{Duration, Instant};

/// The rest before each run, in which the last one's workers stop spinning.
pub(super) const PAUSE: Duration = Duration::from_millis(2);

pub(super) fn time(pool: Option<&ThreadPool>, code: &mut dyn FnMut()) -> Sample {
    let stats = || pool.map(ThreadPool::stats).unwrap_or_default();
    // Asking wakes the worker, so it comes before the pause.
    let workers_cpu = || match pool {
        Some(pool) if pool.current_num_threads() > 1 => None,
        Some(pool) => pool.install(CpuTime::now).map(|cpu| cpu.thread),
        None => Some(Duration::ZERO),
    };
    let workers_before = workers_cpu();
    thread::sleep(PAUSE);
    let (cpu_before, before, start) = (CpuTime::now(), stats(), Instant::now());
    code();
    let (elapsed, after, cpu_after) = (start.elapsed(), stats(), CpuTime::now());
    let cpu = |of: fn(CpuTime) -> Duration| Some(of(cpu_after?).saturating_sub(of(cpu_before?)));
    let own_and_others = || {
        let own = cpu(|it| it.thread)? + workers_cpu()?.saturating_sub(workers_before?);
        Some([own, cpu(|it| it.process)?.saturating_sub(own)].map(|cpu| cpu.as_secs_f64()))
    };
    let [own_cpu_seconds, other_threads_seconds] = own_and_others().unwrap_or_default();
    Sample {
        // Times are divided by, and a coarse clock can give zero.
        seconds: elapsed.max(Duration::from_nanos(1)).as_secs_f64(),
        idle_seconds: after.idle.saturating_sub(before.idle).as_secs_f64(),
        steals: after.steals - before.steals,
        own_cpu_seconds,
        other_threads_seconds,
        children_seconds: cpu(|it| it.children).as_ref().map(Duration::as_secs_f64),
    }
}

pub(super) fn control(pool: &ThreadPool) -> Sample {
    thread::sleep(PAUSE);
    Sample { seconds: capacity::seconds_per_step(pool), ..Sample::default() }
}
