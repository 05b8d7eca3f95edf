//! What a program runs on: the modelled machine, or this one.

use std::hint::black_box;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

pub trait Host: 'static {
    /// An `AtomicBool`.
    type Flag;

    /// Computes for that many nanoseconds.
    fn work(nanos: f64);

    /// In nanoseconds.
    fn now() -> u64;

    fn sleep(time: Duration);

    /// Starts a thread, and returns what joins it.
    fn spawn<T: Send + 'static>(main: impl FnOnce() -> T + Send + 'static) -> impl FnOnce() -> T;

    /// The nanoseconds that `f` takes.
    fn time(f: impl FnOnce()) -> f64 {
        let start = Self::now();
        f();
        (Self::now() - start) as f64
    }
}

pub struct Modelled;

impl Host for Modelled {
    type Flag = machine::sync::atomic::AtomicBool;

    fn work(nanos: f64) {
        machine::work(nanos);
    }

    fn now() -> u64 {
        machine::now()
    }

    fn sleep(time: Duration) {
        machine::thread::sleep(time);
    }

    fn spawn<T: Send + 'static>(main: impl FnOnce() -> T + Send + 'static) -> impl FnOnce() -> T {
        let thread = machine::thread::spawn(main);
        || thread.join().expect("a panic ends the run")
    }
}

pub struct Real;

/// A chain of multiplications, which touches no memory and cannot be overlapped with itself.
#[inline(never)]
fn multiply(steps: u64) {
    black_box((0..steps).fold(black_box(3_u64), |it, _| it.wrapping_mul(it) | 1));
}

impl Host for Real {
    type Flag = std::sync::atomic::AtomicBool;

    fn work(nanos: f64) {
        static STEPS_A_NANO: LazyLock<f64> = LazyLock::new(|| {
            let rate = |_| 1e5 / Real::time(|| multiply(100_000));
            median((0..101).map(rate))
        });
        multiply((nanos * *STEPS_A_NANO) as u64);
    }

    fn now() -> u64 {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        START.elapsed().as_nanos() as u64
    }

    fn sleep(time: Duration) {
        std::thread::sleep(time);
    }

    fn spawn<T: Send + 'static>(main: impl FnOnce() -> T + Send + 'static) -> impl FnOnce() -> T {
        let thread = std::thread::spawn(main);
        || thread.join().expect("the thread does not panic")
    }
}

pub fn needs_two_cores() -> Result<(), String> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    (cores > 1).then_some(()).ok_or("this needs a machine with two cores or more".into())
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
