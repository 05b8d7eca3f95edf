//! A pool ends what it has begun before it begins more, and begins outside jobs and calls in order.

use super::harness::*;
use super::library;
use crate::support::watchdog::watchdog;
use std::cell::Cell;
use std::sync::{Arc, Barrier, mpsc};
use std::thread;
use std::time::Duration;

/// Has `job` begin on the only free thread, with outside jobs behind it that block. Then frees one more
/// thread. `job` adds to its first counter before it needs that thread, and to the second afterwards,
/// which releases the outside jobs.
fn before_outside_jobs(size: usize, job: impl FnOnce(&Counter, &Counter) + Send + 'static) {
    let (_others, helper) = (occupy(size - 2, || ()), occupy(1, || ()));
    let [blocks, ended, followers] = [(); 3].map(|()| Counter::default());
    let signals = (blocks.clone(), ended.clone());
    library::spawn(move || job(&signals.0, &signals.1));
    blocks.wait_for(1);
    for (ended, follow) in vec![(ended, followers.adder()); size] {
        library::spawn(move || (ended.wait_for(1), follow()).0);
    }
    drop(helper);
    followers.wait_for(size);
}

#[test]
fn pending_arms_and_jobs_go_before_outside_jobs() {
    let program = |size| {
        for form in forms() {
            for earlier_items in [0, 0, 0, 0, 8, 8, 8, 8] {
                before_outside_jobs(size, move |blocks, ended| {
                    // After this the thread publishes no arm unasked.
                    Form::Join.each(earlier_items, &|_| ());
                    let met = Counter::default();
                    form.each(2, &|_| (met.add(), blocks.add(), met.wait_for(2), ended.add()).0);
                });
            }
        }
    };
    with_sizes(&child(program), &SIZES_FROM_TWO);
}

#[test]
fn a_backlog_goes_before_outside_jobs_however_long_it_lasts() {
    const JOBS: usize = 300;
    fn job(done: &Counter) -> impl FnOnce() + use<> {
        let done = done.adder();
        move || (thread::sleep(Duration::from_millis(4)), done()).0
    }
    let program = |size| {
        before_outside_jobs(size, |blocks, ended| {
            let done = Counter::default();
            (0..JOBS).for_each(|_| library::spawn(job(&done)));
            blocks.add();
            done.wait_for(JOBS);
            ended.add();
        });
        before_outside_jobs(size, |blocks, ended| {
            let done = Counter::default();
            library::scope(|scope| {
                (0..JOBS).map(|_| job(&done)).for_each(|job| scope.spawn(|_| job()));
                blocks.add();
                done.wait_for(JOBS);
                ended.add();
            });
        });
    };
    with_sizes(&child(program), &[2]);
}

#[test]
fn a_scope_that_keeps_a_few_jobs_queued_goes_before_outside_jobs() {
    let program = |size| {
        before_outside_jobs(size, |blocks, ended| {
            let (sent, done) = (&Counter::default(), &Counter::default());
            library::scope(|scope| {
                for job in 0..500_usize {
                    // No job ends before the next is queued.
                    scope.spawn(move |_| {
                        thread::sleep(Duration::from_millis(4));
                        sent.wait_for((job + 2).min(500));
                        done.add();
                    });
                    sent.add();
                    done.wait_for(job.saturating_sub(20));
                    (job == 1).then(|| blocks.add());
                }
                ended.add();
            });
        });
    };
    with_sizes(&child(program), &[2]);
}

#[test]
fn a_threads_own_jobs_go_before_outside_jobs() {
    watchdog(|| {
        let (pool, ran) = (pool_of(1), Counter::default());
        let (answer, seen) = mpsc::channel();
        pool.install(|| {
            (0..100).for_each(|_| library::spawn(ran.adder()));
            let ran = ran.clone();
            let look = move || answer.send(ran.get()).unwrap();
            thread::scope(|threads| _ = threads.spawn(|| pool.spawn(look)));
        });
        assert_eq!(seen.recv(), Ok(100));
    });
}

#[test]
fn a_broadcast_goes_before_a_later_outside_job() {
    thread_local!(static ROUND: Cell<usize> = const { Cell::new(0) });
    watchdog(|| {
        let pool = pool_of(1);
        for round in 1..=40 {
            let (started, sent) = (Counter::default(), Counter::default());
            let (start, all_sent) = (started.adder(), sent.clone());
            pool.spawn(move || (start(), all_sent.wait_for(1)).0);
            started.wait_for(1);
            pool.spawn_broadcast(move |_| ROUND.set(round));
            let (answer, seen) = mpsc::channel();
            pool.spawn(move || answer.send(ROUND.get()).unwrap());
            sent.add();
            assert_eq!(seen.recv(), Ok(round));
        }
    });
}

#[test]
fn a_calls_items_may_wait_for_jobs_that_were_sent_before_it() {
    const JOBS: usize = 16;
    let program = |size| {
        for form in forms() {
            for busy in (0..10).map(|round| round % size) {
                let (_others, done) = (occupy(busy, || ()), Counter::default());
                library::in_place_scope(|scope| {
                    (0..JOBS).for_each(|_| scope.spawn(|_| (dawdle(), done.add()).0));
                    form.each(JOBS, &|_| done.wait_for(JOBS));
                });
            }
        }
    };
    with_sizes(&child(program), &SIZES);
}

#[test]
fn jobs_that_a_call_left_behind_go_before_later_outside_jobs() {
    let program = |size| {
        let (done, consumed) = (Counter::default(), Counter::default());
        let produce = |add: Box<dyn Fn() + Send>| {
            library::spawn(move || (thread::sleep(Duration::from_millis(2)), add()).0);
        };
        in_a_job(|| (0..20).for_each(|_| produce(Box::new(done.adder()))));
        for (done, consume) in vec![(done, consumed.adder()); size] {
            library::spawn(move || (done.wait_for(20), consume()).0);
        }
        in_a_job(|| ());
        consumed.wait_for(size);
    };
    with_sizes(&child(program), &SIZES);
}

#[test]
fn a_calls_items_may_wait_for_jobs_that_an_earlier_call_spawned() {
    const JOBS: usize = 8;
    let program = |_| {
        for form in forms() {
            for _ in 0..10 {
                let done = Counter::default();
                form.each(JOBS, &|_| {
                    let add = done.adder();
                    library::spawn(move || (dawdle(), add()).0);
                });
                form.each(JOBS, &|_| done.wait_for(JOBS));
            }
        }
    };
    with_sizes(&child(program), &SIZES);
}

#[test]
fn a_scopes_outside_jobs_keep_their_place_among_others() {
    for size in SIZES {
        watchdog(move || {
            let (pool, done) = (pool_of(size), &Counter::default());
            pool.in_place_scope(|scope| {
                for job in 1..=40 {
                    let add = done.adder();
                    pool.spawn(move || (dawdle(), add()).0);
                    scope.spawn(move |_| done.wait_for(job));
                }
            });
        });
    }
}

#[test]
fn neighbours_in_a_scope_may_wait_for_each_other() {
    let pairs = || (0..1_000).map(|_| mpsc::sync_channel(0));
    for size in [3, 4, 8] {
        watchdog(move || {
            let pool = pool_of(size);
            pool.scope_fifo(|scope| {
                for (sender, receiver) in pairs() {
                    scope.spawn_fifo(move |_| sender.send(()).unwrap());
                    scope.spawn_fifo(move |_| receiver.recv().unwrap());
                }
            });
            pool.scope(|scope| {
                for (sender, receiver) in pairs() {
                    scope.spawn(move |_| sender.send(()).unwrap());
                    scope.spawn(move |_| receiver.recv().unwrap());
                }
            });
        });
    }
}

#[test]
fn all_threads_get_broadcasts_in_one_order() {
    watchdog(|| {
        let pool = pool_of(4);
        from_callers(3, || {
            for _ in 0..1_000 {
                let all_started = Arc::new(Barrier::new(4));
                pool.spawn_broadcast(move |_| _ = all_started.wait());
            }
        });
        pool.broadcast(|_| ());
    });
}

#[test]
fn a_calls_detached_jobs_may_wait_for_jobs_that_were_sent_before_it() {
    const JOBS: usize = 200;
    let program = |size| {
        let (done, passed) = (Counter::default(), Counter::default());
        for add in vec![done.adder(); JOBS] {
            library::spawn(move || (dawdle(), add()).0);
        }
        in_a_job(|| {
            for (done, pass) in vec![(done.clone(), passed.adder()); size] {
                library::spawn(move || (done.wait_for(JOBS), pass()).0);
            }
        });
        passed.wait_for(size);
    };
    with_sizes(&child(program), &SIZES);
}

#[test]
fn older_work_may_wait_for_jobs_that_its_thread_has_spawned_since() {
    everywhere(&SIZES, |size| {
        println!("the second arm of a join");
        Form::Join.each(4 * size, &|_| {
            let (answer, question) = mpsc::channel();
            let ask = move || library::spawn(move || _ = answer.send(()));
            // Otherwise a thief of the second arm would block another thread.
            let ran = thread::current().id();
            library::join(ask, move || {
                _ = (thread::current().id() == ran).then(|| question.recv())
            });
        });
        println!("a scope's job");
        Form::Join.each(4 * size, &|_| {
            let (answer, question) = mpsc::channel();
            let ran = thread::current().id();
            library::scope(|scope| {
                scope.spawn(move |_| _ = (thread::current().id() == ran).then(|| question.recv()));
                library::spawn(move || _ = answer.send(()));
            });
        });
    });
}

#[test]
fn jobs_that_older_work_waits_for_may_nest_and_wait_for_each_other() {
    fn spawn_and_wait(first: impl FnOnce() + Send, job: impl FnOnce() + Send + 'static) {
        let (answer, question) = mpsc::channel();
        let ask = move || (library::spawn(move || (job(), answer.send(())).0), first());
        library::join(ask, move || question.recv().unwrap());
    }
    watchdog(|| {
        pool_of(1).install(|| {
            spawn_and_wait(|| _ = library::join(|| library::spawn(|| ()), || ()), || ());
            spawn_and_wait(|| (), || spawn_and_wait(|| (), || ()));
            let (answer, question) = mpsc::channel();
            let newer = move || library::spawn(move || answer.send(()).unwrap());
            spawn_and_wait(newer, move || question.recv().unwrap());
        });
    });
}

#[test]
fn on_one_thread_a_call_comes_after_the_jobs_that_were_sent_before_it() {
    let program = |_| {
        for form in forms() {
            let done = Counter::default();
            for add in vec![done.adder(); 30] {
                library::spawn(move || (dawdle(), add()).0);
            }
            form.each(2, &|_| assert_eq!(done.get(), 30));
        }
    };
    with_sizes(&child(program), &[1]);
}

#[test]
fn a_scopes_slow_jobs_start_in_order() {
    for size in SIZES {
        watchdog(move || {
            let (pool, ended) = (pool_of(size), &Counter::default());
            let job = |number| {
                assert!(number < ended.get() + size, "job {number} overtook others");
                thread::sleep(Duration::from_millis(1));
                ended.add();
            };
            pool.in_place_scope(|s| (0..100).for_each(|i| s.spawn(move |_| job(i))));
            pool.scope_fifo(|s| (100..200).for_each(|i| s.spawn_fifo(move |_| job(i))));
        });
    }
}
