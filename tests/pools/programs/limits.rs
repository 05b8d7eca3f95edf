//! A size limits the items in progress, and the threads that run them.

use super::harness::*;
use super::library::{self, ThreadPoolBuilder};
use crate::differential::gauge::{Gauge, Limit};
use crate::support::child::Child;
use crate::support::watchdog::watchdog;
use std::cell::Cell;
use std::collections::HashSet;
use std::sync::{Arc, Barrier, Mutex, mpsc};
use std::thread;
use std::time::Duration;

#[track_caller]
fn assert_within(limit: Limit, gauge: &Gauge) {
    assert!(limit.allows(gauge.load()), "{:?} under {limit:?}", gauge.load());
}

/// Checks the global pool's limit while so many threads make `call`.
fn assert_callers_keep_the_limit(size: usize, callers: usize, call: impl Fn(&Arc<Gauge>) + Sync) {
    let gauge = Arc::new(Gauge::new(true));
    from_callers(callers, || call(&gauge));
    assert_within(Limit::of_global_pool(size, callers), &gauge);
}

fn many_callers_of_each_form(size: usize) {
    for form in forms() {
        for callers in [8, 40] {
            assert_callers_keep_the_limit(size, callers, |gauge| {
                form.each(3, &|_| gauge.during(dawdle));
            });
        }
    }
}

#[test]
fn a_chosen_size_holds_for_any_number_of_callers() {
    with_sizes(&child(many_callers_of_each_form), &SIZES);
}

#[test]
fn a_size_holds_for_two_callers_whose_items_sleep_for_seconds() {
    let program = |size| {
        let (both_inside, started, ended) =
            (Barrier::new(2), Counter::default(), Counter::default());
        let item = |_| {
            started.add();
            if ended.get() == 0 {
                thread::sleep(Duration::from_millis(3_500));
            }
            assert!(started.get() <= size || ended.get() > 0, "{} items began", started.get());
            ended.add();
        };
        from_callers(2, || in_a_job(|| (both_inside.wait(), Form::Join.each(8, &item)).1));
    };
    with_sizes(&child(program), &[4]);
}

/// Has one thread run twice as many slow items as the pool has threads, and checks the limit exactly.
fn assert_one_caller_keeps_the_size(call: fn(usize, &(dyn Fn(usize) + Sync)), wait: fn()) {
    let program = move |size| {
        let gauge = Gauge::new(false);
        Form::Join.each(2, &|_| ());
        call(2 * size, &|_| gauge.during(wait));
        assert_within(Limit::exactly(size), &gauge);
    };
    with_sizes(&child(program), &[2, 3]);
}

#[test]
fn a_size_holds_for_the_slow_jobs_of_a_scope_in_place() {
    assert_one_caller_keeps_the_size(
        |count, job| {
            library::in_place_scope(|scope| {
                (0..count).for_each(|i| scope.spawn(move |_| job(i)));
                thread::sleep(Duration::from_millis(20));
            })
        },
        || thread::sleep(Duration::from_millis(400)),
    );
}

#[test]
fn a_size_holds_for_items_that_block_in_a_call_just_after_a_spawn() {
    assert_one_caller_keeps_the_size(
        |count, item| (library::spawn(|| ()), Form::Loop.each(count, item)).1,
        || thread::park_timeout(Duration::from_millis(900)),
    );
}

#[test]
fn the_default_size_holds_within_twice() {
    with_sizes(&child(many_callers_of_each_form), &[0]);
}

#[test]
fn a_size_given_to_build_global_holds() {
    let child = Child::running(|| {
        ThreadPoolBuilder::new().num_threads(2).build_global().unwrap();
        many_callers_of_each_form(2);
    });
    // The variable only tells the gauge that the size was chosen: the builder overrides it.
    with_sizes(&child, &[5]);
}

#[test]
fn a_size_holds_for_calls_that_fork_little_or_nest_or_spawn() {
    let program = |size| {
        println!("calls that fork little");
        assert_callers_keep_the_limit(size, 12, |gauge| {
            library::join(|| gauge.during(dawdle), || ());
            library::scope(|_| gauge.during(dawdle));
            Form::Loop.each(2, &|_| gauge.during(dawdle));
        });
        for form in forms() {
            assert_callers_keep_the_limit(size, 12, |gauge| {
                let (detached, (end, ended)) = (gauge.clone(), mpsc::channel());
                library::spawn(move || {
                    detached.during(dawdle);
                    end.send(()).unwrap();
                });
                form.each(2, &|_| {
                    form.each(2, &|_| gauge.during(dawdle));
                    gauge.during(dawdle);
                });
                ended.recv().unwrap();
            });
        }
    };
    with_sizes(&child(program), &SIZES);
}

#[test]
fn a_size_holds_beside_broadcasts_and_waits_for_another_pool() {
    let program = |size| {
        let other = pool_of(2);
        assert_callers_keep_the_limit(size, 6, |gauge| {
            Form::Join.each(4, &|_| {
                other.install(dawdle);
                gauge.during(dawdle);
            });
            library::broadcast(|_| gauge.during(dawdle));
        });
    };
    with_sizes(&child(program), &SIZES);
}

fn callers_of_sleeping_items(size: usize, millis: u64) {
    assert_callers_keep_the_limit(size, size + 2, |gauge| {
        in_a_job(|| gauge.during(|| thread::sleep(Duration::from_millis(millis))));
    });
}

#[test]
fn a_sleeping_item_is_no_reason_to_start_another() {
    with_sizes(&child(|size| callers_of_sleeping_items(size, 20)), &SIZES);
}

#[test]
fn callers_that_wait_never_go_ahead() {
    let child = child(|size| callers_of_sleeping_items(size, 150));
    with_sizes(&child.env("NEARFORK_CALLER", "waits"), &SIZES);
}

#[test]
fn a_built_pools_size_holds_for_any_number_of_callers() {
    watchdog(|| {
        for size in SIZES {
            let (pool, gauge) = (pool_of(size), Gauge::new(false));
            let item = || gauge.during(dawdle);
            from_callers(12, || {
                forms().for_each(|form| pool.install(|| form.each(2, &|_| item())));
                pool.join(item, item);
                pool.in_place_scope(|scope| scope.spawn(|_| item()));
            });
            assert_within(Limit::exactly(size), &gauge);
        }
    });
}

#[test]
fn short_waits_for_another_pool_bring_in_no_other_thread() {
    thread_local!(static STARTED: Cell<bool> = const { Cell::new(false) });

    const JOBS: usize = 100;
    let program = || {
        for size in [1, 2, 3] {
            let builder = ThreadPoolBuilder::new().num_threads(size);
            let pool = builder.start_handler(|_| STARTED.set(true)).build().unwrap();
            let (other, seen) = (pool_of(1), Arc::new(Mutex::new(Vec::new())));
            let (noted, ended) = (seen.clone(), Counter::default());
            let end = ended.adder();
            let job = Arc::new(move || {
                other.install(|| ());
                noted.lock().unwrap().push((thread::current().id(), STARTED.get()));
                end();
            });
            for job in vec![job.clone(); JOBS] {
                pool.spawn(move || job());
            }
            ended.wait_for(JOBS);
            forms().for_each(|form| pool.install(|| form.each(JOBS / 5, &|_| job())));

            let seen = seen.lock().unwrap();
            let threads = HashSet::<_>::from_iter(seen.iter().map(|&(id, _)| id)).len();
            let unstarted = seen.iter().filter(|&&(_, started)| !started).count();
            assert!(threads <= size, "{threads} threads ran the jobs of a pool of {size}");
            assert_eq!(unstarted, 0, "jobs ran without the start handler");
        }
    };
    Child::running(program).succeeds();
}
