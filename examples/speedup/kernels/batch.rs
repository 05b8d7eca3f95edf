//! One shuffled epoch of standardized mini-batches.

use super::{Forms, Kernel, grouped, scrambled};
use crate::{Report, Result, Runner};
use ndarray::Array2;
use nearfork::batch::{Column, Loader, Plan, Preprocessor};

pub const KERNEL: Kernel =
    Kernel { name: "batch", size_means: "rows of 64 features", default_size: 200_000, run };

const WIDTH: usize = 64;
const BATCH_SIZE: usize = 256;

fn run(rows: usize, runner: &Runner) -> Result<Report> {
    let seeds = scrambled(rows);
    let cell =
        |(row, column): (usize, usize)| f32::from(seeds[row].rotate_right(column as u32) as u8);
    let table = Array2::from_shape_fn((rows, WIDTH), cell);
    let fitted = Preprocessor::fit(table.view(), 0..rows, &[Column::standardize(); WIDTH])?;
    let loader = Loader::<Array2<f32>>::table(table.view(), &fitted)?;
    let plan = Plan::new(0..rows, BATCH_SIZE)?.shuffle(1);

    // The other two forms build each batch with a plain loop, and return its first cell.
    let scalings = (0..WIDTH).filter_map(|column| fitted.scaling(column));
    let (means, scales): (Vec<_>, Vec<_>) = scalings.map(|(a, b)| (a as f32, b as f32)).unzip();
    let first_cell = |rows: &Vec<usize>| {
        let mut batch = Vec::with_capacity(rows.len() * WIDTH);
        for &row in rows {
            let cells = table.row(row).to_slice().expect("the table is row-major");
            batch.extend(
                cells.iter().zip(&means).zip(&scales).map(|((x, mean), scale)| (x - mean) / scale),
            );
        }
        std::hint::black_box(batch)[0]
    };
    runner.compare(Forms {
        title: format!("batches of {} x {WIDTH}", grouped(rows)),
        input: &|| (plan.epoch(0), Vec::from_iter(plan.epoch(0).map(|batch| batch.rows))),
        serial: &|(_, batches)| batches.iter().map(first_cell).collect::<Vec<_>>(),
        nearfork: &|(epoch, _batches)| {
            let mut cells = Vec::new();
            let outcome = loader.for_each(epoch, |batch| cells.push(batch.features[[0, 0]]));
            outcome.expect("every cell is finite");
            cells
        },
        rayon: &|(_, batches)| {
            use rayon::prelude::*;
            batches.par_iter().map(first_cell).collect()
        },
        agree: |a, b| a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (a - b).abs() < 1e-4),
    })
}
