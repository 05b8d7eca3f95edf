//! Criterion benchmarks of the scheduler, beside rayon and serial code.
//!
//! These follow a change over time: `cargo bench --bench scheduler -- fib`. Criterion runs one
//! contender after the other, so on a busy machine compare libraries with `benches/peers`.

mod workloads;

use std::{hint::black_box, time::Duration};

use criterion::{BenchmarkId, Criterion};
use nearfork::kernels;
use workloads::*;

/// Benchmarks the workload `$work` at one size, once for each of the libraries.
macro_rules! bench {
    ($group:ident, $size:expr, [$($library:ty),+], $work:ident($input:expr)) => {$(
        $group.bench_function(BenchmarkId::new(<$library>::NAME, $size), |bencher| {
            bencher.iter(|| $work::<$library>(black_box($input)))
        });
    )+};
}

fn fibonacci(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("fib");
    for n in [15, 28] {
        group.bench_with_input(BenchmarkId::new(Nearfork::NAME, n), &n, |bencher, &n| {
            bencher.iter(|| kernels::fib(n))
        });
        bench!(group, n, [Rayon, Serial], fib(n));
    }
}

fn tree_sums(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("tree_sum");
    for layers in [10, 20] {
        let tree = Tree::full(layers);
        bench!(group, layers, [Nearfork, Rayon, Serial], tree_sum(&tree));
    }
}

fn searches(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("queens");
    bench!(group, 11, [Nearfork, Rayon, Serial], queens(11));
    group.finish();

    let mut group = criterion.benchmark_group("unbalanced_tree");
    bench!(group, 2000, [Nearfork, Rayon, Serial], unbalanced_tree(2000));
}

fn small_loops(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("sum_of_squares");
    for n in [1, 100, 10_000, 1_000_000] {
        let items = small_numbers(n);
        bench!(group, n, [Nearfork, Rayon, Serial], sum_of_squares(&items));
    }
}

fn scope_spawns(criterion: &mut Criterion) {
    let jobs = 10_000;
    let mut group = criterion.benchmark_group("spawn_empty");
    bench!(group, jobs, [Nearfork, Rayon], spawn_empty(jobs));
    group.finish();

    let mut counts = vec![0; jobs];
    let mut group = criterion.benchmark_group("spawn_increments");
    bench!(group, jobs, [Nearfork, Rayon], spawn_increments(&mut counts));
}

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .sample_size(20)
        .configure_from_args();
    for group in [fibonacci, tree_sums, searches, small_loops, scope_spawns] {
        group(&mut criterion);
    }
    criterion.final_summary();
}
