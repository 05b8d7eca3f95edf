//! The micro-kernel: a tile of the result stays in registers for the whole of its sums.

// Indices into arrays of registers; closures and adaptors would lose the target features.
#![allow(clippy::needless_range_loop)]

use super::prefetch::{Ahead, prefetch, prefetch_near};
use super::vector::Vector;
use crate::linalg::number::Number;
use std::mem;

/// With two vectors a row, 12 of AVX2's 16 registers hold sums; with four, 24 of AVX-512's 32.
pub(in crate::linalg) const TILE_ROWS: usize = 6;

/// The height of a tile that is a vector narrower.
pub(super) const TALL_ROWS: usize = 8;

/// Up to this many rows, blocks that are read [`Ahead::AlongRows`] should be shallow.
pub(in crate::linalg) const SHALLOW_ROWS: usize = 2;

/// The terms between two requests to the caches.
pub(super) const TERMS_PER_STEP: usize = 16;

/// How many bytes further along its row `b` is asked for: about a wait for memory's worth.
const ROW_LEAD: usize = 512;

/// The strips of a product that remain. A strip is a row of tiles. Strides count elements, and the
/// elements in a row of `c`, or of a panel of `b`, are adjacent.
pub(super) struct Strips<'a, T> {
    pub(super) alpha: T,
    pub(super) beta: T,
    pub(super) depth: usize,
    pub(super) cols: usize,
    pub(super) a: *const T,
    pub(super) a_row_stride: isize,
    pub(super) a_col_stride: isize,
    pub(super) b: *const T,
    pub(super) b_row_stride: isize,
    /// `None` if each tile's part of `b` lies right beside the one before.
    pub(super) b_panel_stride: Option<usize>,
    pub(super) c: *mut T,
    pub(super) c_row_stride: isize,
    pub(super) ahead: Ahead<'a>,
}

/// The vectors in a row of a tile. A tall tile has one fewer, so that its sums fit the registers.
pub(super) const fn vectors_across(usual: usize, rows: usize) -> usize {
    if rows > TILE_ROWS { usual - 1 } else { usual }
}

/// Computes the next `count` strips of `ROWS` rows.
///
/// # Safety
/// The processor has `V`'s instructions. `a` and `c` have that many rows left, and each panel of `b`
/// is as wide as its tile. `c` is not shared, and holds numbers unless `beta` is zero.
#[inline(always)]
pub(super) unsafe fn strips<V: Vector, const ROWS: usize>(
    job: &mut Strips<'_, V::Element>,
    count: usize,
) {
    let width = vectors_across(V::PER_TILE_ROW, ROWS) * V::LANES;
    let panel_stride = job.b_panel_stride.unwrap_or(width);
    let (whole, rest) = (job.cols / width, job.cols % width);
    let mut offsets = [0; ROWS];
    for row in 1..ROWS {
        offsets[row] = opaque(row as isize * job.a_row_stride);
    }
    for _ in 0..count {
        let (mut b, mut c) = (job.b, job.c);
        // SAFETY: the caller's contract; the tiles cover `cols` columns, the last through a mask.
        unsafe {
            for _ in 0..whole {
                tile_of::<V, ROWS>(width / V::LANES, job, offsets, b, c, None);
                (b, c) = (b.wrapping_add(panel_stride), c.wrapping_add(width));
            }
            if rest > 0 {
                let mask = V::mask((rest - 1) % V::LANES + 1);
                tile_of::<V, ROWS>(rest.div_ceil(V::LANES), job, offsets, b, c, Some(mask));
            }
        }
        if let Ahead::AlongRows = job.ahead {
            // Later strips find `b` in the cache.
            job.ahead = Ahead::Nothing;
        }
        job.a = job.a.wrapping_offset(job.a_row_stride.wrapping_mul(ROWS as isize));
        job.c = job.c.wrapping_offset(job.c_row_stride.wrapping_mul(ROWS as isize));
    }
}

/// # Safety
/// As for [`tile`].
#[inline(always)]
unsafe fn tile_of<V: Vector, const ROWS: usize>(
    vectors: usize,
    job: &mut Strips<'_, V::Element>,
    offsets: [isize; ROWS],
    b: *const V::Element,
    c: *mut V::Element,
    last: Option<V::Mask>,
) {
    // SAFETY: the caller's contract.
    unsafe {
        match vectors {
            1 => tile::<V, ROWS, 1>(job, offsets, b, c, last),
            2 if const { vectors_across(V::PER_TILE_ROW, ROWS) >= 2 } => {
                tile::<V, ROWS, 2>(job, offsets, b, c, last)
            }
            3 if const { vectors_across(V::PER_TILE_ROW, ROWS) >= 3 } => {
                tile::<V, ROWS, 3>(job, offsets, b, c, last)
            }
            4 if const { vectors_across(V::PER_TILE_ROW, ROWS) >= 4 } => {
                tile::<V, ROWS, 4>(job, offsets, b, c, last)
            }
            _ => unreachable!("too many vectors for the registers"),
        }
    }
}

/// # Safety
/// As for [`strips`], with `b` and `c` at a tile whose last vector has the lanes of `last`.
#[inline(always)]
unsafe fn tile<V: Vector, const ROWS: usize, const VECTORS: usize>(
    job: &mut Strips<'_, V::Element>,
    offsets: [isize; ROWS],
    mut b: *const V::Element,
    c: *mut V::Element,
    last: Option<V::Mask>,
) {
    let mut masks = [None; VECTORS];
    masks[VECTORS - 1] = last;
    let mut a = job.a;
    // SAFETY: rows stay below `ROWS`, vectors within the tile, and terms below `depth`.
    unsafe {
        if let Ahead::Runs(_) = job.ahead {
            for row in 0..ROWS {
                let start = c.offset(row as isize * job.c_row_stride);
                for vector in 0..=VECTORS {
                    prefetch(start.wrapping_add(vector * V::LANES));
                }
            }
        }

        let mut sums = [[V::zero(); VECTORS]; ROWS];
        let mut left = job.depth;
        if let Ahead::AlongRows = job.ahead {
            for _ in 0..mem::take(&mut left) {
                for vector in 0..VECTORS {
                    let later = b.wrapping_add(vector * V::LANES).wrapping_byte_add(ROW_LEAD);
                    // The blocks of taller tiles are too deep for L1 to hold a line of each row.
                    if ROWS <= SHALLOW_ROWS { prefetch_near(later) } else { prefetch(later) }
                }
                add_term(job, offsets, &mut a, &mut b, masks, &mut sums);
            }
        }
        while left > 0 {
            let mut terms = left;
            if let Ahead::Runs([first, second]) = &mut job.ahead {
                first.step();
                second.step();
                terms = left.min(TERMS_PER_STEP);
            }
            for _ in 0..terms {
                add_term(job, offsets, &mut a, &mut b, masks, &mut sums);
            }
            left -= terms;
        }

        let (alpha, beta, stride) = (V::splat(job.alpha), V::splat(job.beta), job.c_row_stride);
        if job.beta == V::Element::ZERO {
            for row in 0..ROWS {
                for vector in 0..VECTORS {
                    let at = c.offset(row as isize * stride).add(vector * V::LANES);
                    sums[row][vector].mul(alpha).store_some(at, masks[vector]);
                }
            }
        } else {
            // All loads come first: one after a masked store to the same line would have to wait.
            for row in 0..ROWS {
                for vector in 0..VECTORS {
                    let at = c.offset(row as isize * stride).add(vector * V::LANES);
                    let old = V::load_some(at, masks[vector]).mul(beta);
                    sums[row][vector] = sums[row][vector].mul_add(alpha, old);
                }
            }
            for row in 0..ROWS {
                for vector in 0..VECTORS {
                    let at = c.offset(row as isize * stride).add(vector * V::LANES);
                    sums[row][vector].store_some(at, masks[vector]);
                }
            }
        }
    }
}

/// Adds the outer product of the column at `a` and the row at `b`, and moves both on.
///
/// # Safety
/// As for [`tile`], with a term left.
#[inline(always)]
unsafe fn add_term<V: Vector, const ROWS: usize, const VECTORS: usize>(
    job: &Strips<'_, V::Element>,
    offsets: [isize; ROWS],
    a: &mut *const V::Element,
    b: &mut *const V::Element,
    masks: [Option<V::Mask>; VECTORS],
    sums: &mut [[V; VECTORS]; ROWS],
) {
    // SAFETY: the caller's contract.
    unsafe {
        let mut factors = [V::zero(); VECTORS];
        for vector in 0..VECTORS {
            factors[vector] = V::load_some(b.add(vector * V::LANES), masks[vector]);
        }
        for row in 0..ROWS {
            let element = V::splat(*a.offset(offsets[row]));
            for vector in 0..VECTORS {
                sums[row][vector] = element.mul_add(factors[vector], sums[row][vector]);
            }
        }
    }
    (*a, *b) = (a.wrapping_offset(job.a_col_stride), b.wrapping_offset(job.b_row_stride));
}

/// Hides a value from the optimiser. If it saw that rows lie evenly apart, it would reach each from
/// the one before, in a chain of additions that takes longer than a narrow tile's arithmetic.
#[inline(always)]
fn opaque(value: isize) -> isize {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    let value = {
        let mut value = value;
        // SAFETY: there is no instruction.
        unsafe {
            std::arch::asm!("/* {0} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags));
        }
        value
    };
    value
}
