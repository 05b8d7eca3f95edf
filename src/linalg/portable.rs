//! The multiply for processors that have no kernel here: threads divide the result, and ndarray
//! computes each part.

use super::cuts::steps;
use super::float::Float;
use super::machine::Machine;
use super::matrix::{Matrix, MatrixMut};
use super::product::Product;
use super::scratch::with_scratch;
use super::team::Team;
use ndarray::Axis;
use ndarray::linalg::{general_mat_mul, general_mat_vec_mul};

/// A multiple of the sides of ndarray's tiles.
const UNIT: usize = 16;

/// Keeps each call of ndarray short, since it cannot be cancelled.
const LEAF_DEPTH: usize = 4096;

/// Every element goes through the same steps, whichever leaf it is in and wherever that ends.
pub(super) fn multiply<T: Float>(machine: &Machine, team: Team<'_>, product: Product<'_, T>) {
    // Each leaf packs its operands anew: make them large, once there are enough of them.
    let smallest = machine.l1 / 512;
    let side = (product.c.len() / 128).isqrt().clamp(smallest, 4 * smallest);
    let product = if product.c.rows == 1 { product.transposed() } else { product };
    let by_dots = product.b.cols == 1 && product.a.has_dense_rows();
    divide(team, product, side.max(UNIT), by_dots);
}

fn divide<T: Float>(team: Team<'_>, product: Product<'_, T>, side: usize, by_dots: bool) {
    let (rows, depth, cols) = product.shape();
    if rows.max(cols) > side {
        let (first, second) = product.halve(UNIT);
        return team
            .both(|| divide(team, first, side, by_dots), || divide(team, second, side, by_dots));
    }
    let (alpha, a, b) = (product.alpha, product.a, product.b);
    let sum_into = |mut sums: MatrixMut<'_, T>| {
        // A view may not cover memory that was never written.
        sums.fill(T::zero());
        for depths in steps(depth, LEAF_DEPTH) {
            team.obey_cancellation();
            add_product(a.col_range(depths.clone()), b.row_range(depths), sums.reborrow(), by_dots);
        }
    };
    if alpha == T::one() && product.beta.is_zero() {
        return sum_into(product.c);
    }
    // ndarray scales with one rounding in whole tiles, and with two at the edges.
    with_scratch(rows * cols, |space| {
        sum_into(MatrixMut::over(space, rows, cols, cols));
        space.iter_mut().for_each(|sum| *sum = alpha * *sum);
        product.finish_with(MatrixMut::over(space, rows, cols, cols).into_shared());
    });
}

fn add_product<T: Float>(a: Matrix<'_, T>, b: Matrix<'_, T>, c: MatrixMut<'_, T>, by_dots: bool) {
    if by_dots {
        let (x, mut y) = (b.view().remove_axis(Axis(1)), c.into_view().remove_axis(Axis(1)));
        general_mat_vec_mul(T::one(), &a.view(), &x, T::one(), &mut y);
    } else {
        general_mat_mul(T::one(), &a.view(), &b.view(), T::one(), &mut c.into_view());
    }
}
