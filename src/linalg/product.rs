//! One multiplication, its cost, and the ways to cut it into smaller ones.

use super::cuts::middle;
use super::machine::CACHE_LINE;
use super::matrix::{Layout, Matrix, MatrixMut};
use super::number::Number;
use std::ops::Range;

/// The job `c = alpha * a * b + beta * c`. If `beta` is zero, `c` is written before it is read.
pub(super) struct Product<'a, T> {
    pub(super) alpha: T,
    pub(super) a: Matrix<'a, T>,
    pub(super) b: Matrix<'a, T>,
    pub(super) beta: T,
    pub(super) c: MatrixMut<'a, T>,
}

impl<T: Number> Product<'_, T> {
    /// The rows of the result, the inner dimension, and the columns of the result.
    #[inline]
    pub(super) fn shape(&self) -> (usize, usize, usize) {
        (self.a.rows, self.a.cols, self.b.cols)
    }

    /// The same job with rows and columns exchanged.
    #[inline]
    pub(super) fn transposed(self) -> Self {
        Self { a: self.b.transposed(), b: self.a.transposed(), c: self.c.transposed(), ..self }
    }

    /// The same job with each of its three axes running the way that makes more elements dense.
    pub(super) fn forwards(self) -> Self {
        // What turning a matrix upside down gains. A result is the dearer to copy.
        let gain = |of: &Layout| match of.row_stride {
            _ if of.rows == 1 || of.cols > 1 && of.col_stride == 1 => 0,
            stride @ (-1 | 1) => -stride as i128 * of.len() as i128,
            _ => 0,
        };
        let turn_rows = |job: Self| match gain(&job.a) + 2 * gain(&job.c) > 0 {
            true => Self { a: job.a.upside_down(), c: job.c.upside_down(), ..job },
            false => job,
        };
        let mut job = turn_rows(turn_rows(self).transposed()).transposed();
        if gain(&job.a.transposed()) + gain(&job.b) > 0 {
            (job.a, job.b) = (job.a.mirrored(), job.b.upside_down());
        }
        job
    }

    #[inline]
    pub(super) fn split_rows(self, at: usize) -> (Self, Self) {
        let (a, c) = (self.a.split_rows(at), self.c.split_rows(at));
        (Self { a: a.0, c: c.0, ..self }, Self { a: a.1, c: c.1, ..self })
    }

    #[inline]
    pub(super) fn split_cols(self, at: usize) -> (Self, Self) {
        let (b, c) = (self.b.split_cols(at), self.c.split_cols(at));
        (Self { b: b.0, c: c.0, ..self }, Self { b: b.1, c: c.1, ..self })
    }

    /// Halves the longer side of the result, at a multiple of `unit`, which that side must exceed.
    pub(super) fn halve(self, unit: usize) -> (Self, Self) {
        let (rows, _, cols) = self.shape();
        let middle = middle(rows.max(cols), unit);
        if rows >= cols { self.split_rows(middle) } else { self.split_cols(middle) }
    }

    /// The terms in `depths` of every sum. Such steps must run in order, from depth zero.
    #[inline]
    pub(super) fn step(&mut self, depths: Range<usize>) -> Product<'_, T> {
        Product {
            alpha: self.alpha,
            beta: if depths.start == 0 { self.beta } else { T::one() },
            a: self.a.col_range(depths.clone()),
            b: self.b.row_range(depths),
            c: self.c.reborrow(),
        }
    }

    /// Finishes the job, given `alpha * a * b`.
    pub(super) fn finish_with(mut self, scaled: Matrix<'_, T>) {
        if self.beta.is_zero() {
            self.c.assign(scaled);
        } else {
            self.c.update(scaled, |old, new| self.beta * old + new);
        }
    }
}

/// Roughly the cycles that a product of this shape takes on one thread.
pub(super) fn cost<T>((rows, depth, cols): (usize, usize, usize)) -> usize {
    let lanes = CACHE_LINE / size_of::<T>();
    let result = rows.saturating_mul(cols);
    let arithmetic = result.saturating_mul(depth) / (2 * lanes);
    let elements = (rows + cols).saturating_mul(depth).saturating_add(result);
    arithmetic.saturating_add(elements / (lanes / 2)).saturating_add(32)
}
