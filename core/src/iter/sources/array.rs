//! Parallel iterators over `[T; N]`.

use super::owned::Inline;
use super::wrapper::iterated_as_slice;
use crate::iter::plumbing::{driven_as_piece, indexed_methods};
use crate::iter::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};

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

impl<T: Send, const N: usize> ParallelIterator for IntoIter<T, N> {
    type Item = T;

    driven_as_piece!();
}

impl<T: Send, const N: usize> IndexedParallelIterator for IntoIter<T, N> {
    fn len(&self) -> usize {
        self.array.as_slice().len()
    }

    indexed_methods!(source |mut this| this.array.take());
}
