//! A `with_affinity` loop ends even if a worker never comes for its share.

use crate::harness::*;
use crate::support::watchdog::watchdog;
use nearfork::ThreadPoolBuilder;
use nearfork::prelude::*;
use std::thread;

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
