//! Criterion benchmarks of `linalg`, beside ndarray. Throughput counts operations, or bytes moved.
//!
//! These follow a change over time: `cargo bench --bench matmul -- f64`. The comparison with faer
//! is the `matmul` suite of `benches/peers`.

use std::{any::type_name, hint::black_box, time::Duration};

use criterion::{BenchmarkId, Criterion, Throughput};
use ndarray::{Array, Array2, Dimension, IntoDimension, NdFloat, linalg::general_mat_mul};
use nearfork::linalg::{Element, batched_matmul, matmul_into, transpose_into};

/// Rows, inner dimension and columns: one shape for each path.
const SHAPES: [(usize, usize, usize); 9] = [
    (4, 4, 4),
    (64, 64, 64),
    (257, 257, 257),
    (1024, 1024, 1024),
    (64, 2048, 2048),
    (50_000, 16, 16),
    (16, 50_000, 16),
    (2048, 2048, 1),
    (1, 2048, 2048),
];

fn ramp<T: NdFloat, D: Dimension>(shape: impl IntoDimension<Dim = D>) -> Array<T, D> {
    let mut values = (1..100).cycle().map(|value| T::from(value).expect("it is small"));
    Array::from_shape_simple_fn(shape, || values.next().expect("a cycle has no end"))
}

fn products<T: Element + NdFloat>(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group(format!("matmul_{}", type_name::<T>()));
    for (rows, depth, cols) in SHAPES {
        let (a, b): (Array2<T>, Array2<T>) = (ramp((rows, depth)), ramp((depth, cols)));
        let (mut c, shape) = (Array2::zeros((rows, cols)), format!("{rows}x{depth}x{cols}"));
        group.throughput(Throughput::Elements(2 * (rows * depth * cols) as u64));
        group.bench_function(BenchmarkId::new("nearfork", &shape), |bencher| {
            bencher.iter(|| {
                matmul_into(T::one(), black_box(a.view()), b.view(), T::zero(), c.view_mut())
            })
        });
        group.bench_function(BenchmarkId::new("ndarray", &shape), |bencher| {
            bencher.iter(|| general_mat_mul(T::one(), black_box(&a), &b, T::zero(), &mut c))
        });
    }
}

fn batches(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("batched_matmul");
    for (len, side) in [(10_000, 4), (256, 32), (8, 256)] {
        let a = ramp::<f32, _>((len, side, side));
        group.throughput(Throughput::Elements(2 * (len * side.pow(3)) as u64));
        group.bench_function(BenchmarkId::new("nearfork", format!("{len}x{side}")), |bencher| {
            bencher.iter(|| batched_matmul(black_box(a.view()), a.view()))
        });
    }
}

fn transposes(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("transpose");
    for side in [100, 2048] {
        let (a, mut out) = (ramp::<f64, _>((side, side)), Array2::zeros((side, side)));
        group.throughput(Throughput::Bytes((a.len() * size_of::<f64>()) as u64));
        group.bench_function(BenchmarkId::new("nearfork", side), |bencher| {
            bencher.iter(|| transpose_into(black_box(a.view()), out.view_mut()))
        });
        group.bench_function(BenchmarkId::new("ndarray", side), |bencher| {
            bencher.iter(|| out.assign(&black_box(a.t())))
        });
    }
}

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .sample_size(10)
        .configure_from_args();
    products::<f64>(&mut criterion);
    products::<f32>(&mut criterion);
    batches(&mut criterion);
    transposes(&mut criterion);
    criterion.final_summary();
}
