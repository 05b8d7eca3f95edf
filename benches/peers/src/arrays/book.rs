//! The examples of the book's chapter on arrays, and zips of `par_elements`, against serial ndarray.

use std::{cell::RefCell, hint::black_box};

use ndarray::{Array1, Array2, ArrayView1, Axis, Zip, s};
use nearfork::{array::par_zip, prelude::*};
use peers::{Bench, Row, Target};

use super::{noise, repeated};

/// May change the first array, and returns a number that depends on its other results.
type Work = fn(&mut Array2<f64>, &Array2<f64>) -> f64;

const TABLE: (usize, usize) = (16_384, 256);
const GRID: (usize, usize) = (1000, 1000);

#[allow(clippy::reversed_empty_ranges, reason = "ndarray counts negative indices from the end")]
macro_rules! neighbours {
    ($grid:ident) => {
        [s![..-2, 1..-1], s![2.., 1..-1], s![1..-1, ..-2], s![1..-1, 2..]].map(|it| $grid.slice(it))
    };
}

fn first_greatest(row: ArrayView1<'_, f64>) -> usize {
    let keep =
        |best: (usize, f64), (at, &x): (usize, &f64)| if x > best.1 { (at, x) } else { best };
    row.iter().enumerate().fold((0, row[0]), keep).0
}

#[allow(clippy::reversed_empty_ranges, reason = "ndarray counts negative indices from the end")]
const ROWS: &[(&str, (usize, usize), Work, Work)] = &[
    (
        "book: centre the columns",
        TABLE,
        |samples, _| {
            let means = samples.par_mean_axis(Axis(0)).unwrap();
            par_zip(Zip::from(samples).and_broadcast(&means)).for_each(|(x, mean)| *x -= mean);
            0.0
        },
        |samples, _| {
            *samples -= &samples.mean_axis(Axis(0)).unwrap();
            0.0
        },
    ),
    (
        "book: stencil",
        GRID,
        |next, heat| {
            let [n, s, w, e] = neighbours!(heat);
            par_zip(Zip::from(n).and(s).and(w).and(e))
                .map_assign_into(next.slice_mut(s![1..-1, 1..-1]), |(n, s, w, e)| {
                    (n + s + w + e) / 4.0
                });
            0.0
        },
        |next, heat| {
            let [n, s, w, e] = neighbours!(heat);
            (Zip::from(n).and(s).and(w).and(e))
                .map_assign_into(next.slice_mut(s![1..-1, 1..-1]), |n, s, w, e| {
                    (n + s + w + e) / 4.0
                });
            0.0
        },
    ),
    (
        "book: pooling",
        GRID,
        |_, image| {
            let blocks = Zip::from(image.exact_chunks((4, 4)));
            black_box(par_zip(blocks).map_collect(|(block,)| block.sum() / 16.0))[[9, 9]]
        },
        |_, image| {
            let blocks = Zip::from(image.exact_chunks((4, 4)));
            black_box(blocks.map_collect(|block| block.sum() / 16.0))[[9, 9]]
        },
    ),
    (
        "book: greatest of each row",
        TABLE,
        |_, scores| scores.par_max_axis(Axis(1)).unwrap().1.sum() as f64,
        |_, scores| scores.map_axis(Axis(1), first_greatest).sum() as f64,
    ),
    (
        "book: count in each column",
        TABLE,
        |_, scores| {
            let count = |high: u32, score: &f64| high + u32::from(*score > 0.9);
            scores.par_fold_axis(Axis(0), || 0, count, |a, b| a + b).sum().into()
        },
        |_, scores| scores.fold_axis(Axis(0), 0, |high, x| high + u32::from(*x > 0.9)).sum().into(),
    ),
    (
        "book: normalise the rows",
        TABLE,
        |samples, _| {
            samples.par_rows_mut().for_each(|mut row| row /= row.dot(&row).sqrt());
            0.0
        },
        |samples, _| {
            samples.rows_mut().into_iter().for_each(|mut row| row /= row.dot(&row).sqrt());
            0.0
        },
    ),
    (
        "book: sort",
        GRID,
        |_, values| {
            let mut delays = Array1::from(values.as_slice().unwrap().to_vec());
            delays.par_sort_floats();
            delays[990_000]
        },
        |_, values| {
            let mut delays = values.as_slice().unwrap().to_vec();
            delays.sort_unstable_by(f64::total_cmp);
            delays[990_000]
        },
    ),
    ("book: sum, beside rayon", GRID, |_, grid| grid.par_sum(), |_, grid| grid.sum()),
    (
        "elements: stencil",
        GRID,
        |next, heat| {
            let ([n, s, w, e], mut next) = (neighbours!(heat), next.slice_mut(s![1..-1, 1..-1]));
            (next.par_elements_mut().zip(n.par_elements()).zip(s.par_elements()))
                .zip(w.par_elements())
                .zip(e.par_elements())
                .for_each(|((((next, n), s), w), e)| *next = (n + s + w + e) / 4.0);
            0.0
        },
        |next, heat| {
            let ([n, s, w, e], next) = (neighbours!(heat), next.slice_mut(s![1..-1, 1..-1]));
            (Zip::from(next).and(n).and(s).and(w).and(e))
                .for_each(|next, n, s, w, e| *next = (n + s + w + e) / 4.0);
            0.0
        },
    ),
    (
        "elements: broadcast row",
        GRID,
        |sums, grid| {
            let row = grid.row(0);
            let rows = row.broadcast(sums.dim()).unwrap();
            sums.par_elements_mut().zip(rows.par_elements()).for_each(|(sum, x)| *sum += x);
            0.0
        },
        |sums, grid| {
            Zip::from(sums).and_broadcast(grid.row(0)).for_each(|sum, x| *sum += x);
            0.0
        },
    ),
    (
        "elements: column-major",
        GRID,
        |sums, grid| {
            let mut sums = sums.view_mut().reversed_axes();
            sums.par_elements_mut().zip(grid.t().par_elements()).for_each(|(sum, x)| *sum += x);
            0.0
        },
        |sums, grid| {
            Zip::from(sums.view_mut().reversed_axes()).and(grid.t()).for_each(|sum, x| *sum += x);
            0.0
        },
    ),
];

pub fn run(bench: &Bench) {
    for &(name, shape, ours, serial) in ROWS.iter().filter(|row| bench.wants(row.0)) {
        let input = Array2::from_shape_fn(shape, |(row, column)| noise(row * shape.1 + column));
        let (mut left, mut right) = (input.clone(), input.clone());
        let is_close = |a: &f64, b: &f64| (a - b).abs() <= 1e-9 * (1.0 + b.abs());
        assert!(is_close(&ours(&mut left, &input), &serial(&mut right, &input)), "a wrong result");
        assert!(Zip::from(&left).and(&right).all(is_close), "a wrong array");

        let output = RefCell::new(left);
        let turn =
            |work: Work| repeated(&mut || _ = black_box(work(&mut output.borrow_mut(), &input)));
        let [ours, serial] = bench.compare([&mut || turn(ours), &mut || turn(serial)]);
        bench.print(Row::new(name, &ours, "serial", &serial, Target::NotSlower));
    }
}
