//! The tuned path for plain 32- and 64-bit integers and floats.
//!
//! Flipping some bits turns every such type into a signed integer, a [`word`], with the same order.
//! So there is one [`quick`]sort for each width, and one [`kernel`] of serial steps for each width
//! and instruction set. Sort and argsort enter through functions that are not generic, so they are
//! compiled once, in this crate. Selection is generic, and is compiled where it is used.

mod argsort;
#[allow(unsafe_code)]
mod kernel;
mod quick;
mod select;
mod table;
#[cfg(test)]
mod tests;
#[allow(unsafe_code)]
mod word;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod x86;

pub(super) use argsort::try_argsort;
pub(super) use quick::try_sort;
pub(super) use select::try_select;
use word::Coding;

/// `f32` or `f64`: the items that
/// [`par_sort_floats`](crate::slice::ParallelSliceMut::par_sort_floats) takes. It is sealed.
pub trait Float: sealed::Sealed {}

impl Float for f32 {}
impl Float for f64 {}

mod sealed {
    pub trait Sealed {}

    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

pub(crate) fn sort_floats<T: Float>(items: &mut [T]) {
    assert!(try_sort(items), "every float is a number");
}

/// Whether this path accepts slices of `T`.
pub(super) fn is_number<T>() -> bool {
    Coding::<i32>::of::<T>().is_some() || Coding::<i64>::of::<T>().is_some()
}
