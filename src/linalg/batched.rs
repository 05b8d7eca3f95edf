//! Many products of one shape.

use super::batch::Batch;
use super::element::Element;
use super::error::LinalgError;
use super::output;
use ndarray::{Array3, ArrayView3, ArrayViewMut3, Ix3};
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
