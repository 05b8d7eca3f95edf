//! A `Task`'s ways to its result, on both kinds of pool.

use crate::allocator::live_blocks;
use crate::harness::*;
use crate::support::child::Child;
use crate::support::drops::Drops;
use crate::support::panics::{throw, thrown_by};
use crate::support::watchdog::{wait_until, watchdog};
use crate::tools::*;
use nearfork::{CancelToken, Task, ThreadPoolBuilder, submit};
use std::time::Duration;

fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap()
}

/// Every way to take a result.
const TAKERS: [fn(Task<u32>) -> u32; 5] = [
    Task::join,
    |task| task.join_timeout(Duration::from_secs(3600)).unwrap(),
    |task| task.join_timeout(Duration::MAX).unwrap(),
    |task| {
        wait_until(|| task.is_finished());
        task.try_join().unwrap()
    },
    |task| runtime().block_on(task),
];

#[test]
fn every_taker_gets_the_result_or_the_panic() {
    on_both_kinds(|pool| {
        for take in TAKERS {
            for delay in [|| (), linger] {
                assert_eq!(take(pool.executor.submit(move || (delay(), 7).1)), 7);
                let failing = pool.executor.submit(move || {
                    delay();
                    throw(8u32)
                });
                assert_eq!(thrown_by::<u32, _>(|| take(failing)), 8);
            }
        }
        assert!(pool.handled.events().is_empty());
    });
}

#[test]
fn an_unfinished_task_is_handed_back() {
    on_both_kinds(|pool| {
        let occupation = occupy(&pool.executor, pool.threads);
        let task = pool.executor.submit(|| 7);
        assert!(!task.is_finished());
        let task = task.try_join().unwrap_err();
        let task = task.join_timeout(Duration::ZERO).unwrap_err();
        let task = task.join_timeout(Duration::from_millis(2)).unwrap_err();
        drop(occupation);
        assert_eq!(task.join(), 7);
    });
}

#[test]
fn a_task_can_be_cancelled_until_it_starts() {
    on_both_kinds(|pool| {
        let (drops, ran) = (Drops::default(), Log::new());
        let occupation = occupy(&pool.executor, pool.threads);
        let (capture, record) = (drops.track(()), ran.pusher("cancelled"));
        pool.executor.submit(move || (record(), capture)).cancel().unwrap();
        drops.assert_balanced();
        drop(occupation);

        let arrived = Counter::default();
        let running = pool.executor.submit(meeting(&arrived, 2));
        arrived.wait_for(1);
        let running = running.cancel().unwrap_err();
        arrived.add(1);
        wait_until(|| running.is_finished());
        running.cancel().unwrap_err().join();
        assert!(ran.events().is_empty());
    });
}

#[test]
fn a_task_that_races_its_cancellation_runs_just_if_that_fails() {
    on_both_kinds(|pool| {
        let (ran, mut too_late) = (Log::new(), Vec::new());
        for job in 0..300 {
            let task = pool.executor.submit(ran.pusher(job));
            (0..job % 4).for_each(|_| std::thread::yield_now());
            too_late.extend(task.cancel().err().map(|task| (task.join(), job).1));
        }
        assert_eq!(ran.sorted(), too_late);
    });
}

#[test]
fn a_dropped_task_runs_on_and_its_result_is_dropped() {
    on_both_kinds(|pool| {
        let (drops, ran) = (Drops::default(), Log::new());
        let occupation = occupy(&pool.executor, pool.threads);
        let (result, record) = (drops.track(()), ran.pusher(()));
        drop(pool.executor.submit(move || (record(), result)));
        drop(occupation);
        ran.wait_for(1);
        wait_until(|| drops.balanced());
    });
}

#[test]
fn a_panic_that_nobody_takes_goes_to_the_handler() {
    on_both_kinds(|pool| {
        let occupation = occupy(&pool.executor, pool.threads);
        drop(pool.executor.submit(|| throw(1u32)));
        let dropped_late: Task<()> = pool.executor.submit(|| throw(2u32));
        pool.executor.execute(Box::new(|| throw(3u32)));
        drop(occupation);
        assert_eq!(pool.handled.wait_for(2).sorted(), [1, 3]);
        wait_until(|| dropped_late.is_finished());
        drop(dropped_late);
        assert_eq!(pool.handled.wait_for(3).sorted(), [1, 2, 3]);
    });
}

#[test]
fn without_a_handler_such_a_panic_is_dropped() {
    on_each_pool(|pool| {
        let drops = Drops::default();
        let payload = drops.track(());
        drop(pool.submit(|| throw(payload)));
        wait_until(|| drops.balanced());
        assert_eq!(pool.submit(|| 7).join(), 7);
    });
}

#[test]
fn a_current_thread_tokio_runtime_keeps_its_timers_while_it_awaits() {
    on_both_kinds(|pool| {
        let ticks = Counter::default();
        let seen = ticks.clone();
        let task = pool.executor.submit(move || (seen.wait_for(3), 7).1);
        let answer = runtime().block_on(async {
            tokio::spawn(async move {
                loop {
                    tokio::time::sleep(Duration::from_millis(1)).await;
                    ticks.add(1);
                }
            });
            task.await
        });
        assert_eq!(answer, 7);
    });
}

fn nest(levels: u32) -> u32 {
    if levels == 0 { 0 } else { submit(move || nest(levels - 1)).join() + 1 }
}

fn fib(n: u32) -> u32 {
    if n < 2 {
        return n;
    }
    let (first, second) = (submit(move || fib(n - 1)), submit(move || fib(n - 2)));
    first.join() + second.join()
}

#[test]
fn a_hundred_levels_of_submit_and_join_end() {
    everywhere(|_| {
        assert_eq!(nest(100), 100);
        assert_eq!(nearfork::join(|| nest(100), || fib(12)), (100, 144));
    });
}

#[test]
fn nested_joins_need_no_spare_thread() {
    on_each_pool_with(
        |builder| builder.max_extra_threads(0),
        |pool| assert_eq!(pool.submit(|| (nest(100), fib(12))).join(), (100, 144)),
    );
}

#[test]
fn a_worker_runs_an_unstarted_task_of_its_pool_and_other_joiners_wait() {
    watchdog(|| {
        let (pool, other) = (pool_of(1), pool_of(1));
        let worker = pool.install(this_thread);
        assert_eq!(pool.install(|| submit(this_thread).join()), worker);
        assert_eq!(pool.submit(this_thread).join(), worker);
        assert_eq!(other.install(|| pool.submit(this_thread).join()), worker);
        let from_outside = || std::thread::scope(|s| s.spawn(|| pool.submit(this_thread)).join());
        assert_eq!(pool.install(|| from_outside().unwrap().join()), worker);
    });
}

#[test]
fn a_job_that_waits_for_a_task_counts_as_blocked() {
    for take in [TAKERS[0], TAKERS[1]] {
        watchdog(move || {
            let (pool, other, arrived) = (pool_of(1), pool_of(1), Counter::default());
            let meet = meeting(&arrived, 2);
            let task = other.submit(move || (meet(), 7).1);
            assert_eq!(pool.join(|| take(task), || arrived.add(1)).0, 7);
        });
    }
}

#[test]
fn a_task_that_its_joiner_runs_is_not_cancelled_with_the_joiner() {
    on_one_worker(|| {
        let (token, mut seen) = (CancelToken::new(), None);
        _ = token.run(|| {
            token.cancel();
            seen = Some(submit(nearfork::is_cancelled).join());
        });
        assert_eq!(seen, Some(false));
    });
}

#[test]
fn a_million_submits_and_joins_on_one_thread_keep_no_memory() {
    let child = Child::running(|| {
        let assert_flat = |name, rounds, round: fn()| {
            ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
                // It stays at the front of the queue throughout.
                nearfork::spawn(|| ());
                round();
                let before = live_blocks();
                (0..rounds).for_each(|_| round());
                assert!(live_blocks() < before + 100, "{name}: {before} to {}", live_blocks());
            });
        };
        assert_flat("one at a time", 1_000_000, || submit(|| ()).join());
        assert_flat("two, the older first", 10, || assert_eq!(fib(12), 144));
        assert_flat("many, oldest first", 10, || {
            Vec::from_iter((0..500).map(|_| submit(|| ()))).into_iter().for_each(Task::join);
        });
        assert_flat("cancelled", 1000, || submit(|| ()).cancel().unwrap());
    });
    child.succeeds();
}
