//! Sizing a pool by a factor of the usable CPUs, between a minimum and a maximum.

use crate::support::child::Child;
use nearfork::ThreadPoolBuilder;
use std::{env, thread};

fn cpus() -> usize {
    thread::available_parallelism().unwrap().get()
}

fn size(builder: ThreadPoolBuilder) -> usize {
    builder.build().unwrap().current_num_threads()
}

fn per_cpu(factor: f64) -> ThreadPoolBuilder {
    ThreadPoolBuilder::new().threads_per_cpu(factor)
}

#[test]
fn a_factor_is_rounded_up() {
    assert_eq!(size(per_cpu(2.0)), 2 * cpus());
    assert_eq!(size(per_cpu(0.5)), cpus().div_ceil(2));
    assert_eq!(size(per_cpu(1.25)), (5 * cpus()).div_ceil(4));
    assert_eq!(size(per_cpu(f64::MIN_POSITIVE)), 1);
}

#[test]
fn the_bounds_hold_wherever_the_size_comes_from() {
    assert_eq!(size(per_cpu(1e-6).min_threads(3)), 3);
    assert_eq!(size(per_cpu(f64::MAX).max_threads(5)), 5);
    assert_eq!(size(ThreadPoolBuilder::new().min_threads(4).max_threads(4)), 4);
    assert_eq!(size(ThreadPoolBuilder::new().num_threads(9).max_threads(2)), 2);
    assert_eq!(size(ThreadPoolBuilder::new().num_threads(3).min_threads(0).max_threads(8)), 3);
}

#[test]
fn the_later_of_a_count_and_a_factor_wins() {
    assert_eq!(size(per_cpu(2.0).num_threads(3)), 3);
    assert_eq!(size(ThreadPoolBuilder::new().num_threads(3).threads_per_cpu(2.0)), 2 * cpus());
}

#[test]
fn an_impossible_size_is_an_error_that_names_the_setting() {
    let complaint = |builder: ThreadPoolBuilder| builder.build().unwrap_err().to_string();
    for factor in [0.0, -0.0, -1.5, f64::NAN, f64::INFINITY] {
        let complaint = complaint(per_cpu(factor));
        assert!(complaint.contains("threads_per_cpu") && complaint.contains(&factor.to_string()));
    }
    let crossed = ThreadPoolBuilder::new().min_threads(5).max_threads(4);
    assert_eq!(complaint(crossed), "min_threads (5) is above max_threads (4)");
    assert!(complaint(ThreadPoolBuilder::new().max_threads(0)).contains("max_threads"));
}

#[test]
fn the_environment_can_give_a_factor() {
    let child = Child::running(|| {
        let expected: usize = env::var("EXPECTED").unwrap().parse().unwrap();
        assert_eq!(nearfork::current_num_threads(), expected);
        assert_eq!(size(ThreadPoolBuilder::new()), expected);
        assert_eq!(size(ThreadPoolBuilder::new().max_threads(1)), 1);
    });
    let stderr =
        |value, size| child.env("NEARFORK_NUM_THREADS", value).env("EXPECTED", size).succeeds();
    assert_eq!(stderr("x0.5", cpus().div_ceil(2)), "");
    assert_eq!(stderr("x3", 3 * cpus()), "");
    for malformed in ["x", "x0", "x-1", "xNaN", "xinf", "0.5x"] {
        assert!(stderr(malformed, cpus()).contains("NEARFORK_NUM_THREADS"), "{malformed}");
    }
}
