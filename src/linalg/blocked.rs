//! The cache-blocked multiply, from the largest block to the smallest:
//!
//! | Block | Lives in | Packed by | Read by |
//! |---|---|---|---|
//! | A slab of `a` | L3 | the threads that share that cache | the same threads |
//! | A block of `b` | L2 | the thread that took its columns | that thread, and any that steals rows from it |
//! | A strip of `a`, one tile high | L1 | | one thread |
//! | A tile of `c` | registers | | one thread |
//!
//! Every level is a tree of `join`s, so a thread waits only for work that another has begun.

use super::copy;
use super::cuts::{even_step, steps};
use super::float::Float;
use super::kernel::{Ahead, Kernels, Panels, Prefetch, TILE_ROWS};
use super::machine::{CACHE_LINE, Machine};
use super::matrix::{Matrix, MatrixMut};
use super::plan::{Lookahead, Plan, Reading, Whole};
use super::product::{Product, cost};
use super::scratch::with_scratch;
use super::team::{self, Team};

/// One product on its way through the caches.
pub(super) struct Blocked<'a, T: 'static> {
    machine: &'a Machine,
    team: Team<'a>,
    kernels: &'static Kernels<T>,
    plan: Plan,
}

impl<'a, T: Float> Blocked<'a, T> {
    pub(super) fn run(
        machine: &'a Machine,
        team: Team<'a>,
        kernels: &'static Kernels<T>,
        whole: Whole,
        product: Product<'_, T>,
    ) {
        let plan = Plan::new(machine, team.threads, kernels, whole, &product);
        let blocked = Self { machine, team, kernels, plan };
        if plan.packs_a { blocked.slabs(product) } else { blocked.columns(product) }
    }

    /// Packs `a` a slab at a time, for all columns to share.
    fn slabs(&self, product: Product<'_, T>) {
        let (rows, depth, cols) = product.shape();
        // Every slab packs `b` again, which a slab several times as large as `b` hides.
        let room = (4 * self.plan.block_depth).saturating_mul(cols);
        let room =
            room.clamp(self.machine.l2 / 4 / size_of::<T>(), self.machine.l3 / 5 / size_of::<T>());
        let slab_rows = even_step(rows, (room / self.plan.block_depth).max(TILE_ROWS), TILE_ROWS);
        let slab_depth = (room / slab_rows / self.plan.block_depth).max(1) * self.plan.block_depth;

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
            let leaf = |from: Matrix<'_, T>, to: MatrixMut<'_, T>| self.kernels.copy(from, to);
            copy::by_blocks(self.machine, self.team, product.a, slab.reborrow(), &leaf);
            self.columns(Product { a: slab.into_shared(), ..product });
        });
    }

    /// Divides the columns, and takes each part through the inner dimension a block at a time.
    fn columns(&self, product: Product<'_, T>) {
        let (_, depth, cols) = product.shape();
        self.team.divide(
            product,
            cols,
            self.plan.block_cols,
            Product::split_cols,
            |mut part, _| {
                for depths in steps(depth, self.plan.block_depth) {
                    self.team.obey_cancellation();
                    let step = part.step(depths);
                    let b = step.b;
                    match self.plan.b {
                        Reading::InPlace => self.rows(step, Panels::in_place(b)),
                        Reading::Rows => copy::with_dense_rows(self.kernels, b, |b| {
                            self.rows(step, Panels::in_place(b))
                        }),
                        Reading::Panels => self.pack(b, |panels| self.rows(step, panels)),
                    }
                }
            },
        );
    }

    /// Copies `block` into panels one tile wide, and lends them to `work`.
    fn pack(&self, block: Matrix<'_, T>, work: impl FnOnce(Panels<'_, T>)) {
        let width = self.kernels.tile_cols;
        let stride = width.min(block.cols.next_multiple_of(self.kernels.lanes));
        let (panels, panel_len) = (block.cols.div_ceil(width), block.rows * stride);
        // Rows with gaps take many lines, which come sooner if a few rows are read to their ends.
        let height =
            if block.runs_along_rows() && !block.has_dense_rows() { 8 } else { block.rows };
        with_scratch(panels * panel_len, |space| {
            let unit = team::items_per_leaf(self.machine, panel_len * size_of::<T>() / 16);
            let pack_panels = |space: &mut [T], first: usize| {
                for rows in steps(block.rows, height) {
                    for (panel, index) in space.chunks_exact_mut(panel_len).zip(first..) {
                        let from =
                            block.col_range(index * width..block.cols.min((index + 1) * width));
                        let mut to = MatrixMut::over(panel, from.rows, from.cols, stride);
                        self.kernels.copy(
                            from.row_range(rows.clone()),
                            to.block(rows.clone(), 0..from.cols),
                        );
                    }
                }
            };
            self.team.divide(
                &mut *space,
                panels,
                unit,
                |space, at| space.split_at_mut(at * panel_len),
                pack_panels,
            );
            work(Panels::packed(space, block.rows, block.cols, stride));
        });
    }

    /// Divides the rows that one block, which is in `panels`, contributes to.
    fn rows(&self, product: Product<'_, T>, panels: Panels<'_, T>) {
        let (rows, depth, cols) = product.shape();
        let height = self.kernels.strip_rows(cols);
        let strips = team::items_per_leaf(self.machine, cost::<T>((height, depth, cols)));
        let unit = match self.plan.lookahead {
            // The first strip fetches `b` for the others.
            Lookahead::NextTiles => rows,
            Lookahead::NextBlock => height * strips.max(6),
            // Two strips or more, so that the kernel can even out a short last one.
            Lookahead::Nothing | Lookahead::NextStrip => height * strips.max(2),
        };
        let whole_a = product.a;
        self.team.divide(product, rows, unit, Product::split_rows, |part, start| {
            let (a, b) = (part.a, part.b);
            let ahead = match self.plan.lookahead {
                Lookahead::Nothing => Ahead::Nothing,
                Lookahead::NextTiles => Ahead::AlongRows,
                Lookahead::NextStrip => {
                    Ahead::Runs(&mut [Prefetch::beyond(a, a.rows, 0), Prefetch::NOTHING])
                }
                Lookahead::NextBlock => {
                    // Each part fetches its share of the runs of `b`.
                    let share = |len: usize| len * start / rows..len * (start + a.rows) / rows;
                    let b = match b.has_dense_rows() {
                        true => b.row_range(share(b.rows)),
                        false => b.col_range(share(b.cols)),
                    };
                    let a = match a.has_dense_rows() {
                        true => a,
                        false => whole_a.col_range(share(depth)),
                    };
                    Ahead::Runs(&mut [Prefetch::beyond(a, 0, depth), Prefetch::beyond(b, depth, 0)])
                }
            };
            self.kernels.tiles(part.alpha, a, panels, part.beta, part.c, ahead);
        });
    }
}
