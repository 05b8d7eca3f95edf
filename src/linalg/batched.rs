//! Many products of one shape.

use super::batch::Batch;
use super::element::Element;
use super::error::LinalgError;
use super::operand::{Input, Output};
use super::output;
use ndarray::{Array3, Ix3};
use std::mem::MaybeUninit;

/// Multiplies each matrix of `a` by the matrix of `b` at the same index of the first axis.
///
/// Each result has the bits that [`matmul`](super::matmul) gives. A batch of one matrix is used at
/// every index, and is not copied.
///
/// # Examples
///
/// ```
/// use ndarray::array;
/// use nearfork::linalg::batched_matmul;
///
/// let paths = array![[[1.0, 0.0], [2.0, 1.0]], [[0.0, 3.0], [4.0, 4.0]]];
/// let mirror = array![[[0.0, 1.0], [1.0, 0.0]]];
/// let mirrored = batched_matmul(&paths, &mirror)?;
/// assert_eq!(mirrored, array![[[0.0, 1.0], [1.0, 2.0]], [[3.0, 0.0], [4.0, 4.0]]]);
/// # Ok::<(), nearfork::linalg::LinalgError>(())
/// ```
///
/// # Errors
///
/// If the batches differ in length and neither has one matrix, the matrices of `a` have not as many
/// columns as those of `b` have rows, or the result is too large to allocate.
pub fn batched_matmul<T: Element>(
    a: impl Input<T, Ix3>,
    b: impl Input<T, Ix3>,
) -> Result<Array3<T>, LinalgError> {
    let (a, b) = (Input::__view(&a), Input::__view(&b));
    let len = match (a.dim().0, b.dim().0) {
        (1, len) | (len, 1) => LinalgError::check_inner(a.shape(), b.shape()).map(|()| len)?,
        (len, _) => LinalgError::check_factors(a.shape(), b.shape()).map(|()| len)?,
    };
    let ((_, rows, depth), cols) = (a.dim(), b.dim().2);
    if len == 0 || rows == 0 || cols == 0 {
        // SAFETY: there is nothing to write.
        return unsafe { output::build(Ix3(len, rows, cols), |_| ()) };
    }
    // ndarray refuses a view of more than `isize::MAX` elements.
    let (Some(a), Some(b)) = (a.broadcast((len, rows, depth)), b.broadcast((len, depth, cols)))
    else {
        return Err(LinalgError::TooLarge { result: vec![len, rows, cols] });
    };
    let (alpha, beta) = (T::one(), T::zero());
    // SAFETY: with a `beta` of zero, the batch writes all of `c`.
    unsafe {
        output::build(Ix3(len, rows, cols), |c| {
            T::multiply_batch(Batch { alpha, a: a.view(), b: b.view(), beta, c: c.reborrow() });
        })
    }
}

/// Does [`matmul_into`](super::matmul_into) at each index of the first axis.
///
/// All three batches must have one length. To use one matrix throughout, `broadcast` it.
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
    a: impl Input<T, Ix3>,
    b: impl Input<T, Ix3>,
    beta: T,
    mut c: impl Output<T, Ix3>,
) -> Result<(), LinalgError> {
    let (a, b, mut c) = (Input::__view(&a), Input::__view(&b), Output::__view(&mut c));
    LinalgError::check_factors(a.shape(), b.shape())?;
    LinalgError::check_output(&[a.dim().0, a.dim().1, b.dim().2], c.shape())?;
    // SAFETY: the two types have one layout, and a batch writes only numbers.
    let c = unsafe { c.raw_view_mut().cast::<MaybeUninit<T>>().deref_into_view_mut() };
    T::multiply_batch(Batch { alpha, a: a.view(), b: b.view(), beta, c });
    Ok(())
}
