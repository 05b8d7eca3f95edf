//! A multiply of views with awkward strides, beside the same values in row-major order.

use std::{any::type_name, hint::black_box};

use ndarray::{Array2, ArrayViewMut2, s};
use nearfork::prelude::*;
use peers::{Bench, Row, THREADS, Target};

use super::{Number, ours, pool, repeated, whole_numbers};

/// The step between neighbours, and whether those are the elements of a column.
type Layout = (isize, bool);

const PLAIN: Layout = (1, false);

const SHAPES: [(usize, usize, usize); 8] = [
    (8, 8, 8),
    (64, 64, 64),
    (512, 512, 512),
    (1000, 1000, 1),
    (1, 1000, 1000),
    (1000, 1000, 16),
    (1000, 8, 1000),
    (8, 100_000, 8),
];

/// A matrix that lies in its allocation as its layout says.
struct Operand<T>(Array2<T>, Layout);

impl<T: Number> Operand<T> {
    fn new(values: &Array2<T>, layout @ (step, by_columns): Layout) -> Self {
        let (lanes, len) = if by_columns { values.t().dim() } else { values.dim() };
        let mut operand = Self(Array2::zeros((lanes, len * step.unsigned_abs())), layout);
        operand.view().assign(values);
        operand
    }

    fn view(&mut self) -> ArrayViewMut2<'_, T> {
        let (step, by_columns) = self.1;
        let view = self.0.slice_mut(s![.., ..;step]);
        if by_columns { view.reversed_axes() } else { view }
    }
}

/// Prints, for each shape and step, the slowest of the operands and directions that it may apply to,
/// or with `--verbose` all of them.
pub(super) fn run<T: Number>(bench: &Bench) {
    for (shape, step) in SHAPES.into_iter().flat_map(|shape| [-1, 2, 3].map(|step| (shape, step))) {
        let (rows, depth, cols) = shape;
        let work = format!("strides {} {rows} x {depth} x {cols}, step {step}", type_name::<T>());
        if !bench.wants(&work) {
            continue;
        }
        let (a, b) = (whole_numbers::<T>(rows, depth, false), whole_numbers(depth, cols, false));
        let (pool, expected) = (pool(THREADS), a.dot(&b));
        let operands = |[of_a, of_b, of_c]: [Layout; 3]| {
            [Operand::new(&a, of_a), Operand::new(&b, of_b), Operand::new(&expected, of_c)]
        };
        let turn = |[a, b, c]: &mut [Operand<T>; 3]| {
            let (a, b, mut c) = (a.view(), b.view(), c.view());
            c.fill(T::nan());
            let time = pool.install(|| repeated(|| ours(a.view(), b.view(), c.view_mut())));
            assert!(c == expected, "a contender gave a wrong result");
            time
        };
        let row = |case: usize| {
            let (operand, by_columns, mut layouts) = (case / 2, case % 2 == 1, [PLAIN; 3]);
            layouts[operand] = (step, by_columns);
            let (mut awkward, mut plain) = (operands(layouts), operands([PLAIN; 3]));
            // A cache line arrives whole, so a product has to read the gaps too.
            let with_gaps = awkward[operand].0.clone();
            let [awkward, plain, read] =
                bench.compare([&mut || turn(&mut awkward), &mut || turn(&mut plain), &mut || {
                    pool.install(|| repeated(|| _ = black_box(with_gaps.par_sum())))
                }]);
            let work = format!(
                "{work} in {}{}",
                ["A", "B", "C"][operand],
                if by_columns { "ᵀ" } else { "" }
            );
            Row::new(&work, &awkward, "row-major", &plain, Target::Speedup(0.5))
                .beside("summing it with its gaps", &read)
        };
        let mut rows = Vec::from_iter((0..6).map(row));
        if !bench.options.verbose {
            rows.sort_by(|a, b| b.share_used.total_cmp(&a.share_used));
            rows.truncate(1);
        }
        rows.into_iter().for_each(|row| bench.print(row));
    }
}
