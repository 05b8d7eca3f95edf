//! The array targets. A row's name starts with its file's, which serves as a filter.

mod book;
mod iterators;
mod layouts;
mod reductions;
mod zips;

use peers::{Bench, timed};

/// What a turn should take, so that a short call is timed many times over.
const TURN_SECONDS: f64 = 0.002;

pub fn run(bench: &Bench) {
    zips::run(bench);
    reductions::run(bench);
    book::run(bench);
    iterators::run(bench);
}

/// The time of one call among several. The first is not counted, unless it takes several turns' time.
fn repeated(work: &mut dyn FnMut()) -> f64 {
    let ((), first) = timed(&mut *work);
    if first > 4.0 * TURN_SECONDS {
        return first;
    }
    let (mut calls, mut total, mut batch) = (0_u32, 0.0, 1);
    while total < TURN_SECONDS {
        total += timed(|| (0..batch).for_each(|_| work())).1;
        calls += batch;
        batch = calls.div_ceil(2);
    }
    total / f64::from(calls)
}

/// A number from 0 to 1 that looks random, and that NumPy's script can make too.
fn noise(index: usize) -> f64 {
    (index as u64 * 2_654_435_761 % 1021) as f64 / 1024.0
}
