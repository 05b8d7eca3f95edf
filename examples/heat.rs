//! Finds the steady temperatures of a square plate by conjugate gradients.
//!
//! ```sh
//! cargo run --release --example heat -- --side 501
//! ```
//!
//! The top edge is held at 100 degrees and the other three at 0. Every other point settles at the mean
//! of its four neighbours. That is a system of linear equations whose matrix is a stencil, so it is
//! never stored.

use std::time::Instant;

use clap::{Command, arg, value_parser};
use ndarray::{Array2, ArrayView2, Zip, s};
use nearfork::{array::par_zip, prelude::*};

const HOT_EDGE: f64 = 100.0;

/// The solver stops when the residual's length has fallen to this share of its first.
const TOLERANCE: f64 = 1e-8;

/// Writes four times each inner point of `grid`, less its four neighbours.
fn apply_stencil(grid: &Array2<f64>, result: &mut Array2<f64>) {
    let (rows, columns) = result.dim();
    let shifted = |down, right| grid.slice(s![down..down + rows, right..right + columns]);
    let cross = Zip::from(shifted(1, 1)).and(shifted(0, 1)).and(shifted(2, 1));
    par_zip(cross.and(shifted(1, 0)).and(shifted(1, 2)))
        .map_assign_into(result, |(centre, n, s, w, e)| 4.0 * centre - (n + s + w + e));
}

/// Returns the temperatures of `side` by `side` inner points, and the number of steps taken.
fn solve(side: usize) -> (Array2<f64>, usize) {
    let inner = s![1..=side, 1..=side];
    let (mut plate, mut bent) = (Array2::zeros((side, side)), Array2::zeros((side, side)));
    let mut residual = Array2::zeros((side, side));
    residual.row_mut(0).fill(HOT_EDGE);
    // A border of zeros gives every point four neighbours.
    let mut direction = Array2::zeros((side + 2, side + 2));
    direction.slice_mut(inner).assign(&residual);

    // Dot products have the same bits on any number of threads, and so has the whole solution.
    let mut error: f64 = residual.par_dot(&residual);
    let (small_enough, mut steps) = (error * TOLERANCE * TOLERANCE, 0);
    while error > small_enough {
        apply_stencil(&direction, &mut bent);
        let length = error / bent.par_dot(&direction.slice(inner));
        par_zip(Zip::from(&mut plate).and(direction.slice(inner)).and(&mut residual).and(&bent))
            .for_each(move |(point, direction, residual, bent)| {
                *point += length * direction;
                *residual -= length * bent;
            });

        let last_error = std::mem::replace(&mut error, residual.par_dot(&residual));
        let kept = error / last_error;
        par_zip(Zip::from(direction.slice_mut(inner)).and(&residual))
            .for_each(move |(direction, residual)| *direction = residual + kept * *direction);
        steps += 1;
    }
    (plate, steps)
}

/// Draws the plate in at most 16 lines, with a denser character for each ten degrees.
fn draw(plate: ArrayView2<'_, f64>) {
    const SHADES: &[u8; 10] = b" .:-=+*#%@";
    let [down, across] = [16, 40].map(|most| plate.nrows().div_ceil(most));
    let shade = |degrees: &f64| char::from(SHADES[((degrees / 10.0) as usize).min(9)]);
    for row in plate.slice(s![..;down, ..;across]).rows() {
        println!("|{}|", String::from_iter(row.iter().map(shade)));
    }
}

fn main() {
    let command =
        Command::new("heat").about("Finds the steady temperatures of a square plate").arg(
            arg!(--side <POINTS> "The points along each edge, up to 4,096")
                .value_parser(value_parser!(u16).range(1..=4096))
                .default_value("501"),
        );
    let side =
        usize::from(*command.get_matches().get_one::<u16>("side").expect("it has a default"));

    let start = Instant::now();
    let (plate, steps) = solve(side);
    let (seconds, threads) = (start.elapsed().as_secs_f64(), nearfork::current_num_threads());

    draw(plate.view());
    let (hottest, (row, column)) = plate.par_max().expect("there is a point");
    let (mean, centre) = (plate.par_mean().expect("there is a point"), plate[[side / 2; 2]]);
    println!("mean {mean:.3}, centre {centre:.3}, hottest {hottest:.3} at ({row}, {column})");
    println!("{steps} steps in {seconds:.2} s; threads: {threads}");
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Four such plates, each turned a quarter further, add up to one that is hot all over.
    #[test]
    fn the_centre_and_the_mean_are_a_quarter_of_the_hot_edge() {
        for side in [1, 3, 31] {
            let (plate, _) = solve(side);
            for found in [plate[[side / 2; 2]], plate.mean().unwrap()] {
                assert!((found - HOT_EDGE / 4.0).abs() < 1e-5, "{found} for a side of {side}");
            }
        }
    }

    #[test]
    fn each_point_is_the_mean_of_its_neighbours() {
        for around in solve(20).0.windows((3, 3)) {
            let neighbours = around[[0, 1]] + around[[2, 1]] + around[[1, 0]] + around[[1, 2]];
            assert!((around[[1, 1]] - neighbours / 4.0).abs() < 1e-5);
        }
    }
}
