//! Copies between two layouts, in blocks that fit the caches.

use super::cuts::middle;
use super::float::Float;
use super::kernel::Kernels;
use super::machine::Machine;
use super::matrix::{Matrix, MatrixMut};
use super::scratch::with_scratch;
use super::team::Team;

/// Lends `work` a small `matrix` with dense rows: a copy, if its own are not.
#[inline]
pub(super) fn with_dense_rows<T: Float>(
    kernels: &Kernels<T>,
    matrix: Matrix<'_, T>,
    work: impl FnOnce(Matrix<'_, T>),
) {
    if matrix.has_dense_rows() {
        return work(matrix);
    }
    let stride = matrix.cols.next_multiple_of(kernels.lanes);
    with_scratch(matrix.rows * stride, |space| {
        let mut dense = MatrixMut::over(space, matrix.rows, matrix.cols, stride);
        kernels.copy(matrix, dense.reborrow());
        work(dense.into_shared());
    });
}

/// Halves the longer side until a block and its copy fit L1 together. The blocks on the way fit
/// each larger cache in turn, whatever its size.
pub(super) fn by_blocks<T: Copy + Send + Sync>(
    machine: &Machine,
    team: Team<'_>,
    from: Matrix<'_, T>,
    to: MatrixMut<'_, T>,
    leaf: &(dyn Fn(Matrix<'_, T>, MatrixMut<'_, T>) + Sync),
) {
    /// Cuts fall between whole vectors.
    const UNIT: usize = 16;

    let longer = to.rows.max(to.cols);
    if longer <= UNIT || to.len() <= machine.l1 / 2 / size_of::<T>() {
        return leaf(from, to);
    }
    // Rows that are slices on both sides are best left whole.
    let keeps_rows = to.rows > UNIT && from.has_dense_rows() && to.has_dense_rows();
    let (from, to) = if to.rows == longer || keeps_rows {
        let at = middle(to.rows, UNIT);
        (from.split_rows(at), to.split_rows(at))
    } else {
        let at = middle(to.cols, UNIT);
        (from.split_cols(at), to.split_cols(at))
    };
    team.both(
        || by_blocks(machine, team, from.0, to.0, leaf),
        || by_blocks(machine, team, from.1, to.1, leaf),
    );
}
