//! The thread count from `NEARFORK_NUM_THREADS` and `RAYON_NUM_THREADS`.

use crate::harness::*;
use crate::support::child::Child;
use nearfork::{ThreadPoolBuilder, current_num_threads, max_num_threads};
use std::{env, thread};

const OURS: &str = "NEARFORK_NUM_THREADS";
const RAYONS: &str = "RAYON_NUM_THREADS";

fn default_count() -> usize {
    thread::available_parallelism().unwrap().get()
}

/// A child that uses the global pool and checks its size against `EXPECTED`.
fn sizing_child() -> Child {
    Child::running(|| {
        let expected = env::var("EXPECTED").unwrap().parse().unwrap();
        assert_eq!(current_num_threads(), expected);
        assert_eq!(nearfork::join(|| 1, current_num_threads), (1, expected));
    })
}

#[test]
fn either_variable_sizes_the_global_pool_and_ours_wins() {
    let child = sizing_child().env("EXPECTED", 5);
    assert_eq!(child.env(OURS, 5).succeeds(), "");
    assert_eq!(child.env(RAYONS, 5).succeeds(), "");
    assert_eq!(child.env(OURS, 5).env(RAYONS, 7).succeeds(), "");
    assert_eq!(child.env(OURS, 5).env(RAYONS, "many").succeeds(), "");
}

#[test]
fn the_deprecated_variable_is_read_last() {
    let child = sizing_child().env("EXPECTED", 5);
    assert_eq!(child.env("RAYON_RS_NUM_CPUS", 5).succeeds(), "");
    for variable in [OURS, RAYONS] {
        assert_eq!(child.env("RAYON_RS_NUM_CPUS", 7).env(variable, 5).succeeds(), "");
    }
}

#[test]
fn no_value_zero_and_empty_silently_mean_the_default() {
    let child = sizing_child().env("EXPECTED", default_count());
    assert_eq!(child.succeeds(), "");
    for variable in [OURS, RAYONS] {
        assert_eq!(child.env(variable, 0).succeeds(), "");
        assert_eq!(child.env(variable, "").succeeds(), "");
    }
}

#[test]
fn a_malformed_count_gives_the_default_and_one_line_naming_the_variable() {
    let child = sizing_child().env("EXPECTED", default_count());
    for variable in [OURS, RAYONS] {
        for value in ["many", "-1", "2.5", "4 threads", "0x10", "4\n4"] {
            let stderr = child.env(variable, value).succeeds();
            assert_eq!(stderr.lines().count(), 1, "{value:?}: {stderr}");
            assert!(stderr.contains(variable), "{value:?}: {stderr}");
        }
    }
}

#[test]
fn a_count_past_the_maximum_is_clamped() {
    let child = sizing_child().env("EXPECTED", max_num_threads());
    assert_eq!(max_num_threads(), 8192);
    for variable in [OURS, RAYONS] {
        for value in ["8193", "4000000000", "99999999999999999999999"] {
            child.env(variable, value).succeeds();
        }
    }
}

#[test]
fn a_builder_follows_the_environment_unless_given_a_count() {
    let child = Child::running(|| {
        let unsized_pool = ThreadPoolBuilder::new().build().unwrap();
        assert_eq!(unsized_pool.current_num_threads(), 5);
        assert_eq!(pool_of(0).current_num_threads(), 5);
        assert_eq!(pool_of(3).current_num_threads(), 3);
    });
    child.env(OURS, 5).succeeds();
    child.env(RAYONS, 5).succeeds();
}

#[test]
fn a_malformed_count_is_reported_once_however_many_pools_read_it() {
    let child = Child::running(|| {
        assert_loops_work();
        for _ in 0..3 {
            assert_eq!(pool_of(0).current_num_threads(), default_count());
        }
    });
    assert_eq!(child.env(OURS, "many").succeeds().lines().count(), 1);
}
