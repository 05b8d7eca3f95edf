//! Criterion benchmarks of the sorts, beside rayon and std: `cargo bench --bench sort -- numbers`.

#[path = "workloads/keys.rs"]
mod keys;

use std::time::Duration;

use criterion::{BatchSize, BenchmarkId, Criterion, Throughput};
use keys::Shape;
use nearfork::slice::{ParallelSlice, ParallelSliceMut as Ours};
use rayon::slice::ParallelSliceMut as Rayon;

type Job<T> = fn(&mut [T]);

const LIBRARIES: [&str; 3] = ["nearfork", "rayon", "std"];

const CASES: [(Shape, usize); 6] = [
    (Shape::Random, 1000),
    (Shape::Random, 1_000_000),
    (Shape::Few(100), 1_000_000),
    (Shape::Reversed, 1_000_000),
    (Shape::NearlySorted(100), 1_000_000),
    (Shape::Zipf, 1_000_000),
];

/// Times each named job on fresh copies of each case.
fn compare<'a, T: Clone>(
    criterion: &mut Criterion,
    group: &str,
    make: fn(Shape, usize, u64) -> Vec<T>,
    jobs: impl IntoIterator<Item = (&'a str, Job<T>)> + Clone,
) {
    let mut group = criterion.benchmark_group(group);
    for (shape, len) in CASES {
        let input = make(shape, len, 1);
        group.throughput(Throughput::Elements(len as u64));
        for (name, job) in jobs.clone() {
            group.bench_function(BenchmarkId::new(name, format!("{shape:?}/{len}")), |bencher| {
                bencher.iter_batched_ref(
                    || input.clone(),
                    |items| job(items),
                    BatchSize::PerIteration,
                )
            });
        }
    }
}

/// Names the same job by nearfork, rayon and std.
fn by_each<T>(jobs: [Job<T>; 3]) -> impl Iterator<Item = (&'static str, Job<T>)> + Clone {
    LIBRARIES.into_iter().zip(jobs)
}

fn main() {
    let criterion = &mut Criterion::default()
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .sample_size(10)
        .configure_from_args();

    let sorts = by_each([Ours::par_sort_unstable, Rayon::par_sort_unstable, <[_]>::sort_unstable]);
    compare(criterion, "numbers", Shape::keys, sorts);

    let sorts = by_each::<(u64, u64)>([
        |items| Ours::par_sort_unstable_by_key(items, |record| record.0),
        |items| Rayon::par_sort_unstable_by_key(items, |record| record.0),
        |items| items.sort_unstable_by_key(|record| record.0),
    ]);
    compare(criterion, "unstable_records", Shape::records, sorts);

    let sorts = by_each::<(u64, u64)>([
        |items| Ours::par_sort_by_key(items, |record| record.0),
        |items| Rayon::par_sort_by_key(items, |record| record.0),
        |items| items.sort_by_key(|record| record.0),
    ]);
    compare(criterion, "stable_records", Shape::records, sorts);

    let sorts = by_each([Ours::par_sort, Rayon::par_sort, <[_]>::sort]);
    compare(criterion, "stable_strings", Shape::strings, sorts);

    let argsort: Job<u64> = |items| drop(std::hint::black_box(items.par_argsort()));
    let median: Job<u64> = |items| _ = Ours::par_select_nth_unstable(items, items.len() / 2);
    compare(criterion, "ranks", Shape::keys, [("argsort", argsort), ("median", median)]);

    criterion.final_summary();
}
