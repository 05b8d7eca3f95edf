//! While a job blocks, another thread works in its place.

use crate::harness::*;
use crate::support::panics::{throw, thrown_by};
use crate::support::watchdog::watchdog;
use crate::tools::*;
use nearfork::{ThreadPool, ThreadPoolBuilder, blocking, current_thread_index, join};
use std::collections::HashSet;
use std::rc::Rc;
use std::sync::{Arc, Barrier, Mutex, RwLock, mpsc};

#[test]
fn it_runs_in_place_and_needs_nothing_to_be_send() {
    everywhere(|_| {
        let check = || {
            let (shared, caller) = (Rc::new(7), this_thread());
            assert_eq!(blocking(|| (Rc::clone(&shared), this_thread())), (shared, caller));
        };
        check();
        halve(0..8, &|_| check());
    });
}

#[test]
fn a_producer_and_a_consumer_share_a_bounded_channel() {
    everywhere(|_| {
        for capacity in [0, 2] {
            let (sender, receiver) = mpsc::sync_channel(capacity);
            let ((), sum) = join(
                move || (1..=100).for_each(|item| blocking(|| sender.send(item).unwrap())),
                move || std::iter::from_fn(|| blocking(|| receiver.recv().ok())).sum::<u32>(),
            );
            assert_eq!(sum, 5050);
        }
    });
}

#[test]
fn detached_producers_and_consumers_do_too() {
    on_each_pool(|pool| {
        let (senders, receivers): (Vec<_>, Vec<_>) = (0..10).map(|_| mpsc::sync_channel(1)).unzip();
        let consume =
            |items: mpsc::Receiver<u32>| pool.submit(move || blocking(|| items.iter().sum()));
        let sums: Vec<nearfork::Task<u32>> = receivers.into_iter().map(consume).collect();
        for sender in senders {
            pool.spawn(move || (1..=20).for_each(|item| blocking(|| sender.send(item).unwrap())));
        }
        sums.into_iter().for_each(|sum| assert_eq!(sum.join(), 210));
    });
}

#[test]
fn all_items_of_any_loop_can_block_at_once() {
    everywhere(|_| {
        for each in LOOPS {
            let all_blocked = Barrier::new(24);
            each(24, &|_| _ = blocking(|| all_blocked.wait()));
        }
    });
}

#[test]
fn a_lock_may_be_held_across_it() {
    everywhere(|_| {
        for each in LOOPS {
            let total = Mutex::new(0);
            each(20, &|i| {
                let mut total = total.lock().unwrap();
                blocking(dawdle);
                *total += i;
            });
            assert_eq!(total.into_inner().unwrap(), 190);
        }
    });
}

/// The stand-in takes the second arm and blocks in turn, and the worker then sleeps in its `join`.
#[test]
fn a_job_starts_while_every_other_thread_is_blocked_or_waits_for_one_that_is() {
    for queued_first in [false, true] {
        watchdog(move || {
            let (pool, stage) = (Arc::new(pool_of(1)), Counter::default());
            let release = {
                let (pool, stage) = (Arc::clone(&pool), stage.clone());
                move || pool.spawn(move || stage.add(1))
            };
            let (later, reached) = (release.clone(), stage.clone());
            let outsider = std::thread::spawn(move || {
                reached.wait_for(2);
                linger();
                (!queued_first).then(later);
            });
            pool.join(
                || {
                    blocking(|| stage.wait_for(1));
                    linger();
                    queued_first.then(release);
                    stage.add(1);
                },
                || {
                    blocking(|| {
                        stage.add(1);
                        stage.wait_for(3);
                    });
                },
            );
            outsider.join().unwrap();
        });
    }
}

/// The scope's job blocks only when its owner is back, so the stand-in gets none of its own.
#[test]
fn an_older_arm_starts_while_its_owner_waits_for_a_blocked_job() {
    everywhere(|_| {
        let stage = Counter::default();
        let wait_for_a_blocked_job = || {
            nearfork::scope(|scope| {
                scope.spawn(|_| {
                    stage.add(1);
                    stage.wait_for(2);
                    blocking(|| stage.wait_for(3));
                });
                blocking(|| stage.wait_for(1));
                stage.add(1);
            });
        };
        join(wait_for_a_blocked_job, || {
            blocking(|| stage.wait_for(2));
            stage.add(1);
        });
    });
}

/// Gives the pool more blocking jobs than `bound`, and checks that just so many start.
fn assert_bound(pool: ThreadPool, bound: usize) {
    let (entered, gate) = (Counter::default(), Arc::new(RwLock::new(())));
    let closed = gate.write().unwrap();
    for _ in 0..bound + 5 {
        let (entered, gate) = (entered.clone(), Arc::clone(&gate));
        pool.spawn(move || {
            entered.add(1);
            blocking(|| drop(gate.read()));
        });
    }
    entered.wait_for(bound);
    linger();
    assert_eq!(entered.get(), bound);
    drop(closed);
    pool.shutdown();
    assert_eq!(entered.get(), bound + 5);
}

#[test]
fn spares_are_bounded_and_at_the_bound_it_simply_runs() {
    watchdog(|| {
        for workers in WORKER_COUNTS {
            for extra in [0, 1, 4] {
                let builder = ThreadPoolBuilder::new().num_threads(workers);
                assert_bound(builder.max_extra_threads(extra).build().unwrap(), workers + extra);
            }
        }
        assert_bound(pool_of(1), 1 + 256);
    });
}

/// A spare retires when idle for a while, which a slow machine can cause between any two rounds.
#[test]
fn spares_are_reused() {
    on_one_worker(|| {
        let stand_in = || {
            let met = Barrier::new(2);
            join(|| blocking(|| met.wait()), || (met.wait(), this_thread())).1.1
        };
        let mut seen = HashSet::new();
        while seen.insert(stand_in()) {
            linger();
        }
    });
}

#[test]
fn with_no_extra_threads_all_work_stays_on_the_workers() {
    on_each_pool_with(
        |builder| builder.max_extra_threads(0),
        |pool| {
            let workers = pool.broadcast(|_| this_thread());
            for each in LOOPS {
                pool.install(|| {
                    each(20, &|_| blocking(|| assert!(workers.contains(&this_thread()))))
                });
            }
        },
    );
}

#[test]
fn it_nests() {
    everywhere(|_| {
        let all_blocked = Barrier::new(12);
        halve(0..12, &|_| blocking(|| blocking(|| _ = blocking(|| all_blocked.wait()))));
        assert_loops_work();
    });
}

#[test]
fn parallel_calls_work_inside_it_and_may_block_too() {
    everywhere(|_| {
        halve(0..4, &|_| blocking(assert_loops_work));
        for each in LOOPS {
            let all_blocked = Barrier::new(12);
            halve(0..3, &|_| blocking(|| each(4, &|_| _ = blocking(|| all_blocked.wait()))));
        }
    });
}

#[test]
fn indices_stay_exclusive_round_it_and_inside_it() {
    everywhere(|workers| {
        let scratch: Vec<_> = (0..workers).map(|_| Mutex::new(())).collect();
        let use_scratch = || {
            let index = current_thread_index().unwrap();
            let _mine = scratch[index].try_lock().expect("no other thread has this index");
            dawdle();
            index
        };
        for each in LOOPS {
            each(24, &|i| {
                let before = use_scratch();
                blocking(|| {
                    dawdle();
                    match i % 3 {
                        0 => assert_eq!(use_scratch(), before),
                        1 => halve(0..3, &|_| _ = use_scratch()),
                        _ => {}
                    }
                });
                assert_eq!(use_scratch(), before);
            });
        }
    });
}

#[test]
fn an_inner_call_lends_an_index_that_was_taken_inside_the_outer_one() {
    everywhere(|_| {
        let all_blocked = Barrier::new(12);
        halve(0..12, &|_| {
            blocking(|| {
                let index = current_thread_index();
                blocking(|| all_blocked.wait());
                assert_eq!(current_thread_index(), index);
            });
        });
    });
}

#[test]
fn a_panic_passes_through_and_leaves_the_pool_at_strength() {
    everywhere(|workers| {
        for each in LOOPS {
            let fail = |i| blocking(|| if i == 5 { throw(5u32) } else { dawdle() });
            assert_eq!(thrown_by::<u32, _>(|| each(12, &fail)), 5);
        }
        let all_running = Barrier::new(workers);
        halve(0..workers, &|_| _ = all_running.wait());
        let all_blocked = Barrier::new(12);
        halve(0..12, &|_| _ = blocking(|| all_blocked.wait()));
    });
}

#[test]
fn many_callers_block_at_once() {
    on_each_global_pool(|_| {
        let all_blocked = Barrier::new(4 * 6);
        std::thread::scope(|callers| {
            for _ in 0..4 {
                callers.spawn(|| halve(0..6, &|_| _ = blocking(|| all_blocked.wait())));
            }
        });
    });
}
