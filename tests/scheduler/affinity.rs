//! A `with_affinity` loop ends even if a worker never comes for its share.

use crate::harness::*;
use crate::support::watchdog::{wait_until, watchdog};
use nearfork::ThreadPoolBuilder;
use nearfork::prelude::*;
use nearfork::topology::Topology;
use std::thread;
use std::time::Duration;

fn assert_a_pass_ends() {
    let items: Vec<_> = (0..64).into_par_iter().with_affinity().collect();
    assert_eq!(items, indices_below(64));
}

#[test]
fn callers_that_take_the_workers_seats_all_finish() {
    on_each_global_pool(|_| {
        thread::scope(|callers| {
            for _ in 0..4 {
                callers.spawn(|| (0..200).for_each(|_| assert_a_pass_ends()));
            }
        });
    });
}

#[test]
fn the_share_of_a_worker_that_sleeps_on_a_callers_seat_is_taken() {
    on_each_global_pool(|_| {
        nearfork::scope(|_| {
            assert!(nearfork::current_thread_index().is_some());
            thread::spawn(assert_a_pass_ends).join().unwrap();
        });
    });
}

#[test]
fn the_share_of_a_worker_in_its_start_handler_is_taken() {
    watchdog(|| {
        let passes = Counter::default();
        let ended = passes.clone();
        let builder = ThreadPoolBuilder::new().start_handler(move |index| ended.wait_for(index));
        builder.num_threads(2).build().unwrap().install(assert_a_pass_ends);
        passes.add(1);
    });
}

#[test]
fn a_stuck_share_crosses_nodes_late_in_a_loop() {
    watchdog(|| {
        let machine = Topology::builder().node(0, [0]).node(1, [1]).node(2, [2]).build().unwrap();
        let pool = ThreadPoolBuilder::new().topology(machine).num_threads(3).build().unwrap();
        pool.install(|| {
            let (dealer, started) = (this_thread(), Counter::default());
            let item = |_| {
                started.add(1);
                if this_thread() == dealer {
                    started.wait_for(3);
                } else {
                    // The one free worker must then idle for far longer than one search lasts.
                    thread::sleep(Duration::from_millis(50));
                }
            };
            with_workers_occupied(1, |_| (0..3).into_par_iter().with_affinity().for_each(item));
        });
    });
}

#[test]
fn a_yield_takes_an_arm_that_was_forked_inside_the_loop() {
    watchdog(|| {
        let (started, taken) = (Counter::default(), Counter::default());
        let item = |index| {
            started.add(1);
            started.wait_for(2);
            if index == 0 {
                nearfork::join(|| taken.wait_for(1), || taken.add(1));
            } else {
                wait_until(|| nearfork::yield_now().is_some() && taken.get() == 1);
            }
        };
        pool_of(2).install(|| (0..2).into_par_iter().with_affinity().for_each(item));
    });
}
