//! `ThreadPool::shutdown` finishes the pool's jobs and joins its threads.

use crate::harness::*;
use crate::support::watchdog::watchdog;
use crate::tools::*;
use nearfork::{ThreadPool, ThreadPoolBuilder, blocking};
use std::cell::Cell;
use std::sync::mpsc;

/// Gives `scenario` a pool of each size, and the count of its workers that have exited.
fn ending_each_pool(scenario: fn(ThreadPool, &Counter)) {
    for workers in WORKER_COUNTS {
        watchdog(move || {
            let exits = Counter::default();
            let (builder, exit) = (ThreadPoolBuilder::new().num_threads(workers), exits.clone());
            scenario(builder.exit_handler(move |_| exit.add(1)).build().unwrap(), &exits);
            exits.wait_for(workers);
        });
    }
}

#[test]
fn it_returns_after_queued_jobs_their_jobs_and_the_exit_handlers() {
    ending_each_pool(|pool, exits| {
        let (workers, ran) = (pool.current_num_threads(), Log::new());
        for job in 0..30 {
            let record = ran.pusher(job);
            pool.spawn(move || {
                blocking(dawdle);
                nearfork::spawn_future(async { nearfork::submit(record).await });
            });
        }
        pool.shutdown();
        assert_eq!((ran.sorted(), exits.get()), (indices_below(30), workers));
    });
}

#[test]
fn it_outwaits_the_thread_locals_of_workers_and_spares() {
    struct Farewell(Counter);
    impl Drop for Farewell {
        fn drop(&mut self) {
            linger();
            self.0.add(1);
        }
    }
    thread_local!(static FAREWELL: Cell<Option<Farewell>> = const { Cell::new(None) });

    ending_each_pool(|pool, _| {
        let (arrived, ended) = (Counter::default(), Counter::default());
        for _ in 0..12 {
            let (meet, farewell) = (meeting(&arrived, 12), Farewell(ended.clone()));
            pool.spawn(move || {
                FAREWELL.set(Some(farewell));
                blocking(meet);
            });
        }
        pool.shutdown();
        assert_eq!(ended.get(), 12);
    });
}

#[test]
fn from_its_own_job_it_does_not_wait_and_loses_nothing() {
    ending_each_pool(|pool, _| {
        let (hand_over, handed) = mpsc::channel::<ThreadPool>();
        let ending = pool.submit(move || handed.recv().unwrap().shutdown());
        let later = pool.submit(assert_loops_work);
        hand_over.send(pool).unwrap();
        ending.join();
        later.join();
    });
}

#[test]
fn from_another_pools_job_it_counts_as_blocking() {
    ending_each_pool(|pool, _| {
        let arrived = Counter::default();
        let task = pool.submit(meeting(&arrived, 2));
        pool_of(1).join(|| pool.shutdown(), || arrived.add(1));
        assert!(task.is_finished());
    });
}

#[test]
fn it_waits_for_a_future_that_can_still_be_woken() {
    ending_each_pool(|pool, _| {
        let (wake, woken) = tokio::sync::oneshot::channel();
        let task = pool.spawn_future(woken);
        std::thread::spawn(move || (linger(), wake.send(7)));
        pool.shutdown();
        assert_eq!(task.try_join().unwrap(), Ok(7));
    });
}

#[test]
fn an_adopted_thread_runs_the_queued_jobs_itself() {
    for workers in WORKER_COUNTS {
        watchdog(move || {
            let builder = ThreadPoolBuilder::new().num_threads(workers).use_current_thread();
            let (pool, ran) = (builder.build().unwrap(), Log::new());
            (0..30).for_each(|job| pool.spawn(ran.pusher(job)));
            pool.shutdown();
            assert_eq!(ran.sorted(), indices_below(30));
        });
    }
}

#[test]
fn an_adopted_thread_works_until_a_future_that_is_woken_later_has_ended() {
    for workers in WORKER_COUNTS {
        watchdog(move || {
            let builder = ThreadPoolBuilder::new().num_threads(workers).max_extra_threads(0);
            let pool = builder.use_current_thread().build().unwrap();
            let (wake, woken) = tokio::sync::oneshot::channel();
            let task =
                pool.spawn_future(async { (woken.await, nearfork::broadcast(|c| c.index())) });
            std::thread::spawn(move || (linger(), wake.send(7)));
            pool.shutdown();
            assert_eq!(task.try_join().unwrap(), (Ok(7), indices_below(workers)));
        });
    }
}

#[test]
fn from_a_task_that_an_adopted_thread_joins_it_does_not_wait() {
    for workers in WORKER_COUNTS {
        watchdog(move || {
            let builder = ThreadPoolBuilder::new().num_threads(workers).use_current_thread();
            let pool = builder.build().unwrap();
            nearfork::submit(move || pool.shutdown()).join();
        });
    }
}

#[test]
fn a_job_that_is_spawned_after_the_end_runs_in_place() {
    for workers in WORKER_COUNTS {
        watchdog(move || {
            let ran = Log::new();
            let log = ran.clone();
            let builder = ThreadPoolBuilder::new().num_threads(workers).use_current_thread();
            let builder = builder.exit_handler(move |index| nearfork::spawn(log.pusher(index)));
            builder.build().unwrap().shutdown();
            nearfork::spawn(ran.pusher(0));
            assert_eq!(ran.sorted(), indices_below(workers));
        });
    }
}
