//! Processors without a kernel of ours: ndarray multiplies the leaves.

use super::cuts::steps;
use super::machine::Machine;
use super::number::Number;
use super::product::Product;
use super::team::Team;
use ndarray::Axis;
use ndarray::linalg::{general_mat_mul, general_mat_vec_mul};

/// A multiple of the sides of ndarray's tiles.
const UNIT: usize = 16;

/// Keeps each call of ndarray short, since it cannot be cancelled.
const LEAF_DEPTH: usize = 4096;

/// Where a leaf ends can change how ndarray rounds, so the leaves depend on the shape alone.
pub(super) fn multiply<T: Number>(machine: &Machine, team: Team<'_>, product: Product<'_, T>) {
    // Each leaf packs its operands anew: make them large, once there are enough of them.
    let smallest = machine.l1 / 512;
    let side = (product.c.len() / 128).isqrt().clamp(smallest, 4 * smallest);
    divide(team, product, side.max(UNIT));
}

fn divide<T: Number>(team: Team<'_>, mut product: Product<'_, T>, side: usize) {
    if product.c.rows.max(product.c.cols) <= side {
        for depths in steps(product.a.cols, LEAF_DEPTH) {
            team.obey_cancellation();
            leaf(product.step(depths));
        }
        return;
    }
    let (first, second) = product.halve(UNIT);
    team.both(|| divide(team, first, side), || divide(team, second, side));
}

fn leaf<T: Number>(product: Product<'_, T>) {
    let product = if product.c.rows == 1 { product.transposed() } else { product };
    let Product { alpha, a, b, beta, mut c } = product;
    if beta.is_zero() {
        // A view may not cover memory that was never written.
        c.fill(T::zero());
    }
    if b.cols == 1 && a.has_dense_rows() {
        let (x, mut y) = (b.view().remove_axis(Axis(1)), c.into_view().remove_axis(Axis(1)));
        general_mat_vec_mul(alpha, &a.view(), &x, beta, &mut y);
    } else {
        general_mat_mul(alpha, &a.view(), &b.view(), beta, &mut c.into_view());
    }
}
