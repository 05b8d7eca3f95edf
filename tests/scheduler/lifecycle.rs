//! Dropping a pool: its jobs finish, its threads exit, and its memory is freed.

use crate::allocator::assert_nothing_accumulates;
use crate::harness::*;
use crate::support::child::Child;
use crate::support::drops::Drops;
use crate::support::watchdog::{wait_until, watchdog};
use nearfork::{ThreadPool, ThreadPoolBuilder};
use std::sync::mpsc;

/// Gives `scenario` a pool of each size to drop, and then waits for all its threads to exit.
fn dropping_each_pool(rounds: usize, scenario: fn(ThreadPool)) {
    for workers in WORKER_COUNTS.repeat(rounds) {
        watchdog(move || {
            let exits = Log::new();
            let log = exits.clone();
            let builder = ThreadPoolBuilder::new().exit_handler(move |index| log.push(index));
            scenario(builder.num_threads(workers).build().unwrap());
            assert_eq!(exits.wait_for(workers).sorted(), indices_below(workers));
        });
    }
}

#[test]
fn the_threads_of_an_unused_pool_exit() {
    dropping_each_pool(5, drop);
}

#[test]
fn a_dropped_pool_finishes_its_detached_jobs_and_theirs() {
    dropping_each_pool(1, |pool| {
        let (dropped, ran) = (Counter::default(), Log::new());
        for job in 0..20 {
            let (dropped, record) = (dropped.clone(), ran.pusher(job));
            pool.spawn(move || {
                dropped.wait_for(1);
                assert_loops_work();
                nearfork::spawn(record);
            });
        }
        drop(pool);
        dropped.add(1);
        assert_eq!(ran.wait_for(20).sorted(), indices_below(20));
    });
}

#[test]
fn a_dropped_pool_keeps_all_its_workers_while_a_job_runs() {
    dropping_each_pool(1, |pool| {
        let workers = pool.current_num_threads();
        let (announce_drop, dropped) = mpsc::channel();
        let (sender, receiver) = mpsc::channel();
        pool.spawn(move || {
            dropped.recv().unwrap();
            linger();
            stolen_join(|| (), || ());
            sender.send(nearfork::broadcast(|c| c.index())).unwrap();
        });
        drop(pool);
        announce_drop.send(()).unwrap();
        assert_eq!(receiver.recv(), Ok(indices_below(workers)));
    });
}

#[test]
fn a_pool_may_be_dropped_by_its_own_job() {
    dropping_each_pool(5, |pool| {
        let (hand_over, handed) = mpsc::channel::<ThreadPool>();
        let (sender, receiver) = mpsc::channel();
        pool.spawn(move || {
            drop(handed.recv().unwrap());
            sender.send(stolen_join(|| 1, || 2)).unwrap();
        });
        hand_over.send(pool).unwrap();
        assert_eq!(receiver.recv(), Ok((1, 2)));
    });
}

#[test]
fn the_waiting_pool_may_be_dropped_as_a_cross_pool_call_completes() {
    dropping_each_pool(20, |waiting| {
        let serving = pool_of(1);
        assert_eq!(waiting.install(|| serving.install(|| 7)), 7);
        drop(waiting);
    });
}

#[test]
fn the_serving_pool_may_be_dropped_as_a_cross_pool_call_completes() {
    dropping_each_pool(20, |serving| {
        let answer = pool_of(1).install(move || serving.install(|| 7));
        assert_eq!(answer, 7);
    });
}

#[test]
fn a_dropped_pool_drops_its_handlers() {
    watchdog(|| {
        let drops = Drops::default();
        let [start, exit, panic] = [(); 3].map(|_| drops.track(()));
        let pool = ThreadPoolBuilder::new()
            .num_threads(3)
            .start_handler(move |_| _ = std::hint::black_box(&start))
            .exit_handler(move |_| _ = std::hint::black_box(&exit))
            .panic_handler(move |_| _ = std::hint::black_box(&panic))
            .build()
            .unwrap();
        pool.install(assert_loops_work);
        assert!(!drops.balanced());
        drop(pool);
        wait_until(|| drops.balanced());
    });
}

#[test]
fn short_lived_pools_leave_nothing_behind() {
    let child = Child::running(|| {
        assert_nothing_accumulates(300, || {
            let work = |pool: &ThreadPool| pool.scope(|s| s.spawn(|_| halve(0..4, &|_| ())));
            let builder = ThreadPoolBuilder::new().num_threads(2);
            builder.build_scoped(|worker| worker.run(), work).unwrap();
        });
    });
    child.succeeds();
}
