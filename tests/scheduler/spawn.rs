//! Detached jobs, and where their panics go.

use crate::harness::*;
use crate::support::child::{Child, transcript};
use crate::support::panics::{throw, thrown_by};
use crate::support::watchdog::watchdog;
use nearfork::ThreadPoolBuilder;
use std::thread;

#[test]
fn each_detached_job_runs_once_after_its_spawner_has_gone() {
    on_each_global_pool(|workers| {
        let ran = Log::new();
        let spawn_many = |first: usize| {
            for job in (first..first + 2000).step_by(2) {
                nearfork::spawn(ran.pusher(job));
                nearfork::spawn_fifo(ran.pusher(job + 1));
            }
        };
        thread::scope(|callers| {
            callers.spawn(|| spawn_many(0));
            callers.spawn(|| nearfork::join(|| spawn_many(2000), || ()));
        });
        pool_of(workers).install(|| spawn_many(4000));
        assert_eq!(ran.wait_for(6000).sorted(), indices_below(6000));
    });
}

#[test]
fn spawn_returns_without_running_the_job() {
    everywhere(|_| {
        let (returned, spawner_was_blocked) = std::sync::mpsc::channel();
        nearfork::spawn(move || spawner_was_blocked.recv().unwrap());
        assert_eq!(returned.send(()), Ok(()));
    });
}

fn order_on_one_worker(spawn: fn(&Log<usize>, usize)) -> Vec<usize> {
    watchdog(move || {
        let log = Log::new();
        pool_of(1).install(|| (0..5).for_each(|job| spawn(&log, job)));
        log.wait_for(5).events()
    })
}

#[test]
fn a_worker_runs_its_newest_detached_job_first() {
    let order = order_on_one_worker(|log, job| nearfork::spawn(log.pusher(job)));
    assert_eq!(order, [4, 3, 2, 1, 0]);
}

#[test]
fn a_worker_runs_its_oldest_fifo_job_first() {
    let order = order_on_one_worker(|log, job| nearfork::spawn_fifo(log.pusher(job)));
    assert_eq!(order, [0, 1, 2, 3, 4]);
}

#[test]
fn jobs_from_outside_start_in_the_order_they_came() {
    watchdog(|| {
        let (pool, log) = (pool_of(1), Log::new());
        for job in (0..200).step_by(2) {
            pool.spawn(log.pusher(job));
            pool.spawn_fifo(log.pusher(job + 1));
        }
        assert_eq!(log.wait_for(200).events(), indices_below(200));
    });
}

#[test]
fn the_panic_handler_gets_the_panics_that_nobody_waits_for() {
    for workers in WORKER_COUNTS {
        watchdog(move || {
            let handled = Log::<&str>::new();
            let log = handled.clone();
            let pool = ThreadPoolBuilder::new()
                .panic_handler(move |payload| log.push(*payload.downcast().unwrap()))
                .num_threads(workers)
                .build()
                .unwrap();
            thrown_by::<&str, ()>(|| pool.install(|| throw("waited")));
            pool.spawn(|| throw("a spawn"));
            pool.spawn_fifo(|| throw("a spawn_fifo"));
            pool.spawn_broadcast(|_| throw("broadcast"));
            let mut expected = vec!["a spawn", "a spawn_fifo"];
            expected.resize(2 + workers, "broadcast");
            assert_eq!(handled.wait_for(2 + workers).sorted(), expected);
            pool.install(assert_loops_work);
        });
    }
}

/// Asserts that the process dies after a detached job of the pool panics.
fn assert_a_detached_panic_aborts(builder: fn() -> ThreadPoolBuilder) {
    let child = Child::running(move || {
        let pool = builder().num_threads(1).build().unwrap();
        pool.spawn_fifo(|| panic!("nobody waits for this"));
        pool.install(|| ());
    });
    let output = child.output();
    let transcript = transcript(&output);
    assert!(transcript.contains("nobody waits for this"), "{transcript}");
    assert!(!output.status.success(), "{transcript}");
    #[cfg(unix)]
    assert!(transcript.contains("SIGABRT"), "{transcript}");
}

#[test]
fn a_detached_panic_without_a_handler_aborts() {
    assert_a_detached_panic_aborts(ThreadPoolBuilder::new);
}

#[test]
fn a_panic_in_the_panic_handler_aborts() {
    assert_a_detached_panic_aborts(|| ThreadPoolBuilder::new().panic_handler(|_| throw("again")));
}
