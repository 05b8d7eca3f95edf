//! The order in which jobs start, and the limit on how long they wait.

use crate::harness::*;
use crate::support::child::Child;
use crate::support::watchdog::watchdog;
use crate::tools::*;
use nearfork::{ThreadPool, ThreadPoolBuilder};
use std::thread;
use std::time::Duration;

fn impatient(builder: ThreadPoolBuilder) -> ThreadPoolBuilder {
    builder.max_wait(Duration::from_millis(1))
}

#[test]
fn outside_jobs_of_every_kind_start_in_arrival_order() {
    on_each_pool(|pool| {
        // With one worker left, the order of starting is the order in the log.
        let _others = occupy(pool, pool.current_num_threads() - 1);
        let (last, log) = (occupy(pool, 1), Log::new());
        for job in 0..200 {
            let record = log.pusher(job);
            match job % 4 {
                0 => pool.spawn(record),
                1 => pool.spawn_fifo(record),
                2 => drop(pool.submit(record)),
                _ => drop(pool.spawn_future(async { record() })),
            }
        }
        drop(last);
        assert_eq!(log.wait_for(200).events(), indices_below(200));
    });
}

#[test]
fn a_free_worker_steals_before_it_takes_an_outside_job() {
    watchdog(|| {
        let (pool, log) = (pool_of(2), Log::new());
        let thief = occupy(&pool, 1);
        pool.install(|| {
            (0..40).for_each(|_| nearfork::spawn(log.pusher("stolen")));
            let send = || (0..40).for_each(|_| pool.spawn(log.pusher("outside")));
            thread::scope(|s| _ = s.spawn(send));
            drop(thief);
            log.wait_for(80);
        });
        assert_eq!(log.events(), [["stolen"; 40], ["outside"; 40]].concat());
    });
}

/// Runs `body` while the pool's injector is never empty.
fn under_a_stream(pool: &ThreadPool, body: impl FnOnce()) {
    let (stop, flowing) = (Counter::default(), Counter::default());
    thread::scope(|threads| {
        threads.spawn(|| {
            // No job ends before 20 more have been sent.
            let (sent, done) = (Counter::default(), Counter::default());
            for job in (0..).take_while(|_| stop.get() == 0) {
                let (sent_so_far, finished) = (sent.clone(), done.clone());
                pool.spawn(move || {
                    sent_so_far.wait_for(job + 20);
                    finished.add(1);
                });
                sent.add(1);
                flowing.add(1);
                done.wait_for(job.saturating_sub(40));
            }
            sent.add(20);
        });
        flowing.wait_for(50);
        body();
        stop.add(1);
    });
}

#[test]
fn work_behind_a_long_leaf_starts_under_a_steady_stream_of_outside_jobs() {
    for workers in [2, 3, 8] {
        watchdog(move || {
            let pool = pool_of(workers);
            under_a_stream(&pool, || {
                pool.install(|| {
                    let ran = Log::new();
                    nearfork::spawn(ran.pusher("spawn"));
                    ran.wait_for(1);
                    stolen_join(|| (), || ());
                });
            });
        });
    }
}

#[test]
fn an_outside_job_starts_under_a_steady_stream_of_local_ones() {
    fn respawn(stop: Counter) {
        if stop.get() == 0 {
            nearfork::spawn(move || respawn(stop));
        }
    }
    on_each_pool(|pool| {
        let stop = Counter::default();
        pool.broadcast(|_| respawn(stop.clone()));
        pool.install(|| stop.add(1));
    });
}

#[test]
fn fifo_spawns_turns_the_order_of_local_jobs_round() {
    let order_on = |builder: ThreadPoolBuilder| {
        let (pool, log) = (builder.num_threads(1).build().unwrap(), Log::new());
        pool.install(|| {
            for job in 0..100 {
                match job % 3 {
                    0 => nearfork::spawn(log.pusher(job)),
                    1 => pool.spawn(log.pusher(job)),
                    _ => drop(nearfork::submit(log.pusher(job))),
                }
            }
        });
        log.wait_for(100).events()
    };
    watchdog(move || {
        assert_eq!(order_on(ThreadPoolBuilder::new().fifo_spawns()), indices_below(100));
        assert_eq!(order_on(ThreadPoolBuilder::new()), Vec::from_iter((0..100).rev()));
    });
}

#[test]
fn without_max_wait_a_job_waits_for_a_worker() {
    on_each_pool(|pool| {
        let _occupation = occupy_workers(pool);
        assert!(pool.submit(|| ()).join_timeout(Duration::from_millis(5)).is_err());
    });
}

#[test]
fn with_max_wait_outside_jobs_start_although_no_worker_comes_free() {
    on_each_pool_with(impatient, |pool| {
        let (_occupation, ran) = (occupy_workers(pool), Log::new());
        for _ in 0..3 {
            pool.spawn(ran.pusher("spawn"));
            assert_eq!(pool.submit(|| 7).join(), 7);
            assert_eq!(pool.spawn_future(async { nearfork::submit(|| 8).await }).join(), 8);
            pool.install(assert_loops_work);
            pool.in_place_scope(|scope| scope.spawn(|_| assert_loops_work()));
        }
        ran.wait_for(3);
    });
}

#[test]
fn with_max_wait_a_local_spawn_starts_behind_a_long_leaf() {
    on_each_pool_with(impatient, |pool| {
        let ran = Log::new();
        pool.broadcast(|context| {
            nearfork::spawn(ran.pusher(()));
            ran.wait_for(context.num_threads());
        });
    });
}

#[test]
fn overdue_jobs_do_not_wait_for_each_other() {
    on_each_pool_with(impatient, |pool| {
        let (_occupation, arrived) = (occupy_workers(pool), Counter::default());
        (0..12).for_each(|_| pool.spawn(meeting(&arrived, 12)));
        arrived.wait_for(12);
    });
}

#[test]
fn a_job_that_is_not_yet_overdue_waits() {
    on_each_pool_with(
        |builder| builder.max_wait(Duration::MAX),
        |pool| {
            let occupation = occupy_workers(pool);
            let task = pool.submit(|| 7).join_timeout(Duration::from_millis(5)).unwrap_err();
            drop(occupation);
            assert_eq!(task.join(), 7);
        },
    );
}

#[test]
fn overdue_jobs_share_the_bound_on_spares() {
    on_each_pool_with(
        |builder| builder.max_wait(Duration::ZERO).max_extra_threads(2),
        |pool| {
            let (_occupation, ran) = (occupy_workers(pool), Log::new());
            let spares = occupy(pool, 2);
            pool.spawn(ran.pusher(()));
            linger();
            assert_eq!(ran.events(), []);
            drop(spares);
            ran.wait_for(1);
        },
    );
}

#[test]
fn max_wait_holds_on_the_global_pool() {
    let child = Child::running(|| {
        impatient(ThreadPoolBuilder::new()).build_global().unwrap();
        let (workers, arrived) = (nearfork::current_num_threads(), Counter::default());
        let meet = meeting(&arrived, workers + 1);
        halve(0..workers, &|i| {
            if i == 0 {
                arrived.wait_for(workers - 1);
                nearfork::spawn(meet.clone());
            }
            meet();
        });
    });
    for workers in WORKER_COUNTS {
        child.env("NEARFORK_NUM_THREADS", workers).succeeds();
    }
}
