//! Programs whose items block on each other, and end.

use super::harness::*;
use super::library;
use std::sync::{Barrier, Mutex, mpsc};
use std::thread;

type Job = Box<dyn FnOnce() + Send>;

fn ask(send: &dyn Fn(Job)) {
    let (answer, question) = mpsc::channel();
    send(Box::new(move || answer.send(7).unwrap()));
    assert_eq!(question.recv(), Ok(7));
}

/// Gives every thread an item, and all but one of them a question. That one's thread has to answer,
/// even if it is the one that waits for the others.
fn all_but_one_ask(size: usize, send: &(dyn Fn(Job) + Sync)) {
    for form in forms() {
        for free in [0, size - 1] {
            let all_started = Barrier::new(size);
            form.each(size, &|i| {
                all_started.wait();
                if i != free {
                    ask(send);
                }
            });
        }
    }
}

#[test]
fn a_stolen_job_may_wait_for_a_detached_one() {
    everywhere(&SIZES_FROM_TWO, |size| {
        all_but_one_ask(size, &|job| library::spawn(job));
        all_but_one_ask(size, &|job| library::spawn_fifo(job));
    });
}

#[test]
fn a_stolen_job_may_wait_for_one_of_the_enclosing_scope() {
    everywhere(&SIZES_FROM_TWO, |size| {
        library::scope(|s| all_but_one_ask(size, &|job| s.spawn(|_| job())));
        library::scope_fifo(|s| all_but_one_ask(size, &|job| s.spawn_fifo(|_| job())));
        library::in_place_scope(|s| all_but_one_ask(size, &|job| s.spawn(|_| job())));
    });
}

#[test]
fn a_stolen_job_may_wait_for_one_that_forks_in_its_turn() {
    everywhere(&SIZES_FROM_TWO, |size| {
        all_but_one_ask(size, &|job| {
            library::spawn(|| {
                Form::Join.each(4, &|_| ());
                job();
            });
        });
    });
}

#[test]
fn a_job_may_wait_for_a_thread_that_calls_the_pool() {
    let program = |size| {
        let call = |job: Job| _ = thread::spawn(|| in_a_job(job));
        all_but_one_ask(size, &call);
    };
    with_sizes(&child(program), &SIZES_FROM_TWO);
}

#[test]
fn a_job_in_another_pool_may_wait_for_a_detached_one_in_the_first() {
    for size in SIZES {
        crate::support::watchdog::watchdog(move || {
            let (first, second) = (pool_of(size), pool_of(size));
            for form in forms() {
                let item = |_| second.install(|| ask(&|job| first.spawn(job)));
                first.install(|| form.each(size, &item));
            }
        });
    }
}

#[test]
fn the_items_of_many_callers_may_ask_for_their_index_under_a_lock() {
    let program = |size| {
        for form in forms() {
            let counts = Mutex::new(vec![0; size]);
            from_callers(size + 6, || {
                form.each(4, &|_| {
                    let mut counts = counts.lock().unwrap();
                    dawdle();
                    counts[library::current_thread_index().unwrap()] += 1;
                });
            });
            assert_eq!(counts.into_inner().unwrap().iter().sum::<usize>(), 4 * (size + 6));
        }
    };
    with_sizes(&child(program), &[0, 1, 2, 3, 8]);
}

#[test]
fn some_items_may_ask_for_their_index_before_the_lock_and_others_under_it() {
    let program = |size| {
        let lock = Mutex::new(());
        let slots = Vec::from_iter((0..size).map(|_| Mutex::new(())));
        let own_slot = || {
            let index = library::current_thread_index().unwrap();
            slots[index].try_lock().expect("nobody else has the index")
        };
        for form in forms() {
            from_callers(size + 6, || {
                form.each(4, &|i| {
                    let early = (i % 2 == 0).then(own_slot);
                    let _guard = lock.lock().unwrap();
                    let _slot = early.unwrap_or_else(own_slot);
                    dawdle();
                });
            });
        }
    };
    with_sizes(&child(program), &[0, 1, 2, 3, 8]);
}

fn yield_until(done: impl Fn() -> bool) {
    while !done() {
        library::yield_now();
        thread::yield_now();
    }
}

#[test]
fn a_job_may_yield_until_its_broadcast_has_run() {
    everywhere(&SIZES, |size| {
        let ran = Counter::default();
        library::scope(|scope| {
            scope.spawn_broadcast(|_, _| ran.add());
            yield_until(|| ran.get() == size);
        });
    });
}

#[test]
fn every_thread_may_yield_until_a_new_call_has_run() {
    let program = |size| {
        let (arrived, ran) = (Counter::default(), Counter::default());
        thread::scope(|threads| {
            for _ in 0..size {
                threads.spawn(|| in_a_job(|| (arrived.add(), yield_until(|| ran.get() == 1))));
            }
            arrived.wait_for(size);
            in_a_job(|| ran.add());
        });
    };
    with_sizes(&child(program), &SIZES);
}

#[test]
fn a_broadcast_that_waits_for_its_thread_keeps_no_other_from_working() {
    everywhere(&SIZES_FROM_TWO, |size| {
        library::scope(|scope| {
            scope.spawn_broadcast(|_, _| ());
            thread::sleep(std::time::Duration::from_millis(5));
            let all_started = Barrier::new(size);
            Form::Join.each(size, &|_| _ = all_started.wait());
        });
    });
}

#[test]
fn a_stream_of_callers_starves_no_detached_job() {
    let program = |_| {
        let (calls, ran) = (Counter::default(), Counter::default());
        thread::scope(|threads| {
            threads.spawn(|| (calls.wait_for(2_000), library::spawn(ran.adder())));
            from_callers(8, || {
                while ran.get() == 0 {
                    Form::Join.each(2, &|_| calls.add());
                }
            });
        });
    };
    with_sizes(&child(program), &SIZES);
}

#[test]
fn a_broadcast_job_has_its_workers_index_after_any_wait() {
    let program = |size| {
        let other = pool_of(size);
        Form::Scope.each(4 * size, &|_| {
            other.install(|| thread::sleep(std::time::Duration::from_millis(8)));
            library::broadcast(|it| assert_eq!(library::current_thread_index(), Some(it.index())));
        });
    };
    with_sizes(&child(program), &SIZES);
}
