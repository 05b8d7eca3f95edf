//! Loops called from inside each library's pool, where rayon pays for no hand-over.

use std::{fmt::Debug, hint::black_box, mem, time::Duration};

use num_bigint::BigUint;
use peers::{Bench, Row, Target, back_to_back};

/// Each turn warms up for this long, and is timed for as long again.
const SPAN: Duration = Duration::from_millis(3);

macro_rules! loops {
    ($module:ident, $library:ident) => {
        mod $module {
            use super::*;
            use $library::prelude::*;

            pub fn inside(work: impl FnOnce() -> f64 + Send) -> f64 {
                $library::scope(|_| work())
            }

            /// Returns the middle cell after some steps.
            pub fn stencil(grids: &mut [Vec<f32>; 2], side: usize) -> f32 {
                let [from, to] = grids;
                // Only a step can put this cell right again.
                let middle = side * (side / 2) + side / 2;
                to[middle] = f32::NAN;
                for _ in 0..STEPS {
                    let rows = to.par_chunks_mut(side).enumerate();
                    rows.for_each(|(y, row)| relax(row, from, y));
                    mem::swap(from, to);
                }
                from[middle]
            }

            pub fn sum(numbers: &[u64]) -> u64 {
                numbers.par_iter().map(|n| n >> 32).sum()
            }

            pub fn dot(values: &[f64]) -> f64 {
                values.par_iter().zip(values).map(|(a, b)| a * b).sum()
            }

            pub fn map_into(numbers: &[u64], out: &mut Vec<u64>) -> u64 {
                numbers.par_iter().map(|&n| mix(n)).collect_into_vec(out);
                out[out.len() / 3] ^ out[out.len() - 1]
            }

            pub fn product_by_reducing(last: u32) -> Option<BigUint> {
                (1..last + 1).into_par_iter().map(BigUint::from).reduce_with(|a, b| a * b)
            }

            pub fn product_by_folding(last: u32) -> Option<BigUint> {
                let parts =
                    (1..last + 1).into_par_iter().fold_with(BigUint::from(1u8), |a, n| a * n);
                parts.reduce_with(|a, b| a * b)
            }

            /// Counts the nodes of a tree in which, below the top, just under one in four has children.
            pub fn unbalanced(seed: u64, depth: u32) -> u64 {
                if depth > 6 && (mix(mix(seed)) % 1000 >= 249 || depth > 200) {
                    return 1;
                }
                let child = |n| unbalanced(mix(seed ^ n).wrapping_add(n + 1), depth + 1);
                1 + (0..4).into_par_iter().map(child).sum::<u64>()
            }

            /// Sums `size` numbers from `first`, through a tree with ten children for each node.
            pub fn skynet(first: u64, size: u64) -> u64 {
                let child = |n| skynet(first + n * (size / 10), size / 10);
                if size == 1 { first } else { (0..10).into_par_iter().map(child).sum() }
            }
        }
    };
}

loops!(ours, nearfork);
loops!(peer, rayon);

/// Prints a row for a call of one of the functions above.
macro_rules! row {
    ($bench:expr, $work:expr, $target:expr, $function:ident $arguments:tt) => {
        if $bench.wants(&$work) {
            let expected = peer::$function $arguments;
            let mut turn = |is_ours| match is_ours {
                true => ours::inside(|| repeat(&expected, || ours::$function $arguments)),
                false => peer::inside(|| repeat(&expected, || peer::$function $arguments)),
            };
            // Both work on the same memory.
            let turn = std::cell::RefCell::new(&mut turn);
            let [ours, rayon] =
                $bench.compare([&mut || turn.borrow_mut()(true), &mut || turn.borrow_mut()(false)]);
            $bench.print(Row::new(&$work, &ours, "rayon", &rayon, $target));
        }
    };
}

pub fn run(bench: &Bench) {
    for side in [128, 384, 1024] {
        // Each cell is already the mean of its neighbours, so every call has the same result.
        let plate = Vec::from_iter((0..side * side).map(|cell| (cell / side + cell % side) as f32));
        let (grids, work) =
            (&mut [plate.clone(), plate], format!("{STEPS} stencil steps, {side} x {side}"));
        row!(bench, work, Target::Speedup(1.1), stencil(grids, side));
    }
    for exponent in [3, 5, 7] {
        let numbers = Vec::from_iter((0..10u64.pow(exponent)).map(mix));
        // Small whole numbers, so that every order of addition gives the same sum.
        let (values, out) = (Vec::from_iter(numbers.iter().map(|n| (n & 15) as f64)), &mut vec![]);
        let (work, target) = (|name| format!("{name}, 10^{exponent} items"), Target::Speedup(0.97));
        row!(bench, work("sum"), target, sum(black_box(&numbers)));
        row!(bench, work("dot product"), target, dot(black_box(&values)));
        row!(bench, work("map into a kept Vec"), target, map_into(&numbers, out));
    }
    let target = Target::Speedup(1.5);
    row!(bench, "product of 1 to 30,000 by reduce_with", target, product_by_reducing(30_000));
    let target = Target::Speedup(1.0);
    row!(bench, "product of 1 to 30,000 by fold_with", target, product_by_folding(30_000));
    row!(bench, "unbalanced tree, a loop of four a node", target, unbalanced(black_box(1), 0));
    row!(bench, "skynet, 10^6 leaves", target, skynet(0, black_box(1_000_000)));
}

const STEPS: usize = 10;

fn repeat<T: PartialEq + Debug + Clone>(expected: &T, work: impl FnMut() -> T) -> f64 {
    back_to_back(SPAN, expected.clone(), work)
}

fn mix(n: u64) -> u64 {
    let n = n.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    n ^ n >> 29
}

/// Sets each inner cell of a row to the mean of its neighbours. Both libraries call this one copy.
#[inline(never)]
fn relax(row: &mut [f32], grid: &[f32], y: usize) {
    let side = row.len();
    if y > 0 && y < side - 1 {
        let [up, own, down] = [y - 1, y, y + 1].map(|y| &grid[y * side..][..side]);
        for x in 1..side - 1 {
            row[x] = 0.25 * (up[x] + down[x] + own[x - 1] + own[x + 1]);
        }
    }
}
