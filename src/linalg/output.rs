//! Allocating a result without writing it twice.

use super::error::LinalgError;
use ndarray::{Array, ArrayViewMut, Dimension};
use std::mem::MaybeUninit;

/// Returns a new row-major array that `write` has filled.
///
/// # Safety
/// If `write` returns, it has written every element.
pub(super) unsafe fn build<T, D: Dimension>(
    shape: D,
    write: impl FnOnce(ArrayViewMut<'_, MaybeUninit<T>, D>),
) -> Result<Array<T, D>, LinalgError> {
    let too_large = || LinalgError::TooLarge { result: shape.slice().into() };
    let len = shape.size_checked().ok_or_else(too_large)?;
    let mut elements = Vec::new();
    elements.try_reserve_exact(len).map_err(|_| too_large())?;
    // SAFETY: there is room for `len` elements, and a `MaybeUninit` needs no value.
    unsafe { elements.set_len(len) };
    // ndarray also refuses an empty array whose other axes multiply to too much.
    let mut array = Array::from_shape_vec(shape.clone(), elements).map_err(|_| too_large())?;
    write(array.view_mut());
    // SAFETY: the caller's contract.
    Ok(unsafe { array.assume_init() })
}
