//! Copies into dense rows, which pack operands and transpose matrices.

// Indices into arrays of registers; closures and adaptors would lose the target features.
#![allow(clippy::needless_range_loop)]

use super::vector::Vector;
use crate::linalg::matrix::{Matrix, MatrixMut};

/// The most lanes of any vector.
const MOST_LANES: usize = 16;

/// # Safety
/// The processor has `V`'s instructions. The two have one shape, and dense rows.
#[inline(always)]
pub(super) unsafe fn from_rows<V: Vector>(
    from: Matrix<'_, V::Element>,
    mut to: MatrixMut<'_, V::Element>,
) {
    let (rest, width) = (from.cols % V::LANES, V::PER_TILE_ROW * V::LANES);
    // SAFETY: the caller's contract; a mask covers the end of each row.
    unsafe {
        let mask = V::mask(rest);
        for row in 0..from.rows as isize {
            let source = from.as_ptr().offset(row * from.row_stride);
            let target = to.as_mut_ptr().offset(row * to.row_stride);
            if from.cols == width {
                // A row of a panel is too short to repay a call of `memcpy`.
                target.copy_from_nonoverlapping(source, width);
                continue;
            }
            // The optimiser would make plain loads a call of `memcpy`, too.
            let mut col = 0;
            while col + V::LANES <= from.cols {
                V::load_masked(source.add(col), V::mask(V::LANES.min(from.cols - col)))
                    .store(target.add(col));
                col += V::LANES;
            }
            if rest > 0 {
                V::load_masked(source.add(col), mask).store_masked(target.add(col), mask);
            }
        }
    }
}

/// # Safety
/// The processor has `V`'s instructions. The two have one shape, `from` has a row stride of 1, and
/// `to` has dense rows.
#[inline(always)]
pub(super) unsafe fn from_cols<V: Vector>(
    from: Matrix<'_, V::Element>,
    mut to: MatrixMut<'_, V::Element>,
) {
    for top in (0..from.rows).step_by(V::LANES) {
        for left in (0..from.cols).step_by(V::LANES) {
            let (rows, cols) = (from.rows - top, from.cols - left);
            // SAFETY: the caller's contract; the square is cut off at the edges.
            unsafe {
                let source = (
                    from.as_ptr().offset(left as isize * from.col_stride).add(top),
                    from.col_stride,
                );
                let target =
                    (to.as_mut_ptr().offset(top as isize * to.row_stride).add(left), to.row_stride);
                if rows >= V::LANES && cols >= V::LANES {
                    square::<V>(source, target, V::LANES, V::LANES);
                } else {
                    square::<V>(source, target, rows.min(V::LANES), cols.min(V::LANES));
                }
            }
        }
    }
}

/// Turns up to `LANES` columns into up to `LANES` rows. Each pointer comes with its stride.
///
/// # Safety
/// The processor has `V`'s instructions, and both sides have `rows` by `cols` elements.
#[inline(always)]
unsafe fn square<V: Vector>(
    (source, col_stride): (*const V::Element, isize),
    (target, row_stride): (*mut V::Element, isize),
    rows: usize,
    cols: usize,
) {
    // SAFETY: the caller's contract.
    unsafe {
        let down = if rows < V::LANES { Some(V::mask(rows)) } else { None };
        let across = if cols < V::LANES { Some(V::mask(cols)) } else { None };
        let mut vectors = [V::zero(); MOST_LANES];
        for col in 0..V::LANES {
            if col < cols {
                vectors[col] = V::load_some(source.offset(col as isize * col_stride), down);
            }
        }
        // Each perfect shuffle moves one bit of a vector's number into its lanes' numbers.
        for _ in 0..V::LANES.ilog2() {
            let before = vectors;
            for pair in 0..V::LANES / 2 {
                (vectors[2 * pair], vectors[2 * pair + 1]) =
                    before[pair].interleave(before[pair + V::LANES / 2]);
            }
        }
        for row in 0..V::LANES {
            if row < rows {
                vectors[row].store_some(target.offset(row as isize * row_stride), across);
            }
        }
    }
}
