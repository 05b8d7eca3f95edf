//! Runs the loop that its argument names, checks the result, and prints the seconds of one call.
//! Without an argument it prints the names. It knows nothing of nearfork.

use indicatif::{ParallelProgressIterator, ProgressBar};
use ndarray::{Array2, Axis, Zip};
use rayon::prelude::*;
use std::hint::black_box;
use std::time::{Duration, Instant};

type Loop = (&'static str, fn() -> f64);

const LOOPS: &[Loop] = &[
    ("ndarray Zip, 64 x 64", || zip(64)),
    ("ndarray axis, skewed", skewed),
    ("ndarray axis round an inner Zip, rows of 64", || nested(4096, 64)),
    ("ndarray axis round an inner Zip, rows of 1,024", || nested(256, 1024)),
    ("ndarray Zip, 2048 x 2048", || zip(2048)),
    ("ndarray par_map_collect, 2048 x 2048", map_collect),
    ("ndarray sums of rows, 2048 x 2048", row_sums),
    ("hashbrown sum, 10^6 entries", hashbrown_sum),
    ("hashbrown update, 10^6 entries", hashbrown_update),
    ("indexmap sum, 10^6 entries", indexmap_sum),
    ("indexmap enumerate and collect, 10^6 entries", indexmap_collect),
    ("indicatif progress, 10^4 items of 1 µs", progress),
];

fn main() {
    match std::env::args().nth(1) {
        Some(name) => {
            println!("{}", LOOPS.iter().find(|it| it.0 == name).expect("no such loop").1())
        }
        None => LOOPS.iter().for_each(|(name, _)| println!("{name}")),
    }
}

/// Warms up, and then times as many calls again. Returns the time of one, and the last result.
fn repeat<T>(mut work: impl FnMut() -> T) -> (f64, T) {
    let (start, mut calls) = (Instant::now(), 0);
    while start.elapsed() < Duration::from_millis(60) {
        black_box(work());
        calls += 1;
    }
    let start = Instant::now();
    (1..calls).for_each(|_| drop(black_box(work())));
    let last = work();
    (start.elapsed().as_secs_f64() / f64::from(calls), last)
}

fn checked<T: PartialEq>((seconds, result): (f64, T), expected: T) -> f64 {
    assert!(result == expected, "the loop gave a wrong result");
    seconds
}

fn table(rows: usize, columns: usize) -> Array2<f32> {
    Array2::from_shape_fn((rows, columns), |(row, column)| ((row * 31 + column) % 251) as f32)
}

fn zip(side: usize) -> f64 {
    let (from, mut to) = (table(side, side), Array2::zeros((side, side)));
    let (seconds, ()) =
        repeat(|| Zip::from(&mut to).and(&from).par_for_each(|to, from| *to = 2.0 * from + 1.0));
    checked((seconds, to), 2.0 * from + 1.0)
}

fn nested(rows: usize, columns: usize) -> f64 {
    let (from, mut to) = (table(rows, columns), Array2::zeros((rows, columns)));
    let (seconds, ()) = repeat(|| {
        let pairs = to.outer_iter_mut().into_par_iter().zip(from.outer_iter());
        pairs.for_each(|(to, from)| {
            Zip::from(to).and(from).par_for_each(|to, from| *to = from.sqrt())
        });
    });
    checked((seconds, to), from.sqrt())
}

fn spin(micros: f32) -> usize {
    let start = Instant::now();
    while start.elapsed().as_secs_f32() * 1e6 < micros {}
    1
}

/// 10,000 rows of 1 µs, but for 32 adjacent ones of 2 ms.
fn skewed() -> f64 {
    let cost = |(row, _)| if (3000..3032).contains(&row) { 2000.0 } else { 1.0 };
    let costs = Array2::from_shape_fn((10_000, 1), cost);
    checked(
        repeat(|| costs.axis_iter(Axis(0)).into_par_iter().map(|row| spin(row[0])).sum()),
        10_000usize,
    )
}

fn map_collect() -> f64 {
    let from = table(2048, 2048);
    checked(repeat(|| Zip::from(&from).par_map_collect(|x| x.sqrt())), from.sqrt())
}

fn row_sums() -> f64 {
    let from = table(2048, 2048);
    let expected = Vec::from_iter(from.outer_iter().map(|row| row.sum()));
    checked(repeat(|| from.outer_iter().into_par_iter().map(|row| row.sum()).collect()), expected)
}

fn entries() -> impl Iterator<Item = (u64, u64)> {
    (0..1_000_000).map(|key| (key, key % 1000))
}

fn total() -> u64 {
    entries().map(|(key, value)| key ^ value).sum()
}

fn hashbrown_sum() -> f64 {
    let map: hashbrown::HashMap<_, _> = entries().collect();
    checked(repeat(|| map.par_iter().map(|(key, value)| key ^ value).sum()), total())
}

fn hashbrown_update() -> f64 {
    let mut map: hashbrown::HashMap<_, _> = entries().map(|(key, _)| (key, 0)).collect();
    let (seconds, ()) = repeat(|| map.par_iter_mut().for_each(|(key, value)| *value = key % 1000));
    checked((seconds, map), entries().collect())
}

fn indexmap_sum() -> f64 {
    let map: indexmap::IndexMap<_, _> = entries().collect();
    checked(repeat(|| map.par_iter().map(|(key, value)| key ^ value).sum()), total())
}

fn indexmap_collect() -> f64 {
    let map: indexmap::IndexMap<_, _> = entries().collect();
    let mixed =
        || map.par_values().enumerate().map(|(place, value)| place as u64 ^ value).collect();
    checked(repeat(mixed), Vec::from_iter(entries().map(|(key, value)| key ^ value)))
}

fn progress() -> f64 {
    let work = || {
        (0..10_000).into_par_iter().progress_with(ProgressBar::hidden()).map(|_| spin(1.0)).sum()
    };
    checked(repeat(work), 10_000usize)
}
