//! Criterion benchmarks of ten iterator pipelines, beside rayon.
//!
//! These follow a change over time: `cargo bench --bench iterators -- zip-dot`. To compare the
//! libraries on a busy machine, use `benches/peers`.

#[allow(dead_code, reason = "`benches/peers` also checks the results")]
#[path = "workloads/pipelines.rs"]
mod pipelines;

use std::time::Duration;

use criterion::{BenchmarkId, Criterion};
use pipelines::{Input, NEARFORK, RAYON};

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_millis(500))
        .sample_size(10)
        .configure_from_args();
    let mut inputs = [1_000, 100_000].map(Input::new);
    for ((name, ours), (_, rayon)) in NEARFORK.into_iter().zip(RAYON) {
        let mut group = criterion.benchmark_group(name);
        for input in &mut inputs {
            for (library, pipeline) in [("nearfork", ours), ("rayon", rayon)] {
                let id = BenchmarkId::new(library, input.numbers.len());
                group.bench_function(id, |bencher| bencher.iter(|| pipeline(input)));
            }
        }
    }
    criterion.final_summary();
}
