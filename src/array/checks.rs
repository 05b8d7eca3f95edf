//! What the methods of arrays ask of their receivers and arguments.

use ndarray::{ArrayRef, Axis};

/// Only `ArrayRef` has this, and no other crate can name it.
pub trait Sealed<A, D> {
    // Not methods, so that they cannot clash with a user's.
    fn __array(this: &Self) -> &ArrayRef<A, D>;
    fn __array_mut(this: &mut Self) -> &mut ArrayRef<A, D>;
}

impl<A, D> Sealed<A, D> for ArrayRef<A, D> {
    fn __array(this: &Self) -> &Self {
        this
    }

    fn __array_mut(this: &mut Self) -> &mut Self {
        this
    }
}

#[track_caller]
pub(super) fn check_axis(Axis(axis): Axis, shape: &[usize]) {
    assert!(axis < shape.len(), "axis {axis} is out of range for an array of shape {shape:?}");
}

#[track_caller]
pub(super) fn check_chunks(axis: Axis, chunk_size: usize, shape: &[usize]) {
    check_axis(axis, shape);
    assert!(chunk_size != 0, "chunk_size must not be zero");
}

#[track_caller]
pub(super) fn check_same_shape(a: &[usize], b: &[usize]) {
    assert!(a == b, "the shapes {a:?} and {b:?} differ");
}
