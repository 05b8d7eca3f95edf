//! The pool with one queue.

use crate::harness::*;
use crate::support::child::{Child, transcript};
use crate::support::drops::Drops;
use crate::support::panics::throw;
use crate::support::watchdog::{wait_until, watchdog};
use crate::tools::*;
use nearfork::{Executor, QueuePool, QueuePoolBuilder, Task};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

const FOR_EVER: Duration = Duration::MAX;

/// Runs `scenario` with a builder for a fixed and two cached pools of each size.
fn on_each_shape(scenario: fn(QueuePoolBuilder, usize)) {
    for threads in WORKER_COUNTS {
        watchdog(move || {
            scenario(QueuePoolBuilder::fixed(threads), threads);
            scenario(QueuePoolBuilder::cached(threads, FOR_EVER), threads);
            scenario(QueuePoolBuilder::cached(threads, Duration::ZERO), threads);
        });
    }
}

fn stages(pool: &QueuePool) -> (usize, usize, u64) {
    let counts = pool.counts();
    (counts.queued, counts.running, counts.completed)
}

#[test]
fn jobs_start_in_order() {
    on_each_shape(|builder, threads| {
        let (pool, log) = (builder.build().unwrap(), Log::new());
        let _others = occupy(&pool, threads - 1);
        for job in 0..150 {
            match job % 3 {
                0 => pool.spawn(log.pusher(job)),
                1 => drop(pool.submit(log.pusher(job))),
                _ => assert!(pool.try_submit(log.pusher(job)).is_ok()),
            }
        }
        assert_eq!(log.wait_for(150).events(), indices_below(150));
    });
}

#[test]
fn a_single_pool_has_one_thread_with_its_name_and_stack() {
    watchdog(|| {
        let builder = QueuePoolBuilder::single().thread_name("journal").stack_size(16 << 20);
        let pool = builder.build().unwrap();
        let name = pool.submit(|| {
            std::hint::black_box(&mut [0u8; 4 << 20]);
            thread::current().name().map(str::to_owned)
        });
        assert_eq!(name.join().as_deref(), Some("journal"));
        assert_eq!(pool.counts().threads, 1);
    });
}

#[test]
fn the_counts_follow_the_jobs() {
    on_each_shape(|builder, threads| {
        let pool = builder.build().unwrap();
        assert_eq!(stages(&pool), (0, 0, 0));
        for done in 1..=20 {
            pool.submit(|| ()).join();
            assert_eq!(stages(&pool), (0, 0, done));
        }
        let occupation = occupy(&pool, threads);
        pool.spawn(|| ());
        pool.submit(|| ()).cancel().unwrap();
        drop(pool.submit(|| throw(())));
        assert_eq!((stages(&pool), pool.counts().threads), ((3, threads, 20), threads));
        drop(occupation);
        wait_until(|| stages(&pool) == (0, 0, 23 + threads as u64));
    });
}

#[test]
fn a_cached_pool_grows_only_when_no_thread_is_free() {
    watchdog(|| {
        let pool = QueuePoolBuilder::cached(100, FOR_EVER).build().unwrap();
        assert_eq!(pool.counts().threads, 0);
        (0..100).for_each(|_| pool.submit(|| ()).join());
        assert_eq!(pool.counts().threads, 1);
        for _ in 0..3 {
            let arrived = Counter::default();
            [(); 10].map(|()| pool.submit(meeting(&arrived, 10))).into_iter().for_each(Task::join);
            assert_eq!(pool.counts().threads, 10);
        }
    });
}

#[test]
fn a_cached_pool_shrinks_under_a_light_load_and_then_to_nothing() {
    watchdog(|| {
        let pool = QueuePoolBuilder::cached(100, Duration::from_millis(30)).build().unwrap();
        drop(occupy(&pool, 10));
        while pool.counts().threads > 2 {
            pool.submit(|| ()).join();
            dawdle();
        }
        wait_until(|| pool.counts().threads == 0);
        assert_eq!(pool.submit(|| 7).join(), 7);
    });
}

#[test]
fn a_full_queue_hands_the_job_back() {
    on_each_shape(|builder, threads| {
        let (pool, drops) = (builder.capacity(2).build().unwrap(), Drops::default());
        let occupation = occupy(&pool, threads);
        let accepted = [1, 2].map(|n| pool.try_submit(move || n).unwrap());
        let capture = drops.track(3);
        let refused = pool.try_submit(move || { capture }.value).unwrap_err();
        assert_eq!(refused.to_string(), "the pool's queue is full");
        assert!(!drops.balanced());
        drop(occupation);
        assert_eq!(accepted.map(Task::join), [1, 2]);
        assert_eq!(pool.try_submit(refused.into_job()).unwrap().join(), 3);
        drops.assert_balanced();
    });
}

#[test]
fn with_no_capacity_a_job_is_accepted_just_if_a_thread_is_free() {
    on_each_shape(|builder, threads| {
        let pool = builder.capacity(0).build().unwrap();
        let _others = occupy(&pool, threads - 1);
        (0..50).for_each(|_| pool.try_submit(|| ()).unwrap().join());
        let _last = occupy(&pool, 1);
        assert!(pool.try_submit(|| ()).is_err());
    });
}

#[test]
fn submit_waits_for_room() {
    on_each_shape(|builder, threads| {
        let (pool, accepted) = (builder.capacity(1).build().unwrap(), Counter::default());
        let occupation = occupy(&pool, threads);
        thread::scope(|submitters| {
            for _ in 0..4 {
                submitters.spawn(|| (pool.submit(|| ()), accepted.add(1)));
            }
            accepted.wait_for(1);
            linger();
            assert_eq!((accepted.get(), pool.counts().queued), (1, 1));
            drop(occupation);
        });
    });
}

#[test]
fn no_accepted_job_is_lost_among_many_submitters() {
    on_each_shape(|builder, threads| {
        let (pool, log) = (builder.capacity(2).build().unwrap(), Log::new());
        let send = |job| {
            if let Err(refused) = pool.try_submit(log.pusher(job)) {
                pool.spawn(refused.into_job());
            }
            let counts = pool.counts();
            assert!(counts.threads <= threads && counts.queued + counts.running <= threads + 2);
        };
        thread::scope(|submitters| {
            for first in 0..4 {
                submitters.spawn(move || (first..400).step_by(4).for_each(send));
            }
        });
        pool.shutdown();
        assert_eq!(log.sorted(), indices_below(400));
    });
}

#[test]
fn a_work_stealing_job_that_waits_for_room_counts_as_blocked() {
    everywhere(|workers| {
        let queue = QueuePoolBuilder::single().capacity(0).build().unwrap();
        let arrived = Counter::default();
        queue.spawn(meeting(&arrived, workers + 4));
        halve(0..workers + 3, &|_| {
            arrived.add(1);
            queue.spawn(|| ());
        });
    });
}

#[test]
fn its_own_job_does_not_wait_for_room() {
    watchdog(|| {
        let pool = Arc::new(QueuePoolBuilder::single().capacity(0).build().unwrap());
        let own = Arc::clone(&pool);
        let tasks = pool.submit(move || [1, 2, 3].map(|n| own.submit(move || n))).join();
        assert_eq!(tasks.map(Task::join), [1, 2, 3]);
    });
}

#[test]
fn its_jobs_can_make_parallel_calls() {
    on_each_global_pool(|threads| {
        let pool = QueuePoolBuilder::fixed(threads).build().unwrap();
        [(); 10].map(|()| pool.submit(assert_loops_work)).into_iter().for_each(Task::join);
    });
}

#[test]
fn drop_and_shutdown_finish_accepted_jobs() {
    on_each_shape(|builder, threads| {
        let (pool, log) = (builder.build().unwrap(), Log::new());
        let occupation = occupy(&pool, threads);
        (0..30).for_each(|job| pool.spawn(log.pusher(job)));
        drop(pool);
        drop(occupation);
        assert_eq!(log.wait_for(30).sorted(), indices_below(30));
    });
    on_each_shape(|builder, _| {
        let pool = builder.build().unwrap();
        let tasks = [(); 30].map(|()| pool.submit(dawdle));
        pool.shutdown();
        assert!(tasks.iter().all(Task::is_finished));
    });
}

#[test]
fn its_own_job_can_shut_it_down() {
    on_each_shape(|builder, _| {
        let (pool, (hand_over, handed)) = (builder.build().unwrap(), mpsc::channel::<QueuePool>());
        let tasks = [pool.submit(move || handed.recv().unwrap().shutdown()), pool.submit(|| ())];
        hand_over.send(pool).unwrap();
        tasks.into_iter().for_each(Task::join);
    });
}

#[test]
fn without_a_handler_a_spawned_jobs_panic_aborts() {
    let child = Child::running(|| {
        let pool = QueuePoolBuilder::single().build().unwrap();
        pool.spawn(|| throw(()));
        pool.shutdown();
    });
    let output = child.output();
    assert!(!output.status.success() && transcript(&output).contains("aborting"));
}

#[test]
fn a_bad_setting_is_an_error_that_names_it() {
    let complaint = |builder: QueuePoolBuilder| builder.build().unwrap_err().to_string();
    assert!(complaint(QueuePoolBuilder::fixed(0)).contains("threads must not be zero"));
    assert!(complaint(QueuePoolBuilder::cached(0, FOR_EVER)).contains("max_threads"));
    assert!(complaint(QueuePoolBuilder::single().thread_name("a\0b")).contains("thread_name"));
}

#[test]
fn pools_their_arcs_and_references_are_executors() {
    fn library(executor: impl Executor) {
        let log = Log::new();
        executor.execute(Box::new(log.pusher(())));
        log.wait_for(1);
    }
    watchdog(|| {
        let (stealing, queue) = (pool_of(1), Arc::new(QueuePoolBuilder::single().build().unwrap()));
        library(&stealing);
        library(&stealing as &dyn Executor);
        library(stealing);
        library(Arc::clone(&queue));
        library(&queue);
        library(queue as Arc<dyn Executor>);
    });
}
