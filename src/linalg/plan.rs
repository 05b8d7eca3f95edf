//! The block sizes of one product, and which operands are worth *packing*: copying into the order
//! in which the kernel reads them.

use super::cuts::even_step;
use super::kernel::{Kernels, SHALLOW_ROWS};
use super::machine::Machine;
use super::number::Number;
use super::product::Product;

/// Up to this many rows use each element of `b` too seldom to repay packing it.
pub(super) const FEW_ROWS: usize = 48;

/// Up to this many rows, reading `b` from memory takes a good part of the time.
const SHORT_ROWS: usize = 128;

/// Up to this many rows, factors that are awkward but near are read where they lie.
const UNPACKED_ROWS: usize = 128;

/// Up to this many columns of `a` can be read side by side.
const FEW_TERMS: usize = 32;

/// The product that a part was cut from. It decides where the part's sums are cut, so that all rows
/// and columns round alike.
#[derive(Clone, Copy)]
pub(super) struct Whole {
    pub(super) rows: usize,
    pub(super) cols: usize,
    /// Whether the factors are too large to be in a near cache.
    pub(super) is_far: bool,
}

/// What is worth fetching from memory while tiles are computed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lookahead {
    Nothing,
    /// The columns of `b` to the right of the current ones.
    NextTiles,
    /// The rows of `a` below the current ones.
    NextStrip,
    /// The next stretch of the inner dimension, in both factors.
    NextBlock,
}

/// How tiles get at a block of `b`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    InPlace,
    /// From a copy with dense rows, which reads the block in the order in which it lies.
    Rows,
    /// From a copy in panels, each one tile wide.
    Panels,
}

#[derive(Clone, Copy)]
pub(super) struct Plan {
    /// The rows of a block of `b`. Sums are rounded there, so only the product and L1 decide it.
    pub(super) block_depth: usize,
    pub(super) block_cols: usize,
    pub(super) packs_a: bool,
    pub(super) b: Reading,
    pub(super) lookahead: Lookahead,
}

impl Plan {
    pub(super) fn new<T: Number>(
        machine: &Machine,
        threads: usize,
        kernels: &Kernels<T>,
        whole: Whole,
        product: &Product<'_, T>,
    ) -> Self {
        let (Whole { rows, cols, is_far }, depth) = (whole, product.a.cols);
        let [l1, l2, l3] = [machine.l1, machine.l2, machine.l3].map(|size| size / size_of::<T>());
        let (a, b, width) = (product.a, product.b, kernels.tile_cols);
        let streams_b = rows <= FEW_ROWS && b.has_dense_rows();
        let gathers_b = rows <= FEW_ROWS && !streams_b && b.runs_along_rows();
        let is_short = is_far && rows <= SHORT_ROWS;

        // A strip of `f64` this deep takes three eighths of L1.
        let usual_depth = machine.l1 / 128;
        let (deepest, lookahead) = if streams_b && is_far && cols > 2 * width {
            // Memory serves a few rows at once best, but each block loads and stores `c` again.
            (if rows <= SHALLOW_ROWS { 8 } else { usual_depth / 6 }, Lookahead::NextTiles)
        } else if gathers_b {
            // The copy stays in L1.
            (
                (l1 / 2 / cols.next_multiple_of(kernels.lanes)).max((4 * rows).min(32)),
                Lookahead::Nothing,
            )
        } else if is_short {
            // L2 must hold the next blocks as well.
            ((usual_depth / 3).max(l1 / (rows + cols)), Lookahead::NextBlock)
        } else {
            // A narrow block can be deeper, which reads `a` in longer runs.
            let deepest = usual_depth.max(4 * l1 / cols.next_multiple_of(kernels.lanes));
            // A tile of a few terms is over before a request could be answered.
            let spills = a.len() + product.c.len() > l3 / 2 && depth > 8;
            (deepest, if spills { Lookahead::NextStrip } else { Lookahead::Nothing })
        };
        let block_depth = even_step(depth, deepest.max(8), 8);

        let (rows, _, cols) = product.shape();
        let widest = match (streams_b, is_short) {
            _ if gathers_b => l1 / 2 / block_depth,
            (true, _) => 2 * l1 / rows.max(2),
            (false, true) => l2 / 6 / block_depth,
            (false, false) => l2 / 2 / block_depth,
        };
        let mut blocks = cols.div_ceil(widest.next_multiple_of(width).max(width));
        if 2 * cols >= rows || blocks > 1 {
            // Threads with blocks of their own pass nothing between their caches. Blocks of under
            // two tiles would have them all read `a` too often, so then they share.
            let most = (cols / (2 * width)).max(2).max(blocks);
            blocks = blocks.next_multiple_of(threads).min(most);
        }
        let block_cols = cols.div_ceil(blocks).next_multiple_of(width);

        let b_span = block_depth.saturating_mul(b.row_stride.unsigned_abs());
        let b_is_handy = b.has_dense_rows() && b_span <= 4 * l1 && rows <= UNPACKED_ROWS;
        // One tile across reads each element once, as packing would, and few streams stay in L1.
        let a_is_read_once = cols <= width && (a.runs_along_rows() || depth <= FEW_TERMS);
        let a_is_scattered =
            !a.has_close_rows() && !a_is_read_once && a.len() > l1 && rows > UNPACKED_ROWS;
        let a_is_much_reused = cols >= 8 * block_cols && a.len() > l2 && !is_short;
        let b = match (gathers_b, streams_b || b_is_handy) {
            (true, _) => Reading::Rows,
            (false, true) => Reading::InPlace,
            (false, false) => Reading::Panels,
        };
        Self { block_depth, block_cols, packs_a: a_is_scattered || a_is_much_reused, b, lookahead }
    }
}
