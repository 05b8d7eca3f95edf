//! `install`, within one pool and between pools.

use crate::harness::*;
use crate::support::watchdog::watchdog;
use nearfork::ThreadPoolBuilder;
use nearfork::{ThreadPool, current_num_threads};
use std::sync::Barrier;
use std::sync::OnceLock;
use std::thread;

#[test]
fn install_moves_to_the_pool_and_nested_calls_stay_there() {
    on_each_pool(|pool| {
        let caller = this_thread();
        for each in LOOPS {
            pool.install(|| {
                each(16, &|_| {
                    dawdle();
                    assert_ne!(this_thread(), caller);
                    assert_eq!(current_num_threads(), pool.current_num_threads());
                    assert!(pool.current_thread_index().is_some());
                });
            });
        }
    });
}

#[test]
fn install_into_the_current_pool_runs_in_place() {
    on_each_pool(|pool| pool.install(|| assert_eq!(pool.install(this_thread), this_thread())));
}

#[test]
fn the_current_pool_is_restored_after_install() {
    everywhere(|workers| {
        let other = pool_of(5);
        let sizes = || (other.install(current_num_threads), current_num_threads());
        assert_eq!(stolen_join(sizes, sizes), ((5, workers), (5, workers)));
    });
}

#[test]
fn two_pools_install_into_each_other_many_levels_deep() {
    fn bounce(here: &ThreadPool, there: &ThreadPool, depth: usize) -> usize {
        here.install(|| {
            assert!(here.current_thread_index().is_some());
            assert_eq!(there.current_thread_index(), None);
            match depth {
                0 => 0,
                _ => bounce(there, here, depth - 1) + 1,
            }
        })
    }
    on_each_pool(|a| assert_eq!(bounce(a, &pool_of(a.current_num_threads()), 20), 20));
}

#[test]
fn a_waiting_worker_itself_runs_what_comes_back_to_its_pool() {
    watchdog(|| {
        let (a, b) = (pool_of(1), pool_of(1));
        a.install(|| assert_eq!(b.install(|| a.install(this_thread)), this_thread()));
    });
}

#[test]
fn every_item_of_a_loop_goes_to_another_pool_and_back() {
    on_each_pool(|a| {
        let b = pool_of(a.current_num_threads());
        for each in LOOPS {
            let ran = Counter::default();
            let back_in_a = |_| a.install(|| each(2, &|_| ran.add(1)));
            a.install(|| each(8, &|_| b.install(|| each(3, &back_in_a))));
            assert_eq!(ran.get(), 48);
        }
    });
}

/// Fills both pools with jobs that then install `innermost` into the other one.
fn install_crosswise(a: &ThreadPool, innermost: fn()) {
    let workers = a.current_num_threads();
    let b = &pool_of(workers);
    let (all_taken, ended) = (&Barrier::new(2 * workers), &Counter::default());
    thread::scope(|callers| {
        for (first, second) in [(a, b), (b, a)].repeat(workers) {
            callers.spawn(move || {
                first.install(|| {
                    all_taken.wait();
                    second.install(innermost);
                    ended.add(1);
                });
            });
        }
    });
    assert_eq!(ended.get(), 2 * workers);
}

#[test]
fn callers_that_install_in_opposite_orders_both_end() {
    on_each_pool(|pool| (0..5).for_each(|_| install_crosswise(pool, assert_loops_work)));
}

#[test]
fn a_spare_thread_gets_an_index_when_it_asks() {
    on_each_pool(|pool| {
        install_crosswise(pool, || {
            halve(0..8, &|_| {
                assert!(nearfork::current_thread_index().unwrap() < current_num_threads());
            });
        });
    });
}

#[test]
fn a_job_of_another_pool_spawns_into_a_scope() {
    everywhere(|workers| {
        let (other, sizes) = (pool_of(5), Log::new());
        nearfork::scope(|scope| {
            other.install(|| scope.spawn(|_| sizes.push(current_num_threads())));
        });
        assert_eq!(sizes.events(), [workers]);
    });
}

#[test]
fn a_job_opens_an_in_place_scope_on_another_pool() {
    everywhere(|_| {
        let (other, sizes) = (pool_of(5), Log::new());
        halve(0..4, &|_| {
            other.in_place_scope(|scope| scope.spawn(|_| sizes.push(current_num_threads())));
        });
        assert_eq!(sizes.events(), [5; 4]);
    });
}

#[test]
fn a_thread_that_is_adopted_in_a_scopes_body_is_woken_at_its_end() {
    watchdog(|| {
        let adopted = Counter::default();
        pool_of(1).in_place_scope(|scope| {
            scope.spawn(|_| {
                adopted.wait_for(1);
                linger();
            });
            ThreadPoolBuilder::new().num_threads(1).use_current_thread().build().unwrap();
            adopted.add(1);
        });
    });
}

#[test]
fn a_spare_runs_an_installed_job_once_the_only_thread_that_was_not_waiting_has_ended() {
    watchdog(|| {
        let (pool, other) = (OnceLock::new(), pool_of(1));
        let (waiting, freed) = (Counter::default(), Counter::default());
        thread::scope(|threads| {
            threads.spawn(|| {
                let builder = ThreadPoolBuilder::new().num_threads(2).use_current_thread();
                pool.set(builder.build().unwrap()).unwrap();
                waiting.wait_for(1);
                linger();
            });
            threads.spawn(|| {
                pool.wait().install(|| other.install(|| (waiting.add(1), freed.wait_for(1))))
            });
            waiting.wait_for(1);
            pool.wait().install(|| freed.add(1));
        });
    });
}
