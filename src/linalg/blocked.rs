//! The cache-blocked multiply, from the largest block to the smallest:
//!
//! | Block | Lives in | Packed by | Read by |
//! |---|---|---|---|
//! | A slab of `a` | L3 | all threads | all threads |
//! | A block of `b` | L2 | the thread that took its columns | that thread, and any that steals rows from it |
//! | A strip of `a`, one tile high | L1 | | one thread |
//! | A tile of `c` | registers | | one thread |
//!
//! Every level is a tree of `join`s, so a thread waits only for work that another has begun.

use super::element::Float;
use super::kernel::{Fetch, Kernels, Panels, TILE_ROWS};
use super::machine::{CACHE_LINE, Machine};
use super::matrix::{Matrix, MatrixMut};
use super::product::{Product, steps};
use super::scratch::with_scratch;
use super::team::{self, Team};
use super::{driver, transpose};

/// Up to this many rows use each element of `b` too seldom to repay packing it.
pub(super) const FEW_ROWS: usize = 2 * TILE_ROWS;

/// What is worth fetching from memory while tiles are computed.
#[derive(Clone, Copy, PartialEq)]
enum Lookahead {
    Nothing,
    NextStrip,
    NextBlock,
}

/// The block sizes for one product.
pub(super) struct Blocked<'a, T: 'static> {
    machine: &'a Machine,
    team: Team<'a>,
    kernels: &'static Kernels<T>,
    /// The rows of a block of `b`. Sums are rounded there, so threads have no say in it.
    block_depth: usize,
    block_cols: usize,
    packs_b: bool,
    lookahead: Lookahead,
}

impl<'a, T: Float> Blocked<'a, T> {
    pub(super) fn run(
        machine: &'a Machine,
        team: Team<'a>,
        kernels: &'static Kernels<T>,
        product: Product<'_, T>,
    ) {
        let blocked = Self::plan(machine, team, kernels, &product);
        let (a, cols) = (product.a, product.b.cols);
        let is_scattered = !a.has_dense_rows() && a.len() > machine.l1 / size_of::<T>();
        let is_much_reused = cols >= 8 * blocked.block_cols
            && a.rows > FEW_ROWS
            && a.len() > machine.l2 / size_of::<T>();
        if is_scattered && a.rows > FEW_ROWS || is_much_reused {
            blocked.slabs(product);
        } else {
            blocked.columns(product);
        }
    }

    fn plan(
        machine: &'a Machine,
        team: Team<'a>,
        kernels: &'static Kernels<T>,
        product: &Product<'_, T>,
    ) -> Self {
        let (rows, depth, cols) = product.shape();
        let (l1, l2) = (machine.l1 / size_of::<T>(), machine.l2 / size_of::<T>());
        let (b, width) = (product.b, kernels.tile_cols);
        let b_is_large = b.len() > 8 * l1;
        let streams_b = rows <= FEW_ROWS && b.has_dense_rows();
        let b_dominates = b_is_large && rows <= 256 && rows < cols;

        let usual_depth = machine.l1 / 128;
        let deepest = if streams_b && b_is_large && cols > 2 * width {
            // Few enough rows at once for the processor to see each as a stream.
            8
        } else if b_dominates && b.has_dense_rows() {
            usual_depth / 3
        } else {
            // A narrow block can be deeper, which reads `a` in longer runs.
            usual_depth.max(4 * l1 / cols.next_multiple_of(width))
        };
        let block_depth = even_step(depth, deepest.max(8), 8);

        let room = if streams_b {
            usize::MAX
        } else if b_dominates {
            l2 / 4
        } else {
            l2 * 8 / 16
        };
        let mut widest = (room / block_depth)
            .min(if streams_b { l1 / rows.min(2) / 2 } else { usize::MAX })
            .max(width)
            / width
            * width;
        let mut blocks = cols.div_ceil(widest);
        if team.threads > 1 && (cols * 2 >= rows || blocks > 1) {
            // Threads with blocks of their own pass nothing between their caches.
            blocks = blocks.next_multiple_of(team.threads).min(blocks.max(cols / (2 * width)));
        }
        widest = cols.div_ceil(blocks).next_multiple_of(width);

        let fits_l1 = b.rows.saturating_mul(b.row_stride.unsigned_abs()) <= l1;
        let is_compact = cols <= width && b.row_stride.unsigned_abs() <= width && rows <= 64;
        let lookahead = if b_dominates && !streams_b {
            Lookahead::NextBlock
        } else if product.a.len().saturating_add(product.c.len()) > l2 && !streams_b {
            Lookahead::NextStrip
        } else {
            Lookahead::Nothing
        };
        let packs_b = !b.has_dense_rows() || !(streams_b || fits_l1 && rows <= 128 || is_compact);
        Self { machine, team, kernels, block_depth, block_cols: widest, packs_b, lookahead }
    }

    /// Packs `a` a slab at a time, for all columns to share.
    fn slabs(&self, product: Product<'_, T>) {
        let (rows, depth, cols) = product.shape();
        // Every slab packs `b` again, which a slab several times as large as `b` hides.
        let room = (4 * self.block_depth).saturating_mul(cols);
        let room =
            room.clamp(self.machine.l2 / 4 / size_of::<T>(), self.machine.l3 / 4 / size_of::<T>());
        let slab_rows = even_step(rows, (room / self.block_depth).max(TILE_ROWS), TILE_ROWS);
        let slab_depth = (room / slab_rows / self.block_depth).max(1) * self.block_depth;

        // Threads that share a cache work on one slab; a slab that fits L2 is for one thread.
        let sharers =
            if room * size_of::<T>() <= self.machine.l2 { 1 } else { self.machine.cpus_per_l3 };
        let group_rows = rows.div_ceil(self.team.threads.div_ceil(sharers));
        let group_rows = group_rows.max(slab_rows / 4).next_multiple_of(TILE_ROWS);
        let group_rows = if sharers == 1 { slab_rows } else { group_rows };
        self.team.divide(product, rows, group_rows, Product::split_rows, |mut rest, _| {
            while rest.c.rows > 0 {
                let height = slab_rows.min(rest.c.rows);
                let (mut slab, below) = rest.split_rows(height);
                steps(depth, slab_depth).for_each(|depths| self.one_slab(slab.step(depths)));
                rest = below;
            }
        });
    }

    fn one_slab(&self, product: Product<'_, T>) {
        let (rows, depth, _) = product.shape();
        // An odd number of lines spreads the rows of a strip over the cache's sets.
        let line = CACHE_LINE / size_of::<T>();
        let stride = (depth.div_ceil(line) | 1) * line;
        with_scratch(rows * stride, |space| {
            let mut slab = MatrixMut::over(space, rows, depth, stride);
            let copy = |from: Matrix<'_, T>, to: MatrixMut<'_, T>| self.kernels.copy(from, to);
            transpose::copy_by_blocks(self.machine, self.team, product.a, slab.reborrow(), &copy);
            self.columns(Product { a: slab.into_shared(), ..product });
        });
    }

    /// Divides the columns, and takes each part through the inner dimension a block at a time.
    fn columns(&self, product: Product<'_, T>) {
        let (_, depth, cols) = product.shape();
        self.team.divide(product, cols, self.block_cols, Product::split_cols, |mut part, _| {
            for depths in steps(depth, self.block_depth) {
                let next = part.b.row_range(depths.end..depth.min(depths.end + self.block_depth));
                let step = part.step(depths);
                if self.packs_b {
                    self.pack(step.b, |panels| self.rows(step, panels, next));
                } else {
                    let panels = Panels::in_place(step.b);
                    self.rows(step, panels, next);
                }
            }
        });
    }

    /// Copies `block` into panels one tile wide, and lends them to `work`.
    fn pack(&self, block: Matrix<'_, T>, work: impl FnOnce(Panels<'_, T>)) {
        let width = self.kernels.tile_cols;
        let stride = width.min(block.cols.next_multiple_of(self.kernels.lanes));
        let (panels, panel_len) = (block.cols.div_ceil(width), block.rows * stride);
        with_scratch(panels * panel_len, |space| {
            let unit = team::items_per_leaf(self.machine, panel_len * size_of::<T>() / 16);
            self.team.divide(
                &mut *space,
                panels,
                unit,
                |space, at| space.split_at_mut(at * panel_len),
                |space, first| {
                    for (panel, index) in space.chunks_exact_mut(panel_len).zip(first..) {
                        let from =
                            block.col_range(index * width..block.cols.min((index + 1) * width));
                        self.kernels
                            .copy(from, MatrixMut::over(panel, from.rows, from.cols, stride));
                    }
                },
            );
            work(Panels::packed(space, block.rows, block.cols, stride));
        });
    }

    /// Divides the rows that one block, which is in `panels`, contributes to.
    fn rows(&self, product: Product<'_, T>, panels: Panels<'_, T>, next_block: Matrix<'_, T>) {
        let (rows, depth, cols) = product.shape();
        let strips =
            team::items_per_leaf(self.machine, driver::cost::<T>((TILE_ROWS, depth, cols)));
        // Two strips or more, so that the kernel can even out a short last one.
        let unit = TILE_ROWS * strips.max(2);
        let next_block =
            if next_block.has_dense_rows() { next_block } else { next_block.transposed() };
        self.team.divide(product, rows, unit, Product::split_rows, |part, start| {
            let share = |row: usize| next_block.rows * row / rows;
            let fetch = match self.lookahead {
                Lookahead::Nothing => Fetch::Nothing,
                Lookahead::NextStrip => Fetch::NextStrip,
                Lookahead::NextBlock => {
                    Fetch::Rows(next_block.row_range(share(start)..share(start + part.c.rows)))
                }
            };
            self.kernels.tiles(part.alpha, part.a, panels, part.beta, part.c, fetch);
        });
    }
}

/// The multiple of `unit` that cuts `len` most evenly into parts of about `most` or less.
fn even_step(len: usize, most: usize, unit: usize) -> usize {
    if len <= most { len } else { len.div_ceil(len.div_ceil(most)).next_multiple_of(unit) }
}
