//! No surprise re-entrancy: a waiting thread runs only what its wait depends on.

use crate::harness::*;
use crate::support::watchdog::watchdog;
use nearfork::ThreadPoolBuilder;
use nearfork::prelude::*;
use std::cell::RefCell;
use std::sync::{Mutex, OnceLock};
use std::thread;

thread_local! {
    static SCRATCH: RefCell<()> = const { RefCell::new(()) };
}

/// Panics if the thread is already inside such a call.
fn holding_scratch<R>(body: impl FnOnce() -> R) -> R {
    SCRATCH.with_borrow_mut(|_| body())
}

/// Slow enough to be stolen from, so that its caller has to wait.
fn slow_sum(inner: Loop) -> usize {
    let sum = Counter::default();
    inner(4, &|i| {
        dawdle();
        sum.add(i);
    });
    sum.get()
}

fn for_each_nesting(scenario: impl Fn(Loop, Loop)) {
    for outer in LOOPS {
        for inner in LOOPS {
            scenario(outer, inner);
        }
    }
}

#[test]
fn a_mutex_may_be_held_round_an_inner_loop() {
    everywhere(|_| {
        for_each_nesting(|outer, inner| {
            let total = Mutex::new(0);
            outer(6, &|_| {
                let mut total = total.lock().unwrap();
                *total += slow_sum(inner);
            });
            assert_eq!(total.into_inner().unwrap(), 36);
        });
    });
}

#[test]
fn a_once_lock_may_be_filled_by_an_inner_loop() {
    everywhere(|_| {
        for_each_nesting(|outer, inner| {
            let cell = OnceLock::new();
            outer(12, &|_| assert_eq!(*cell.get_or_init(|| slow_sum(inner)), 6));
        });
    });
}

#[test]
fn a_thread_local_may_be_borrowed_round_an_inner_loop() {
    everywhere(|_| {
        for_each_nesting(|outer, inner| {
            outer(10, &|_| assert_eq!(holding_scratch(|| slow_sum(inner)), 6));
        });
    });
}

#[test]
fn a_thread_local_may_be_borrowed_round_a_loop_in_another_pool() {
    everywhere(|workers| {
        let other = pool_of(workers);
        for each in LOOPS {
            each(12, &|_| {
                assert_eq!(holding_scratch(|| other.install(|| slow_sum(each))), 6);
            });
        }
    });
}

#[test]
fn a_waiter_leaves_other_callers_jobs_alone() {
    on_each_pool(|pool| {
        thread::scope(|callers| {
            for inner in LOOPS {
                callers.spawn(move || {
                    for _ in 0..10 {
                        assert_eq!(pool.install(|| holding_scratch(|| slow_sum(inner))), 6);
                    }
                });
            }
        });
    });
}

#[test]
fn a_waiter_leaves_its_thiefs_older_jobs_alone() {
    everywhere(|_| {
        // Threads that help with an inner loop have items of both outer loops pending beneath it.
        for each in LOOPS {
            each(4, &|_| {
                each(4, &|_| assert_eq!(holding_scratch(|| slow_sum(each)), 6));
            });
        }
    });
}

#[test]
fn a_lock_holder_does_not_run_the_job_it_gave_to_an_outer_scope() {
    everywhere(|_| {
        let order = &Mutex::new(Vec::new());
        nearfork::scope(|outer| {
            outer.spawn(move |outer| {
                let mut held = order.lock().unwrap();
                let spawn_rival = || outer.spawn(move |_| order.lock().unwrap().push("rival"));
                stolen_join(spawn_rival, || {
                    spawn_rival();
                    linger();
                });
                spawn_rival();
                for inner in LOOPS {
                    slow_sum(inner);
                }
                held.push("holder");
            });
        });
        assert_eq!(*order.lock().unwrap(), ["holder", "rival", "rival", "rival"]);
    });
}

#[test]
fn an_inner_scope_finds_its_own_jobs_beneath_those_of_an_outer_one() {
    everywhere(|_| {
        let ran = &Counter::default();
        let stranger = || holding_scratch(|| ran.add(1));
        nearfork::scope(|outer| {
            holding_scratch(|| {
                nearfork::scope(|inner| {
                    for _ in 0..10 {
                        inner.spawn(|_| ran.add(100));
                        outer.spawn(move |_| stranger());
                    }
                });
                assert_eq!(ran.get() / 100, 10);
            });
        });
        assert_eq!(ran.get(), 1010);
    });
}

#[test]
fn a_short_wait_is_not_stuck_under_a_long_detached_job() {
    everywhere(|_| {
        let (returned, outlasted) = (Counter::default(), Counter::default());
        let spawn_long_job = || {
            let (returned, outlasted) = (returned.clone(), outlasted.clone());
            nearfork::spawn(move || {
                returned.wait_for(1);
                outlasted.add(1);
            });
        };
        stolen_join(spawn_long_job, || {
            spawn_long_job();
            linger();
        });
        for each in LOOPS {
            each(2, &|_| spawn_long_job());
        }
        assert_eq!(outlasted.get(), 0);
        returned.add(1);
    });
}

fn many_jobs_that_each_run_a_loop() {
    const JOBS: usize = 100_000;
    let items = Counter::default();
    let inner_loop = || (0..2).into_par_iter().for_each(|_| items.add(1));
    nearfork::scope(|scope| {
        for _ in 0..JOBS {
            scope.spawn(|_| holding_scratch(inner_loop));
        }
    });
    assert_eq!(items.get(), 2 * JOBS);
}

const SMALL_STACK: usize = 128 << 10;

#[test]
fn a_workers_stack_depth_follows_nesting_only() {
    for workers in WORKER_COUNTS {
        let builder = move || ThreadPoolBuilder::new().num_threads(workers);
        watchdog(move || {
            let pool = builder().stack_size(SMALL_STACK).build().unwrap();
            pool.install(many_jobs_that_each_run_a_loop);
        });
    }
}

#[test]
fn a_callers_stack_depth_follows_nesting_only() {
    on_each_global_pool(|_| {
        let caller = thread::Builder::new().stack_size(SMALL_STACK);
        let caller = caller.spawn(many_jobs_that_each_run_a_loop).unwrap();
        caller.join().unwrap();
    });
}
