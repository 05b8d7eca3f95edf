//! The product of two matrices.

use super::element::Element;
use super::error::LinalgError;
use super::matrix::MatrixMut;
use super::operand::{Input, Output};
use super::output;
use super::product::Product;
use ndarray::{Array2, Ix2};

/// Multiplies two matrices into a new, row-major one.
///
/// NaN and infinity propagate as in a plain loop. The result has the same bits on any number of
/// threads. Equal rows of `a` give equal rows of it wherever they lie, and equal columns of `b`
/// equal columns. Rounding may differ between processors, and between shapes or layouts that hold
/// the same values.
///
/// # Examples
///
/// ```
/// use ndarray::array;
/// use nearfork::linalg::matmul;
///
/// let shear = array![[1.0, 2.0], [0.0, 1.0]];
/// let corners = array![[0.0, 1.0, 1.0], [1.0, 1.0, 0.0]];
/// assert_eq!(matmul(&shear, &corners)?, array![[2.0, 3.0, 1.0], [1.0, 1.0, 0.0]]);
/// assert!(matmul(corners.view(), shear.t()).is_err());
/// # Ok::<(), nearfork::linalg::LinalgError>(())
/// ```
///
/// # Errors
///
/// If `a` has not as many columns as `b` has rows, or the result is too large to allocate.
pub fn matmul<T: Element>(
    a: impl Input<T, Ix2>,
    b: impl Input<T, Ix2>,
) -> Result<Array2<T>, LinalgError> {
    let (a, b) = (Input::__view(&a), Input::__view(&b));
    LinalgError::check_factors(a.shape(), b.shape())?;
    // SAFETY: a product whose `beta` is zero writes all of `c`, and reads only what it wrote.
    unsafe {
        output::build(Ix2(a.nrows(), b.ncols()), |c| {
            let c = MatrixMut::from(c).unwritten();
            T::multiply(Product { alpha: T::one(), a: a.into(), b: b.into(), beta: T::zero(), c });
        })
    }
}

/// Sets `c` to `alpha * a * b + beta * c`.
///
/// If `beta` is zero, what `c` held is ignored, even NaN. A zero `alpha` is no special case: NaN
/// and infinity in `a` or `b` still reach `c`. If `a` has no columns, `c` becomes `beta * c`.
///
/// Rounding is as for [`matmul`]. If `a` has `k` columns, the tests require each element to be
/// within `(k + 2) ε (|alpha| |a| |b| + |beta| |c|)` of a plain triple loop's, where `ε` is the
/// type's `EPSILON`.
///
/// # Examples
///
/// ```
/// use ndarray::array;
/// use nearfork::linalg::matmul_into;
///
/// let (inputs, errors) = (array![[1.0, 2.0]], array![[4.0, -8.0]]);
/// let mut weights = array![[1.0, 1.0], [1.0, 1.0]];
/// matmul_into(-0.25, inputs.t(), &errors, 1.0, &mut weights)?;
/// assert_eq!(weights, array![[0.0, 3.0], [-1.0, 5.0]]);
/// # Ok::<(), nearfork::linalg::LinalgError>(())
/// ```
///
/// # Errors
///
/// If `a` has not as many columns as `b` has rows, or `c` has not the shape of their product.
/// `c` is then untouched.
#[inline]
pub fn matmul_into<T: Element>(
    alpha: T,
    a: impl Input<T, Ix2>,
    b: impl Input<T, Ix2>,
    beta: T,
    mut c: impl Output<T, Ix2>,
) -> Result<(), LinalgError> {
    let (a, b, c) = (Input::__view(&a), Input::__view(&b), Output::__view(&mut c));
    LinalgError::check_factors(a.shape(), b.shape())?;
    LinalgError::check_output(&[a.nrows(), b.ncols()], c.shape())?;
    T::multiply(Product { alpha, a: a.into(), b: b.into(), beta, c: c.into() });
    Ok(())
}
