//! Chooses how to compute a product.
//!
//! The kernel keeps a *tile* of the result in vector registers: usually 6 rows of 4 vectors with
//! AVX-512, or of 2 with AVX2. The shape decides which operands are packed for it (see `plan`):
//!
//! | Shape | Method |
//! |---|---|
//! | Up to 42 on each side with 32 KiB of L1, or 64 with 48 KiB | Row-major operands are read where they are. |
//! | Large | `b` is packed in blocks, and `a` too if it is much reused or scattered in memory: see `blocked`. |
//! | Up to 48 rows | If the rows of `b` are slices, it is not packed. |
//! | Up to 4 columns (2 with AVX2), as in matrix by vector | Vectors run along the inner dimension. |
//! | A small result and a long inner dimension | The inner dimension is halved, up to 8 times, and the partial results are added. |
//!
//! Where it helps, a reversed axis is read forwards, by reversing it in both matrices that share
//! it.
//!
//! The bits of a result depend on the method and on where its sums are cut. Both are chosen from
//! the shape and strides of the whole product. Only then are rows and columns divided, which may
//! depend on the number of threads.

use super::blocked::Blocked;
use super::copy::with_dense_rows;
use super::cuts::{middle, steps};
use super::float::Float;
use super::kernel::{Ahead, Kernels, Panels, TINY};
use super::machine::Machine;
use super::matrix::{Layout, Matrix, MatrixMut};
use super::plan::{FEW_ROWS, Whole};
use super::portable;
use super::product::{Product, cost};
use super::scratch::with_scratch;
use super::team::{self, Team};

/// The inner dimension is halved at most this often, which bounds the partial sums in flight.
const MOST_HALVINGS: u32 = 8;

#[inline(always)]
pub(super) fn multiply<T: Float>(machine: &Machine, product: Product<'_, T>) {
    let (rows, depth, cols) = product.shape();
    let Product { alpha, a, b, beta, mut c } = product;
    // The commonest small case needs no plan, no packing and no pool.
    if let Some(kernels) = T::kernels(machine.level)
        && rows.max(depth).max(cols) <= machine.l1 / 768
        && depth > 0
        && (cols > kernels.dot_cols || depth < cols * kernels.lanes)
    {
        if b.has_dense_rows() && c.has_dense_rows() {
            return kernels.tiles(alpha, a, Panels::in_place(b), beta, c, Ahead::Nothing);
        }
        if rows.max(depth).max(cols) <= TINY {
            return kernels.tiny(Product { alpha, a, b, beta, c });
        }
    }
    if c.len() == 0 {
        return;
    }
    if depth > 0 {
        plan_and_multiply(machine, Product { alpha, a, b, beta, c });
    } else if beta.is_zero() {
        c.fill(T::zero());
    } else {
        c.into_view().map_inplace(|element| *element = beta * *element);
    }
}

#[inline(never)]
fn plan_and_multiply<T: Float>(machine: &Machine, product: Product<'_, T>) {
    let cost = cost::<T>(product.shape());
    let (method, product) = match T::kernels(machine.level) {
        Some(kernels) => Method::choose(kernels, product.forwards()),
        None => (Method::Portable, product),
    };
    let is_far = product.a.len() + product.b.len() > 32 * machine.l1 / size_of::<T>();
    let whole = Whole { rows: product.c.rows, cols: product.c.cols, is_far };
    Team::gather(machine, cost, |team| {
        Driver { machine, team, method, whole }.with_dense_result(product);
    });
}

#[derive(Clone, Copy)]
enum Method<T: 'static> {
    /// Vectors run along the rows of the result.
    Tiles(&'static Kernels<T>),
    /// Vectors run along the inner dimension, since the result has too few columns to fill them.
    Dots(&'static Kernels<T>),
    Portable,
}

impl<T: Float> Method<T> {
    /// Returns the method, and the product turned the way that suits it.
    fn choose<'a>(kernels: &'static Kernels<T>, product: Product<'a, T>) -> (Self, Product<'a, T>) {
        let suits_dots = |a: Matrix<'_, T>, b: Matrix<'_, T>| {
            // Packing `b` must be spread over some rows.
            let b_is_cheap = b.transposed().runs_along_rows() || a.rows >= 16;
            let is_long = a.cols >= b.cols * kernels.lanes;
            b.cols <= kernels.dot_cols && is_long && a.runs_along_rows() && b_is_cheap
        };
        // About the half cycles that tiles take: arithmetic on whole vectors, and the copies that
        // awkward strides call for.
        let tile_cost = |a: &Layout, b: &Layout, c: &Layout| {
            let vectors = c.rows * c.cols.div_ceil(kernels.lanes);
            // A copy along rows is cheaper than one that turns them.
            let copy = |of: &Layout, along: usize, across: usize| {
                let weight = if of.runs_along_rows() { along } else { across };
                of.len().saturating_mul(if of.has_dense_rows() { 0 } else { weight }) / 4
            };
            let copies = copy(a, 0, 2).saturating_add(copy(b, 1, 4)).saturating_add(copy(c, 8, 16));
            vectors.saturating_mul(a.cols).saturating_add(copies)
        };

        let (dots, tiles) =
            (suits_dots(product.a, product.b), tile_cost(&product.a, &product.b, &product.c));
        let is_wide = product.c.cols > product.c.rows;
        let turned = product.transposed();
        if suits_dots(turned.a, turned.b) && (is_wide || !dots) {
            (Self::Dots(kernels), turned)
        } else if dots {
            (Self::Dots(kernels), turned.transposed())
        } else if tile_cost(&turned.a, &turned.b, &turned.c) < tiles {
            (Self::Tiles(kernels), turned)
        } else {
            (Self::Tiles(kernels), turned.transposed())
        }
    }
}

struct Driver<'a, T: 'static> {
    machine: &'a Machine,
    team: Team<'a>,
    method: Method<T>,
    whole: Whole,
}

impl<T: Float> Driver<'_, T> {
    /// Tiles write whole vectors, so a result with gaps in its rows is computed in scratch space,
    /// a block at a time.
    fn with_dense_result(&self, mut product: Product<'_, T>) {
        let (rows, _, cols) = product.shape();
        let (false, Method::Tiles(kernels)) = (product.c.has_dense_rows(), self.method) else {
            return self.halve_depth(product, MOST_HALVINGS);
        };
        if product.c.len() > 8 * self.machine.l1 / size_of::<T>() {
            let (first, second) = product.halve(if rows.max(cols) > 64 { 64 } else { 1 });
            return self
                .team
                .both(|| self.with_dense_result(first), || self.with_dense_result(second));
        }
        with_scratch(rows * cols, |space| {
            let mut dense = MatrixMut::over(space, rows, cols, cols);
            if !product.beta.is_zero() {
                kernels.copy(product.c.reborrow().into_shared(), dense.reborrow());
            }
            self.halve_depth(Product { c: dense.reborrow(), ..product }, MOST_HALVINGS);
            kernels.copy(dense.into_shared(), product.c);
        });
    }

    /// A small result leaves few rows and columns to share, so a long inner dimension is halved,
    /// and the two partial results are added.
    fn halve_depth(&self, mut product: Product<'_, T>, halvings: u32) {
        let (Whole { rows, cols, .. }, depth) = (self.whole, product.a.cols);
        // A result that is this small was not cut into blocks.
        let worth_halving = halvings > 0
            && rows * cols <= 4 * self.machine.l1 / size_of::<T>()
            && depth >= self.least_depth_to_halve(rows, cols)
            && cost::<T>((rows, depth, cols)) >= self.machine.leaf_cost;
        if !worth_halving {
            return self.run(product);
        }
        let middle = middle(depth, 16);
        with_scratch(rows * cols, |space| {
            let mut sums = MatrixMut::over(space, rows, cols, cols);
            let back = Product {
                alpha: product.alpha,
                a: product.a.col_range(middle..depth),
                b: product.b.row_range(middle..depth),
                beta: T::zero(),
                c: sums.reborrow(),
            };
            let front = product.step(0..middle);
            self.team.both(
                || self.halve_depth(front, halvings - 1),
                || self.halve_depth(back, halvings - 1),
            );
            product.c.update(sums.into_shared(), |front, back| front + back);
        });
    }

    fn least_depth_to_halve(&self, rows: usize, cols: usize) -> usize {
        let long = self.machine.l1 / 64;
        let usual = long.max(8 * rows.max(cols));
        let least = match self.method {
            // Halves are contiguous runs of `b`, where columns would be short pieces of its rows.
            Method::Tiles(_) if rows <= FEW_ROWS => usual.min(rows * long / 4),
            Method::Dots(_) => long.max(rows.saturating_mul(64)),
            _ => usual,
        };
        least.max(32)
    }

    fn run(&self, product: Product<'_, T>) {
        match self.method {
            Method::Tiles(kernels) => {
                Blocked::run(self.machine, self.team, kernels, self.whole, product)
            }
            Method::Dots(kernels) => self.dots(kernels, product),
            Method::Portable => portable::multiply(self.machine, self.team, product),
        }
    }

    fn dots(&self, kernels: &Kernels<T>, mut product: Product<'_, T>) {
        let (rows, depth, cols) = product.shape();
        // The columns of `b` are read again for every few rows, so they should stay in cache. So
        // should a few rows of `a`, if they must be made dense first.
        let (l1, few) = (self.machine.l1 / size_of::<T>(), Kernels::<T>::DOT_ROWS);
        let is_in_place = product.a.has_dense_rows() && (product.b.has_dense_cols() || rows > few);
        let step_depth = if is_in_place { 2 * l1 / cols } else { l1 / 2 / few };
        let leaf = |mut part: Product<'_, T>, _| {
            if part.a.has_dense_rows() {
                return kernels.dots(part);
            }
            let height = (l1 / 2 / part.a.cols.next_multiple_of(kernels.lanes) / few).max(1) * few;
            for rows in steps(part.a.rows, height) {
                let (a, c) = (part.a.row_range(rows.clone()), part.c.block(rows, 0..cols));
                with_dense_rows(kernels, a, |a| kernels.dots(Product { a, c, ..part }));
            }
        };
        let by_rows = |product: Product<'_, T>| {
            let unit =
                few * team::items_per_leaf(self.machine, cost::<T>((few, product.a.cols, cols)));
            self.team.divide(product, rows, unit, Product::split_rows, leaf);
        };
        for depths in steps(depth, step_depth) {
            self.team.obey_cancellation();
            let step = product.step(depths);
            with_dense_rows(kernels, step.b.transposed(), |columns| {
                by_rows(Product { b: columns.transposed(), ..step });
            });
        }
    }
}
