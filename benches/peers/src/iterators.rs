//! The iterators' targets: ordinary pipelines against rayon, and the price of the extras.

#[path = "../../workloads/pipelines.rs"]
mod pipelines;

use std::{cell::LazyCell, cell::RefCell, hint::black_box, time::Duration};

use nearfork::prelude::*;
use peers::{Bench, Row, Target, Times, back_to_back, once, timed};
use pipelines::{Digest, Input, NEARFORK, Pipeline, RAYON, mix};

const LARGEST: u32 = 7;

/// The two libraries do different amounts of work in these, so the mean leaves them out.
const UNLIKE: [&str; 2] = ["find_first", "par_bridge"];

pub fn run(bench: &Bench) {
    for exponent in [3, 5, LARGEST] {
        against_rayon(bench, exponent);
    }
    uneven_inner_loops(bench);
    parallel_inner_loops(bench);
    for exponent in [5, 6, LARGEST] {
        deterministic(bench, exponent);
    }
    scans(bench);
}

fn against_rayon(bench: &Bench, exponent: u32) {
    let input = LazyCell::new(|| RefCell::new(Input::new(10usize.pow(exponent))));
    let mut measured = Vec::new();
    for ((name, ours), (_, rayon)) in NEARFORK.into_iter().zip(RAYON) {
        let work = format!("{name}, 10^{exponent} items");
        if !bench.wants(&work) {
            continue;
        }
        let (expected, _) = nearfork::sequential(|| repeat(ours, &mut input.borrow_mut()));
        let turn = |pipeline| {
            let (digests, time) = repeat(pipeline, &mut input.borrow_mut());
            assert_eq!(digests, expected, "a contender gave a wrong result");
            time
        };
        let times = bench.compare([&mut || turn(ours), &mut || turn(rayon)]);
        bench.print(Row::new(&work, &times[0], "rayon", &times[1], Target::NotSlower));
        if !UNLIKE.contains(&name) {
            measured.push(times);
        }
    }
    if exponent == LARGEST && measured.len() == NEARFORK.len() - UNLIKE.len() {
        let [ours, rayon] =
            [0, 1].map(|side| geometric_mean(measured.iter().map(|row| &row[side])));
        let work = format!("geometric mean of eight ordinary loops, 10^{exponent} items");
        bench.print(Row::new(&work, &ours, "rayon", &rayon, Target::Speedup(1.3)));
    }
}

/// Runs a pipeline over a million items or more. Returns digests of all that it made and changed,
/// and the mean time of one run.
fn repeat(pipeline: Pipeline, input: &mut Input) -> (Vec<u64>, f64) {
    let runs = (1_000_000 / input.numbers.len()).clamp(1, 100);
    let (mut digests, mut total) = (Vec::new(), 0.0);
    // A short run is timed with the caches filled and the workers awake.
    let warm_ups = runs / 4;
    for run in 0..warm_ups + runs {
        let (result, time) = timed(|| pipeline(black_box(input)));
        digests.push(result.digest());
        total += if run < warm_ups { 0.0 } else { time };
    }
    digests.push(input.reset());
    (digests, total / runs as f64)
}

/// The geometric mean of the rows' times in each round.
fn geometric_mean<'a>(rows: impl ExactSizeIterator<Item = &'a Times>) -> Times {
    let root = 1.0 / rows.len() as f64;
    let roots = rows.map(|times| Times(times.0.iter().map(|time| time.powf(root)).collect()));
    roots.reduce(|product, times| product.pair(&times, |a, b| a * b)).expect("there are rows")
}

fn numbers(exponent: u32) -> Vec<u64> {
    (0..10u64.pow(exponent)).map(|n| mix(n) >> 40).collect()
}

/// Unlike arrays, these have no length until they are run.
fn uneven_inner_loops(bench: &Bench) {
    let work = format!("flat_map_iter to 0 to 3 items, 10^{LARGEST} items");
    if !bench.wants(&work) {
        return;
    }
    let (numbers, inner) = (numbers(LARGEST), |&n: &u64| n..n + n % 4);
    let expected = Vec::from_iter(numbers.iter().flat_map(inner));
    let ours = || numbers.par_iter().flat_map_iter(inner).collect();
    let rayon = || {
        use rayon::iter::ParallelIterator as _;
        rayon::iter::IntoParallelIterator::into_par_iter(&numbers).flat_map_iter(inner).collect()
    };
    let [ours, rayon] =
        bench.compare([&mut || making(&expected, ours), &mut || making(&expected, rayon)]);
    bench.print(Row::new(&work, &ours, "rayon", &rayon, Target::NotSlower));
}

/// `flat_map` proper, whose inner loops can be shared out too.
fn parallel_inner_loops(bench: &Bench) {
    for inner in [4, 1000] {
        let work = format!("flat_map to parallel loops of {inner}, 10^6 items");
        if !bench.wants(&work) {
            continue;
        }
        let numbers = numbers(6);
        let rows = Vec::from_iter(numbers.chunks(inner));
        let ours = || rows.par_iter().flat_map(|&row| row).copied().collect();
        let rayon = || {
            use rayon::iter::ParallelIterator as _;
            let rows = rayon::iter::IntoParallelIterator::into_par_iter(&rows);
            rows.flat_map(|&row| row).copied().collect()
        };
        let [ours, rayon] =
            bench.compare([&mut || making(&numbers, ours), &mut || making(&numbers, rayon)]);
        bench.print(Row::new(&work, &ours, "rayon", &rayon, Target::NotSlower));
    }
}

fn making(expected: &[u64], work: impl FnOnce() -> Vec<u64>) -> f64 {
    let (made, time) = timed(work);
    assert!(made == expected, "a contender gave a wrong result");
    time
}

fn deterministic(bench: &Bench, exponent: u32) {
    let work = format!("deterministic f64 sum, 10^{exponent} items");
    if !bench.wants(&work) {
        return;
    }
    let values = Vec::from_iter(numbers(exponent).into_iter().map(|n| n as f64));
    let (expected, span) = (values.iter().sum::<f64>(), Duration::from_millis(5));
    let [fixed, adaptive] = bench.compare([
        &mut || {
            back_to_back(span, expected, || black_box(&values).par_iter().deterministic().sum())
        },
        &mut || back_to_back(span, expected, || black_box(&values).par_iter().sum()),
    ]);
    let target = Target::Within { factor: 1.1, slack: 0.0 };
    bench.print(Row::new(&work, &fixed, "adaptive", &adaptive, target));
}

fn scans(bench: &Bench) {
    let numbers = LazyCell::new(|| numbers(LARGEST));
    let serial_scan = || {
        let mut total = 0;
        Vec::from_iter(numbers.iter().map(move |n| {
            total += n;
            total
        }))
    };
    let expected = LazyCell::new(serial_scan);

    let work = format!("scan into a Vec, 10^{LARGEST} integers");
    if bench.wants(&work) {
        let [ours, serial] = bench.compare([
            &mut || making(&expected, || numbers.par_iter().copied().scan_inclusive(|a, b| a + b)),
            &mut || making(&expected, serial_scan),
        ]);
        bench.print(Row::new(&work, &ours, "serial", &serial, Target::NotSlower));
    }

    let work = format!("scan in place, 10^{LARGEST} integers");
    if bench.wants(&work) {
        let turn = |scan: fn(&mut [u64])| {
            let mut values = numbers.clone();
            let time = once((), || scan(black_box(&mut values)));
            assert_eq!(values.digest(), expected.digest(), "a contender gave a wrong result");
            time
        };
        let serial = |values: &mut [u64]| {
            let mut total = 0;
            for value in values {
                total += *value;
                *value = total;
            }
        };
        let [ours, serial] = bench
            .compare([&mut || turn(|values| values.par_scan_inclusive(|a, b| a + b)), &mut || {
                turn(serial)
            }]);
        bench.print(Row::new(&work, &ours, "serial", &serial, Target::NotSlower));
    }
}
