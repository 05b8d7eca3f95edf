//! Many products of one shape.

use super::element::Float;
use super::machine::Machine;
use super::matrix::MatrixMut;
use super::product::Product;
use super::team::{self, Team};
use super::{Element, LinalgError, driver, output};
use ndarray::{Array3, ArrayView3, ArrayViewMut3, Axis, Ix3};
use std::mem::MaybeUninit;

/// Multiplies each matrix of `a` by the matrix of `b` at the same index of the first axis.
///
/// Each result has the bits that [`matmul`](super::matmul) gives. To use one matrix throughout,
/// broadcast it, which copies nothing.
///
/// # Examples
///
/// ```
/// use ndarray::array;
/// use nearfork::linalg::batched_matmul;
///
/// let paths = array![[[1.0, 0.0], [2.0, 1.0]], [[0.0, 3.0], [4.0, 4.0]]];
/// let mirror = array![[0.0, 1.0], [1.0, 0.0]];
/// let mirrored = batched_matmul(paths.view(), mirror.broadcast((2, 2, 2)).unwrap())?;
/// assert_eq!(mirrored, array![[[0.0, 1.0], [1.0, 2.0]], [[3.0, 0.0], [4.0, 4.0]]]);
/// # Ok::<(), nearfork::linalg::LinalgError>(())
/// ```
///
/// # Errors
///
/// If the batches differ in length, the matrices of `a` have not as many columns as those of `b`
/// have rows, or the result is too large to allocate.
pub fn batched_matmul<T: Element>(
    a: ArrayView3<'_, T>,
    b: ArrayView3<'_, T>,
) -> Result<Array3<T>, LinalgError> {
    LinalgError::check_factors(a.shape(), b.shape())?;
    let (alpha, beta) = (T::one(), T::zero());
    // SAFETY: with a `beta` of zero, the batch writes all of `c`.
    unsafe {
        output::build(Ix3(a.dim().0, a.dim().1, b.dim().2), |c| {
            T::multiply_batch(Batch { alpha, a: a.view(), b: b.view(), beta, c: c.reborrow() });
        })
    }
}

/// Does [`matmul_into`](super::matmul_into) at each index of the first axis.
///
/// # Examples
///
/// ```
/// use ndarray::array;
/// use nearfork::linalg::batched_matmul_into;
///
/// let rows = array![[[1.0, 2.0]], [[3.0, 4.0]]];
/// let columns = rows.view().permuted_axes([0, 2, 1]);
/// let mut totals = array![[[100.0]], [[200.0]]];
/// batched_matmul_into(1.0, rows.view(), columns, 1.0, totals.view_mut())?;
/// assert_eq!(totals, array![[[105.0]], [[225.0]]]);
/// # Ok::<(), nearfork::linalg::LinalgError>(())
/// ```
///
/// # Errors
///
/// If the shapes of `a` and `b` do not match, or `c` has not the shape of their product. `c` is
/// then untouched.
pub fn batched_matmul_into<T: Element>(
    alpha: T,
    a: ArrayView3<'_, T>,
    b: ArrayView3<'_, T>,
    beta: T,
    mut c: ArrayViewMut3<'_, T>,
) -> Result<(), LinalgError> {
    LinalgError::check_factors(a.shape(), b.shape())?;
    LinalgError::check_output(&[a.dim().0, a.dim().1, b.dim().2], c.shape())?;
    // SAFETY: the two types have one layout, and a batch writes only numbers.
    let c = unsafe { c.raw_view_mut().cast::<MaybeUninit<T>>().deref_into_view_mut() };
    T::multiply_batch(Batch { alpha, a: a.view(), b: b.view(), beta, c });
    Ok(())
}

/// A [`Product`] at each index of the first axis. Unless `beta` is zero, `c` holds numbers.
pub(super) struct Batch<'a, T> {
    alpha: T,
    a: ArrayView3<'a, T>,
    b: ArrayView3<'a, T>,
    beta: T,
    c: ArrayViewMut3<'a, MaybeUninit<T>>,
}

impl<T: Float> Batch<'_, T> {
    fn split(self, at: usize) -> (Self, Self) {
        let (a, b) = (self.a.split_at(Axis(0), at), self.b.split_at(Axis(0), at));
        let c = self.c.split_at(Axis(0), at);
        (Self { a: a.0, b: b.0, c: c.0, ..self }, Self { a: a.1, b: b.1, c: c.1, ..self })
    }

    fn run_in_order(self, machine: &Machine) {
        let Self { alpha, a, b, beta, mut c } = self;
        for ((a, b), c) in a.outer_iter().zip(b.outer_iter()).zip(c.outer_iter_mut()) {
            // SAFETY: either `c` holds numbers or `beta` is zero.
            let c = unsafe { MatrixMut::unwritten(c) };
            driver::multiply(machine, Product { alpha, a: a.into(), b: b.into(), beta, c });
        }
    }
}

pub(super) fn multiply<T: Float>(machine: &Machine, batch: Batch<'_, T>) {
    if batch.c.is_empty() {
        return;
    }
    let ((len, rows, depth), cols) = (batch.a.dim(), batch.b.dim().2);
    let each = driver::cost::<T>((rows, depth, cols));
    Team::gather(machine, each.saturating_mul(len), |team| {
        let unit = team::items_per_leaf(machine, each);
        team.divide(batch, len, unit, Batch::split, |part, _| part.run_in_order(machine));
    });
}
