//! A table of kernels, behind calls that check shapes and strides.

use super::prefetch::Ahead;
use super::tile::{self, Strips, TALL_ROWS, TILE_ROWS};
use super::{dot, stepped};
use crate::linalg::cuts::steps;
use crate::linalg::matrix::{Matrix, MatrixMut};
use crate::linalg::number::Number;
use crate::linalg::product::Product;
use std::{marker::PhantomData, mem::MaybeUninit};

/// A product with no longer side is over sooner than a plan for awkward strides is made.
pub(in crate::linalg) const TINY: usize = 16;

/// The kernels for one element type and an instruction set that this processor has.
pub(in crate::linalg) struct Kernels<T> {
    /// The elements in a vector.
    pub(in crate::linalg) lanes: usize,
    pub(in crate::linalg) tile_cols: usize,
    /// The most columns that [`Self::dots`] takes.
    pub(in crate::linalg) dot_cols: usize,
    /// By the height of a strip, from one row up.
    pub(super) strips: [unsafe fn(&mut Strips<'_, T>, usize); TALL_ROWS],
    pub(super) dots: unsafe fn(Product<'_, T>),
    pub(super) copy_rows: unsafe fn(Matrix<'_, T>, MatrixMut<'_, T>),
    pub(super) copy_cols: unsafe fn(Matrix<'_, T>, MatrixMut<'_, T>),
    pub(super) copy_steps: unsafe fn(Matrix<'_, T>, MatrixMut<'_, T>),
}

/// A block of `b` whose rows are slices within each panel, a panel being one tile wide.
#[derive(Clone, Copy)]
pub(in crate::linalg) struct Panels<'a, T> {
    first: *const T,
    rows: usize,
    cols: usize,
    row_stride: isize,
    /// If the panels are packed, the elements that each takes.
    packed_len: Option<usize>,
    borrow: PhantomData<&'a T>,
}

// SAFETY: it stands for `&T`s.
unsafe impl<T: Sync> Sync for Panels<'_, T> {}

impl<'a, T> Panels<'a, T> {
    #[inline]
    pub(in crate::linalg) fn in_place(b: Matrix<'a, T>) -> Self {
        assert!(b.has_dense_rows());
        let (rows, cols, row_stride) = (b.rows, b.cols, b.row_stride);
        Self { first: b.as_ptr(), rows, cols, row_stride, packed_len: None, borrow: PhantomData }
    }

    /// Panels that follow each other in `space`, each with rows `stride` apart.
    pub(in crate::linalg) fn packed(
        space: &'a [T],
        rows: usize,
        cols: usize,
        stride: usize,
    ) -> Self {
        assert!(rows.checked_mul(cols.next_multiple_of(stride)) == Some(space.len()));
        let (row_stride, packed_len) = (stride as isize, Some(rows * stride));
        Self { first: space.as_ptr(), rows, cols, row_stride, packed_len, borrow: PhantomData }
    }
}

impl<T: Number> Kernels<T> {
    /// [`Self::dots`] takes this many rows at once.
    pub(in crate::linalg) const DOT_ROWS: usize = dot::ROWS;

    /// The height of the strips of a result `cols` wide. Six rows of a vector or two hold too few
    /// sums to keep the multipliers busy.
    #[inline]
    pub(in crate::linalg) fn strip_rows(&self, cols: usize) -> usize {
        if cols <= self.tile_cols / 2 { TALL_ROWS } else { TILE_ROWS }
    }

    /// Computes `c = alpha * a * b + beta * c`, each sum from its first term to its last.
    #[inline(always)]
    pub(in crate::linalg) fn tiles(
        &self,
        alpha: T,
        a: Matrix<'_, T>,
        b: Panels<'_, T>,
        beta: T,
        mut c: MatrixMut<'_, T>,
        mut ahead: Ahead<'_>,
    ) {
        assert!(a.rows == c.rows && a.cols == b.rows && b.cols == c.cols && c.has_dense_rows());
        assert!(
            b.packed_len.is_none()
                || b.row_stride as usize == self.tile_cols
                || b.cols <= (b.row_stride as usize).min(self.tile_cols)
        );
        let mut height = self.strip_rows(c.cols);
        match &mut ahead {
            Ahead::Nothing => {}
            Ahead::AlongRows => {
                // Each strip is a pass over `b`, so have few, unless tiles would get too narrow.
                let saves_a_pass = a.rows.div_ceil(TALL_ROWS) < a.rows.div_ceil(TILE_ROWS);
                if saves_a_pass && self.tile_cols > 2 * self.lanes && b.packed_len.is_none() {
                    height = TALL_ROWS;
                }
            }
            Ahead::Runs(runs) => {
                let tiles = a.rows.div_ceil(height) * c.cols.div_ceil(self.tile_cols);
                let steps = tiles * a.cols.div_ceil(tile::TERMS_PER_STEP);
                runs.iter_mut().for_each(|run| run.spread_over(steps));
            }
        }
        let mut strips = Strips {
            alpha,
            beta,
            depth: a.cols,
            cols: c.cols,
            a: a.as_ptr(),
            a_row_stride: a.row_stride,
            a_col_stride: a.col_stride,
            b: b.first,
            b_row_stride: b.row_stride,
            b_panel_stride: b.packed_len,
            c: c.as_mut_ptr(),
            c_row_stride: c.row_stride,
            ahead,
        };
        let mut run = |height: usize, count: usize| {
            if height > 0 && count > 0 {
                // SAFETY: the processor runs this table. The shapes agree, and the calls below add
                // up to the rows of `a` and `c`. Packed panels are as wide as the usual tiles, or
                // there is only one; tall tiles get packed panels only if one tile covers them.
                unsafe { self.strips[height - 1](&mut strips, count) }
            }
        };
        let (whole, rest) = (a.rows / TILE_ROWS, a.rows % TILE_ROWS);
        if height == TALL_ROWS {
            run(TALL_ROWS, a.rows / TALL_ROWS);
            run(a.rows % TALL_ROWS, 1);
        } else if whole > 0 && rest == 2 {
            // Two rows hold too few sums to keep the multipliers busy.
            run(TILE_ROWS, whole - 1);
            run(4, 2);
        } else {
            run(TILE_ROWS, whole);
            run(rest, 1);
        }
    }

    /// Computes a product of any strides whose sides are at most [`TINY`].
    #[inline(never)]
    pub(in crate::linalg) fn tiny(&self, product: Product<'_, T>) {
        let Product { alpha, a, mut b, beta, mut c } = product;
        let [for_b, for_c] = &mut [[MaybeUninit::uninit(); TINY * TINY]; 2];
        if !b.has_dense_rows() {
            b = self.dense_copy(b, for_b, TINY).into_shared();
        }
        if c.has_dense_rows() {
            return self.tiles(alpha, a, Panels::in_place(b), beta, c, Ahead::Nothing);
        }
        let mut dense = match beta.is_zero() {
            // SAFETY: with a `beta` of zero, tiles write every element and read none.
            true => unsafe { MatrixMut::over(for_c, c.rows, c.cols, TINY).unwritten() },
            false => self.dense_copy(c.reborrow().into_shared(), for_c, TINY),
        };
        self.tiles(alpha, a, Panels::in_place(b), beta, dense.reborrow(), Ahead::Nothing);
        self.copy(dense.into_shared(), c);
    }

    /// Computes a product whose `a` has dense rows and whose `b` has a few dense columns.
    pub(in crate::linalg) fn dots(&self, product: Product<'_, T>) {
        let Product { a, b, c, .. } = &product;
        assert!(a.rows == c.rows && a.cols == b.rows && b.cols == c.cols);
        assert!(a.has_dense_rows() && b.has_dense_cols() && (1..=self.dot_cols).contains(&b.cols));
        // SAFETY: the processor runs this table, and the rest was just checked.
        unsafe { (self.dots)(product) }
    }

    /// Copies between any two layouts, without reading `to`.
    pub(in crate::linalg) fn copy(&self, from: Matrix<'_, T>, to: MatrixMut<'_, T>) {
        assert!(from.rows == to.rows && from.cols == to.cols);
        if !to.has_dense_rows() {
            match to.runs_along_rows() {
                true if to.col_stride == -1 => self.copy(from.mirrored(), to.mirrored()),
                true => stepped::one_by_one(from, to),
                false if to.row_stride.unsigned_abs() == 1 => {
                    self.copy(from.transposed(), to.transposed())
                }
                false => stepped::one_by_one(from.transposed(), to.transposed()),
            }
        } else if from.has_dense_rows() {
            // SAFETY: the processor runs this table, and the rest was just checked.
            unsafe { (self.copy_rows)(from, to) }
        } else if from.runs_along_rows() {
            // SAFETY: likewise.
            unsafe { (self.copy_steps)(from, to) }
        } else if from.row_stride == 1 {
            // SAFETY: likewise.
            unsafe { (self.copy_cols)(from, to) }
        } else {
            self.copy_stepped_cols(from, to);
        }
    }

    /// Makes the columns of each block dense, and then turns them in registers.
    #[inline(never)]
    fn copy_stepped_cols(&self, from: Matrix<'_, T>, mut to: MatrixMut<'_, T>) {
        const HEIGHT: usize = 128;
        const WIDTH: usize = 16;

        if from.rows < self.lanes
            || from.len() < HEIGHT * WIDTH / 2
            || !from.transposed().runs_along_rows()
        {
            return stepped::one_by_one(from, to);
        }
        let mut space = [MaybeUninit::uninit(); HEIGHT * WIDTH];
        for cols in steps(from.cols, WIDTH) {
            for rows in steps(from.rows, HEIGHT) {
                let block = from.row_range(rows.clone()).col_range(cols.clone());
                let dense = self.dense_copy(block.transposed(), &mut space, HEIGHT);
                self.copy(dense.into_shared().transposed(), to.block(rows, cols.clone()));
            }
        }
    }

    /// Copies a matrix into `space`, as rows that begin `stride` elements apart.
    #[inline]
    fn dense_copy<'s>(
        &self,
        from: Matrix<'_, T>,
        space: &'s mut [MaybeUninit<T>],
        stride: usize,
    ) -> MatrixMut<'s, T> {
        // SAFETY: the copy writes every element.
        let mut dense = unsafe { MatrixMut::over(space, from.rows, from.cols, stride).unwritten() };
        self.copy(from, dense.reborrow());
        dense
    }
}
