//! Mini-batches: a table against NumPy and rayon, tokens against PyTorch, images and a stream.
//!
//! It needs a Python with NumPy and PyTorch: `python3`, or the one that the variable `PYTHON` names.

mod python;
mod stream;
mod tokens;

use std::time::{Duration, Instant};
use std::{hint::black_box, ops::ControlFlow, thread};

use ndarray::{Array2, Array4, ArrayView2, ShapeBuilder};
use nearfork::ThreadPoolBuilder;
use nearfork::batch::{
    Batch, Column, Epoch, ImageSteps, Loader, Plan, Preprocessor, Remainder, row_major,
};
use peers::{Bench, Row, THREADS, Target, once, timed};
use python::Python;
use rayon::prelude::*;

const ROWS: usize = 1_000_000;
const WIDTH: usize = 64;
const BATCH_SIZE: usize = 256;

pub fn run(bench: &Bench) {
    if let Some(probe) = &bench.options.probe {
        return println!("{}", stream::probe(probe));
    }
    table(bench);
    column_major(bench);
    for batch_size in [32, BATCH_SIZE] {
        tokens::run(bench, batch_size);
    }
    first_batch(bench);
    for batch_size in [32, BATCH_SIZE] {
        images(bench, 50_000, 32, ImageSteps::new().random_crop(32, 32, 4), batch_size);
    }
    images(bench, 1_024, 256, ImageSteps::new().random_crop(224, 224, 0), 32);
    stream::run(bench);
}

/// A number from 0 to 255 that looks random.
fn noise(index: usize) -> u8 {
    let spread = (index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (spread.wrapping_mul(spread >> 32) >> 56) as u8
}

fn table(bench: &Bench) {
    let work = "gather and standardize 10^6 x 64";
    if !bench.wants(work) {
        return;
    }
    let cells = Vec::from_iter((0..ROWS * WIDTH).map(|index| f32::from(noise(index))));
    let x = Array2::from_shape_vec((ROWS, WIDTH), cells).unwrap().into_shared();
    let fitted = Preprocessor::fit(x.view(), 0..ROWS, &[Column::standardize(); WIDTH]).unwrap();
    let scaling = |column| fitted.scaling(column).unwrap();
    let mean = Vec::from_iter((0..WIDTH).map(|column| scaling(column).0 as f32));
    let scale = Vec::from_iter((0..WIDTH).map(|column| scaling(column).1 as f32));
    // A loop over slices, since ndarray's `select` is much slower.
    let plain = |rows: &[usize]| {
        let (all, mut cells) = (x.as_slice().unwrap(), Vec::with_capacity(rows.len() * WIDTH));
        for &row in rows {
            let row = all[row * WIDTH..][..WIDTH].iter().zip(&mean).zip(&scale);
            cells.extend(row.map(|((cell, mean), scale)| (cell - mean) / scale));
        }
        Array2::from_shape_vec((rows.len(), WIDTH), cells).unwrap()
    };

    let loader = Loader::<Array2<f32>>::table(x.clone(), &fitted).unwrap();
    let plan = Plan::new(0..ROWS, BATCH_SIZE).unwrap().shuffle(1);
    let (epoch, order) = (plan.epoch(0), Vec::from_iter(plan.epoch(0).flat_map(|it| it.rows)));
    let is_close = |a: &f32, b: f32| (a - b).abs() < 1e-5;
    (loader.for_each(epoch.clone(), |batch| {
        assert!(batch.features.iter().zip(plain(&batch.rows)).all(|(a, b)| is_close(a, b)));
    }))
    .unwrap();

    // Every contender's consumer reads one cell of each batch.
    let read = |features: &Array2<f32>| f64::from(black_box(features)[[0, 0]]);
    let expected: f64 = order.chunks(BATCH_SIZE).map(|rows| read(&plain(rows))).sum();
    let checked = |work: &dyn Fn() -> f64| {
        let (sum, time) = timed(work);
        assert!((sum - expected).abs() < 1e-2, "a contender gave a wrong result");
        time
    };
    let lend = |epoch: Epoch| {
        let mut sum = 0.0;
        loader.for_each(epoch, |batch| sum += read(&batch.features)).unwrap();
        sum
    };
    let own = || loader.iter(epoch.clone()).unwrap().map(|it| read(&it.unwrap().features)).sum();

    let numpy = |threads| {
        let arguments = [ROWS, WIDTH, BATCH_SIZE, threads];
        let mut python = Python::start(include_str!("table.py"), &arguments);
        move || python.turn()[0]
    };
    let [lent, owned, serial, rayon, numpy, numpy_serial] = bench.compare([
        &mut || checked(&|| lend(epoch.clone())),
        &mut || checked(&own),
        &mut || nearfork::sequential(|| checked(&|| lend(epoch.clone()))),
        &mut || checked(&|| order.par_chunks(BATCH_SIZE).map(|rows| read(&plain(rows))).sum()),
        &mut numpy(THREADS),
        &mut numpy(1),
    ]);
    for (form, ours) in [("callback", &lent), ("iterator", &owned)] {
        let work = format!("{work}, {form}");
        bench.print(Row::new(&work, ours, "NumPy on two threads", &numpy, Target::Speedup(1.5)));
        bench.print(Row::new(&work, ours, "a loop with rayon", &rayon, Target::NotSlower));
    }
    let work = format!("{work}, callback on one thread");
    bench.print(Row::new(&work, &serial, "NumPy", &numpy_serial, Target::Speedup(1.5)));
}

fn images(bench: &Bench, count: usize, side: usize, crop: ImageSteps, batch_size: usize) {
    let work = format!("image steps, {count} of {side} x {side} x 3 in batches of {batch_size}");
    if !bench.wants(&work) {
        return;
    }
    let bytes = Vec::from_iter((0..count * side * side * 3).map(noise));
    let images = Array4::from_shape_vec((count, side, side, 3), bytes).unwrap().into_shared();
    let steps = crop.flip(0.5).normalize(&[0.49, 0.48, 0.45], &[0.25, 0.24, 0.26]);
    let plan = Plan::new(0..count, batch_size).unwrap().shuffle(1);
    // A turn on a pool of `threads`, for one of so many `shards`, whose consumer borrows or `owns`.
    let turn = |threads, (shard, shards), owns| {
        let pool = ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let loader = Loader::images(images.clone(), &steps).unwrap();
        let plan = plan.clone().shard(shard, shards, Remainder::Uneven).unwrap();
        let digest = move || {
            let mut sum = 0.0;
            let read = |features: &Array4<f32>| f64::from(black_box(features)[[0, 1, 16, 16]]);
            let mut add = |batch: &Batch<_>| sum += read(&batch.features);
            if owns {
                loader.iter(plan.epoch(0)).unwrap().for_each(|batch| add(&batch.unwrap()));
            } else {
                loader.for_each(plan.epoch(0), add).unwrap();
            }
            sum
        };
        let expected = nearfork::sequential(&digest);
        move || pool.install(|| once(expected, &digest))
    };
    // What the machine allows: loaders that share nothing but its caches and memory.
    let apart = Vec::from_iter((0..THREADS).map(|shard| turn(1, (shard, THREADS), false)));
    let side_by_side = || thread::scope(|scope| apart.iter().for_each(|it| _ = scope.spawn(it)));
    let [parallel, serial, separate, owned, owned_serial] = bench.compare([
        &mut turn(THREADS, (0, 1), false),
        &mut turn(1, (0, 1), false),
        &mut || timed(side_by_side).1,
        &mut turn(THREADS, (0, 1), true),
        &mut turn(1, (0, 1), true),
    ]);
    bench.print(Row::new(&work, &parallel, "one thread", &serial, Target::Speedup(1.8)));
    bench.print(Row::new(&work, &parallel, "a loader a thread", &separate, Target::NotSlower));
    let work = format!("{work}, iterator");
    bench.print(Row::new(&work, &owned, "one thread", &owned_serial, Target::Speedup(1.8)));
}

/// Rows that sleep behave like rows on cores of their own.
fn first_batch(bench: &Bench) {
    let work = "first batch of 64 rows that sleep for 1 ms, on 8 threads";
    if !bench.wants(work) {
        return;
    }
    let read = |row: usize| {
        thread::sleep(Duration::from_millis(1));
        row
    };
    let loader = Loader::samples(6400, |row, _| Ok(read(row)), Ok);
    let pool = ThreadPoolBuilder::new().num_threads(8).build().unwrap();
    let (plan, expected) = (Plan::new(0..6400, 64).unwrap(), Vec::from_iter(0..64));
    let first = || {
        let start = Instant::now();
        let flow = loader.try_for_each(plan.epoch(0), |batch| {
            let seconds = start.elapsed().as_secs_f64();
            assert_eq!(batch.features, expected);
            ControlFlow::Break(seconds)
        });
        flow.unwrap().break_value().unwrap()
    };
    let [ours, serial] = bench.compare([&mut || pool.install(first), &mut || {
        once(expected.clone(), || (0..64).map(read).collect())
    }]);
    bench.print(Row::new(work, &ours, "one thread", &serial, Target::Speedup(6.0)));
}

fn column_major(bench: &Bench) {
    let work = "column-major 10^6 x 64, made row-major and one epoch";
    if !bench.wants(work) {
        return;
    }
    let x =
        Array2::from_shape_fn((ROWS, WIDTH).f(), |(row, it)| f32::from(noise(row * WIDTH + it)));
    let fitted = Preprocessor::fit(x.view(), 0..ROWS, &[Column::standardize(); WIDTH]).unwrap();
    let epoch = Plan::new(0..ROWS, BATCH_SIZE).unwrap().shuffle(1).epoch(0);
    let digest = |x: ArrayView2<'_, f32>| {
        let (loader, mut sum) = (Loader::<Array2<f32>>::table(x, &fitted).unwrap(), 0.0);
        loader.for_each(epoch.clone(), |batch| sum += batch.features[[0, 1]]).unwrap();
        sum
    };
    let expected = digest(x.view());
    let [copied, as_it_is] = bench
        .compare([&mut || once(expected, || digest(row_major(x.view()).view())), &mut || {
            once(expected, || digest(x.view()))
        }]);
    bench.print(Row::new(work, &copied, "an epoch as it is", &as_it_is, Target::NotSlower));
}
