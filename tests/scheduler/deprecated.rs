//! `Configuration` and the other ways to set up a pool that rayon has deprecated.

#![allow(deprecated)]

use crate::harness::*;
use crate::support::child::Child;
use crate::support::watchdog::watchdog;
use nearfork::{Configuration, ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};
use std::hint::black_box;
use std::{panic, thread};

#[test]
fn a_configuration_sets_the_size_names_and_stack() {
    watchdog(|| {
        let named = Configuration::new().num_threads(2).thread_name(|i| format!("old-{i}"));
        let pool = ThreadPool::new(named.stack_size(32 << 20)).unwrap();
        let names = pool.broadcast(|_| thread::current().name().unwrap().to_owned());
        assert_eq!(names, ["old-0", "old-1"]);
        // Twice std's default stack.
        assert_eq!(pool.install(|| black_box(&mut [1u8; 4 << 20])[7]), 1);
    });
}

#[test]
fn a_configuration_sets_the_handlers() {
    watchdog(|| {
        let log = Log::new();
        let [starts, panics, exits] = [(); 3].map(|()| log.clone());
        let pool = Configuration::new()
            .num_threads(1)
            .start_handler(move |_| starts.push("start"))
            .panic_handler(move |payload| panics.push(*payload.downcast().unwrap()))
            .exit_handler(move |_| exits.push("exit"))
            .build()
            .unwrap();
        pool.spawn(|| panic::resume_unwind(Box::new("panic")));
        pool.shutdown();
        assert_eq!(log.events(), ["start", "panic", "exit"]);
    });
}

#[test]
fn a_breadth_first_pool_runs_the_oldest_spawn_first() {
    watchdog(|| {
        let built = ThreadPoolBuilder::new().num_threads(1).breadth_first().build().unwrap();
        let configured = Configuration::new().num_threads(1).breadth_first().build().unwrap();
        for pool in [built, configured] {
            let log = Log::new();
            pool.install(|| (0..5).for_each(|i| nearfork::spawn(log.pusher(i))));
            assert_eq!(log.wait_for(5).events(), indices_below(5));
        }
    });
}

#[test]
fn initialize_builds_the_global_pool_once() {
    Child::running(|| {
        nearfork::initialize(Configuration::new().num_threads(5)).unwrap();
        let error = nearfork::initialize(Configuration::new().num_threads(6)).unwrap_err();
        assert!(error.is::<ThreadPoolBuildError>());
        assert_eq!(nearfork::current_num_threads(), 5);
    })
    .succeeds();
}
