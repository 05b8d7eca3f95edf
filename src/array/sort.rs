//! Sorting a one-dimensional array by the sorts of slices.

use super::checks::Sealed;
use crate::slice::{Float, ParallelSliceMut};
use ndarray::{ArrayRef1, Ix1};
use std::cmp::Ordering;

/// Declares methods that call the slice's method of the same name.
macro_rules! sorts {
    ($($name:ident $(<$($T:ident),+>)? ($($arg:ident)?) where [$($bounds:tt)*];)*) => {$(
        #[doc = concat!("Sorts as [`ParallelSliceMut::", stringify!($name), "`] does.")]
        fn $name$(<$($T),+>)?(&mut self $(, $arg: F)?) where $($bounds)* {
            as_slice(Self::__array_mut(self), |slice| slice.$name($($arg)?));
        }
    )*};
}

/// The parallel sorts of slices, for ndarray's one-dimensional arrays and views.
///
/// A view whose elements are not a slice, such as a column, is cloned into a vector, sorted there and
/// moved back. If a comparison panics, the array still holds each element once.
///
/// ```
/// use {ndarray::array, nearfork::prelude::*};
///
/// let mut table = array![[3.5, 1.0], [-2.0, 0.0], [0.5, 9.0]];
/// table.column_mut(0).par_sort_floats();
/// assert_eq!(table.column(0), array![-2.0, 0.5, 3.5]);
/// ```
pub trait ParallelSort<A: Clone + Send>: Sealed<A, Ix1> {
    sorts! {
        par_sort() where [A: Ord];
        par_sort_by<F>(compare) where [F: Fn(&A, &A) -> Ordering + Sync];
        par_sort_by_key<K, F>(f) where [K: Ord, F: Fn(&A) -> K + Sync];
        par_sort_by_cached_key<K, F>(f) where [K: Ord + Send, F: Fn(&A) -> K + Sync];
        par_sort_unstable() where [A: Ord];
        par_sort_unstable_by<F>(compare) where [F: Fn(&A, &A) -> Ordering + Sync];
        par_sort_unstable_by_key<K, F>(f) where [K: Ord, F: Fn(&A) -> K + Sync];
        par_sort_floats() where [A: Float];
    }
}

impl<A: Clone + Send> ParallelSort<A> for ArrayRef1<A> {}

fn as_slice<A: Clone>(array: &mut ArrayRef1<A>, sort: impl FnOnce(&mut [A])) {
    if let Some(slice) = array.as_slice_mut() {
        return sort(slice);
    }
    let mut copy = array.to_vec();
    sort(&mut copy);
    array.iter_mut().zip(copy).for_each(|(element, sorted)| *element = sorted);
}
