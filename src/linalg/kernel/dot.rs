//! Products with very few columns, as dot products of rows and columns.

// Indices into arrays of registers; closures and adaptors would lose the target features.
#![allow(clippy::needless_range_loop)]

use super::vector::Vector;
use crate::linalg::number::Number;
use crate::linalg::product::Product;

/// The rows that share each load of a column.
pub(super) const ROWS: usize = 4;

/// # Safety
/// The processor has `V`'s instructions. The shapes agree, `a` has dense rows, and `b` has from 1
/// to `V::PER_TILE_ROW` dense columns.
#[inline(always)]
pub(super) unsafe fn dots<V: Vector>(mut product: Product<'_, V::Element>) {
    // SAFETY: the caller's contract.
    unsafe {
        match product.b.cols {
            1 => all_rows::<V, 1, 2>(&mut product),
            2 => all_rows::<V, 2, 1>(&mut product),
            3 if V::PER_TILE_ROW > 2 => all_rows::<V, 3, 1>(&mut product),
            4 if V::PER_TILE_ROW > 2 => all_rows::<V, 4, 1>(&mut product),
            _ => unreachable!("too many columns for the registers"),
        }
    }
}

/// Each dot product is summed in `CHAINS` chains, which hide the latency of a multiply-add in a group
/// of rows. A row that is left over has as many, so that it rounds as the others do.
///
/// # Safety
/// As for [`dots`], with `COLS` columns.
#[inline(always)]
unsafe fn all_rows<V: Vector, const COLS: usize, const CHAINS: usize>(
    product: &mut Product<'_, V::Element>,
) {
    let rows = product.a.rows;
    // SAFETY: the caller's contract; each call stays within the rows.
    unsafe {
        for group in 0..rows / ROWS {
            some_rows::<V, ROWS, COLS, CHAINS>(product, group * ROWS);
        }
        for row in rows - rows % ROWS..rows {
            some_rows::<V, 1, COLS, CHAINS>(product, row);
        }
    }
}

/// # Safety
/// As for [`all_rows`], with `HEIGHT` rows from `top`.
#[inline(always)]
unsafe fn some_rows<V: Vector, const HEIGHT: usize, const COLS: usize, const CHAINS: usize>(
    product: &mut Product<'_, V::Element>,
    top: usize,
) {
    let Product { alpha, a, b, beta, ref mut c } = *product;
    // SAFETY: the caller's contract; `at` stays below the depth, and a mask covers what is left.
    unsafe {
        let (mut rows, mut cols) = ([a.as_ptr(); HEIGHT], [b.as_ptr(); COLS]);
        for row in 0..HEIGHT {
            rows[row] = a.as_ptr().offset((top + row) as isize * a.row_stride);
        }
        for col in 0..COLS {
            cols[col] = b.as_ptr().offset(col as isize * b.col_stride);
        }

        let (mut chains, mut at) = ([[[V::zero(); COLS]; HEIGHT]; CHAINS], 0);
        while at + CHAINS * V::LANES <= a.cols {
            for chain in 0..CHAINS {
                add_terms(rows, cols, at, None, &mut chains[chain]);
                at += V::LANES;
            }
        }
        while at < a.cols {
            add_terms(rows, cols, at, Some(V::mask(V::LANES.min(a.cols - at))), &mut chains[0]);
            at += V::LANES;
        }

        for row in 0..HEIGHT {
            for col in 0..COLS {
                let mut sums = chains[0][row][col];
                for chain in 1..CHAINS {
                    sums = sums.add(chains[chain][row][col]);
                }
                let offset = (top + row) as isize * c.row_stride + col as isize * c.col_stride;
                let (element, scaled) = (c.as_mut_ptr().offset(offset), alpha * sums.sum());
                element.write(if beta == V::Element::ZERO {
                    scaled
                } else {
                    scaled + beta * *element
                });
            }
        }
    }
}

/// # Safety
/// Every row and column has a vector at `at`, or the lanes of `mask`.
#[inline(always)]
unsafe fn add_terms<V: Vector, const HEIGHT: usize, const COLS: usize>(
    rows: [*const V::Element; HEIGHT],
    cols: [*const V::Element; COLS],
    at: usize,
    mask: Option<V::Mask>,
    sums: &mut [[V; COLS]; HEIGHT],
) {
    // SAFETY: the caller's contract.
    unsafe {
        let mut factors = [V::zero(); COLS];
        for col in 0..COLS {
            factors[col] = V::load_some(cols[col].add(at), mask);
        }
        for row in 0..HEIGHT {
            let elements = V::load_some(rows[row].add(at), mask);
            for col in 0..COLS {
                sums[row][col] = elements.mul_add(factors[col], sums[row][col]);
            }
        }
    }
}
