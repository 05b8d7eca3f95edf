//! Parallel iterators over `[T; N]`.

use super::declare::{indexed_source, iterated_as_slice};
use super::owned::Inline;
use crate::iter::IntoParallelIterator;

iterated_as_slice!([T; N], const N);

/// A parallel iterator that moves the items out of an array.
#[derive(Clone, Debug)]
pub struct IntoIter<T, const N: usize> {
    array: Inline<T, N>,
}

impl<T: Send, const N: usize> IntoParallelIterator for [T; N] {
    type Iter = IntoIter<T, N>;
    type Item = T;

    #[inline]
    fn into_par_iter(self) -> Self::Iter {
        IntoIter { array: Inline::new(self) }
    }
}

indexed_source! {
    impl[T: Send, const N: usize] IntoIter<T, N>, Item = T;
    len |this| this.array.as_slice().len();
    piece |mut this| this.array.take()
}
