//! What the system sees: threads that end, pools that fall silent, threads that it refuses.

use crate::harness::*;
use crate::linux::{allow_more_threads, other_threads, rationed_child, settle};
use crate::support::child::Child;
use crate::support::watchdog::wait_until;
use crate::tools::*;
use nearfork::{Pin, QueuePoolBuilder, ThreadPoolBuilder, blocking};
use std::error::Error;
use std::sync::Barrier;
use std::thread;
use std::time::Duration;

fn thread_count() -> usize {
    other_threads().len()
}

#[test]
fn a_thousand_pools_that_are_shut_down_leave_no_thread() {
    let child = Child::running(|| {
        let before = thread_count();
        for (round, workers) in WORKER_COUNTS.into_iter().cycle().take(1000).enumerate() {
            let builder = ThreadPoolBuilder::new().num_threads(workers);
            let pool = builder.max_wait(Duration::from_secs(round as u64 % 3)).build().unwrap();
            let queue = QueuePoolBuilder::cached(2, Duration::from_secs(round as u64 % 2));
            let queue = queue.build().unwrap();
            let tasks = [pool.submit(|| halve(0..2, &|_| blocking(|| ()))), queue.submit(|| ())];
            pool.shutdown();
            queue.shutdown();
            assert!(tasks.iter().all(|task| task.is_finished()));
        }
        // The kernel may list a thread for a moment after it was joined.
        wait_until(|| thread_count() == before);
    });
    child.succeeds();
}

#[test]
fn spares_retire_and_every_pool_falls_silent() {
    let child = Child::running(|| {
        let impatient =
            |wait| ThreadPoolBuilder::new().num_threads(2).max_wait(wait).build().unwrap();
        let pools = [pool_of(1), pool_of(8), impatient(Duration::ZERO), impatient(Duration::MAX)];
        let fixed = QueuePoolBuilder::fixed(3).build().unwrap();
        let cached = QueuePoolBuilder::cached(8, Duration::from_millis(5)).build().unwrap();
        let before = thread_count();
        let work = || {
            for pool in &pools {
                let all_blocked = Barrier::new(16);
                pool.install(|| halve(0..16, &|_| _ = blocking(|| all_blocked.wait())));
                pool.submit(|| ()).join();
            }
            drop((occupy(&fixed, 3), occupy(&cached, 8)));
        };
        work();
        wait_until(|| thread_count() == before);
        let settled = settle();
        thread::sleep(Duration::from_millis(300));
        assert_eq!(other_threads(), settled);
        work();
    });
    child.succeeds();
}

fn with_threads_rationed(body: fn()) {
    rationed_child(body).succeeds();
}

#[test]
#[cfg_attr(nearfork_emulated, ignore = "qemu-user ignores a limit on address space")]
fn blocking_and_max_wait_do_without_spares_that_are_refused() {
    with_threads_rationed(|| {
        let builder = ThreadPoolBuilder::new().num_threads(2).max_wait(Duration::ZERO);
        let pool = builder.build().unwrap();
        allow_more_threads(0);
        pool.install(|| halve(0..20, &|_| blocking(dawdle)));
        assert_eq!(pool.submit(|| 7).join(), 7);
        allow_more_threads(8);
        let all_blocked = Barrier::new(4);
        pool.install(|| halve(0..4, &|_| _ = blocking(|| all_blocked.wait())));
        pool.shutdown();
    });
}

#[test]
#[cfg_attr(nearfork_emulated, ignore = "qemu-user ignores a limit on address space")]
fn a_fixed_queue_pool_whose_threads_are_refused_is_an_error() {
    with_threads_rationed(|| {
        let before = thread_count();
        allow_more_threads(2);
        let error = QueuePoolBuilder::fixed(3).build().unwrap_err();
        assert!(error.source().unwrap().is::<std::io::Error>());
        wait_until(|| thread_count() == before);
    });
}

#[test]
#[cfg_attr(nearfork_emulated, ignore = "qemu-user ignores a limit on address space")]
fn a_cached_queue_pool_makes_do_with_one_thread_or_none() {
    with_threads_rationed(|| {
        let pool = QueuePoolBuilder::cached(8, Duration::MAX).build().unwrap();
        allow_more_threads(0);
        let refused = pool.try_submit(this_thread).unwrap_err();
        assert!(refused.source().unwrap().is::<std::io::Error>());
        assert_eq!(pool.submit(refused.into_job()).try_join().unwrap(), this_thread());

        allow_more_threads(1);
        let occupation = occupy(&pool, 1);
        let task = pool.try_submit(this_thread).unwrap();
        drop(occupation);
        assert_ne!(task.join(), this_thread());
        assert_eq!((pool.counts().threads, pool.counts().completed), (1, 3));
    });
}

#[test]
fn a_queue_pools_thread_does_not_inherit_a_workers_binding() {
    let child = Child::running(|| {
        let cpus = || thread::available_parallelism().unwrap();
        let pinned = ThreadPoolBuilder::new().num_threads(1).pin(Pin::Cores).build().unwrap();
        let queue = QueuePoolBuilder::cached(1, Duration::ZERO).build().unwrap();
        assert_eq!(pinned.install(|| queue.submit(cpus)).join(), cpus());
    });
    child.succeeds();
}
