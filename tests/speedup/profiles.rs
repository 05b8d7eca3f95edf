//! What a profile runs, and what it leaves behind.

use nearfork::kernels::fib;
use nearfork::prelude::*;
use nearfork::speedup::{Profile, SpeedupError};
use nearfork::{ThreadPoolBuilder, current_num_threads, join};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{sync::mpsc, thread};

#[test]
fn every_fork_is_counted_from_anywhere() {
    let forks = || Profile::measure(4, || fib(12)).unwrap().forks;
    let pool = ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    assert_eq!([nearfork::sequential(forks), forks(), pool.install(forks)], [232; 3]);
    assert_eq!(Profile::measure(4, || pool.install(|| fib(12))).unwrap().forks, 232);
}

#[test]
fn the_code_stays_on_this_thread_and_sees_the_stated_cores() {
    let (here, mut inputs, mut seen) = (thread::current().id(), 0.., Vec::new());
    let program = |input| {
        (0..500).into_par_iter().for_each(|_| assert_eq!(thread::current().id(), here));
        seen.push((input, current_num_threads()));
    };
    Profile::measure_with_input(48, || inputs.next().unwrap(), program).unwrap();
    assert_eq!(seen, Vec::from_iter((0..).zip([1, 48, 1, 48, 1, 48, 48, 48, 48])));
}

#[test]
fn results_are_right_when_split_for_many_cores() {
    let keys = Vec::from_iter((0..20_000u32).map(|n| n.wrapping_mul(2_654_435_761)));
    let mut expected = Vec::from_iter(keys.iter().copied().filter(|key| key % 3 > 0));
    expected.sort();
    let profile = Profile::measure(64, || {
        let mut kept: Vec<_> = keys.par_iter().copied().filter(|key| key % 3 > 0).collect();
        kept.par_sort();
        assert_eq!(kept, expected);
    });
    assert!(profile.unwrap().forks >= 63);
}

#[test]
#[cfg(feature = "ndarray")]
fn a_multiply_splits_for_the_stated_cores() {
    let a = ndarray::Array2::<f32>::ones((160, 160));
    let multiply = || nearfork::linalg::matmul(a.view(), a.view()).unwrap();
    let forks = |cores| Profile::measure(cores, multiply).unwrap().forks;
    assert_eq!((forks(1), forks(64) > 0), (0, true));
}

#[test]
fn code_that_never_forks_has_no_parallelism() {
    let profile = Profile::measure(64, || ()).unwrap();
    assert_eq!((profile.forks, profile.parallelism(), profile.serial_fraction()), (0, 1.0, 1.0));
    assert!(profile.to_string().contains("ignoring memory bandwidth"), "{profile}");
}

#[test]
fn a_panic_passes_through_and_ends_the_measurement() {
    let pool = ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    pool.install(|| {
        let mut runs = 1..;
        let program = || {
            let is_last = runs.next() == Some(9);
            join(|| assert!(!is_last), || ())
        };
        assert!(catch_unwind(AssertUnwindSafe(|| Profile::measure(64, program))).is_err());
        assert_eq!(current_num_threads(), 2);
        // This ends only if the second arm can be stolen again.
        let (sender, receiver) = mpsc::channel();
        join(move || receiver.recv().unwrap(), move || sender.send(()).unwrap());
    });
}

#[test]
fn no_cores_is_an_error() {
    let outcome = Profile::measure(0, || ());
    assert!(matches!(outcome, Err(SpeedupError::CountOutOfRange { count: 0, .. })), "{outcome:?}");
}

#[test]
#[should_panic = "`cores` must not be zero"]
fn predicting_for_no_cores_panics() {
    Profile::measure(1, || ()).unwrap().predict(0);
}
