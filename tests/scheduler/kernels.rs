//! `fib` through `join` against its serial twin.

use crate::harness::*;
use crate::support::watchdog::watchdog;
use nearfork::kernels::{fib, fib_serial};

#[test]
fn both_versions_give_the_fibonacci_numbers() {
    everywhere(|_| {
        let (mut current, mut next) = (0, 1);
        for n in 0..=20 {
            assert_eq!((fib(n).unwrap(), fib_serial(n).unwrap()), (current, current));
            (current, next) = (next, current + next);
        }
    });
}

#[test]
fn a_result_past_u64_is_refused_before_any_work() {
    watchdog(|| {
        for n in [94, 1000, u32::MAX] {
            assert!(fib(n).is_err() && fib_serial(n).is_err());
        }
    });
}
