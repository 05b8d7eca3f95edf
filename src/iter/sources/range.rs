//! Parallel iterators over `a..b`.

pub(crate) use super::steps::Counting;
use super::steps::{self, Step};
use crate::iter::engine::{self, Piece, Position, Sink};
use crate::iter::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};
use std::ops::Range;

/// A parallel iterator over a range of integers or characters.
///
/// It is indexed for every type. A range of more than `usize::MAX` items panics in the methods of
/// [`IndexedParallelIterator`], and works with the others.
///
/// ```
/// use nearfork::prelude::*;
///
/// assert_eq!((0..u128::MAX).into_par_iter().find_first(|n| n * n > 1000), Some(32));
/// ```
#[derive(Clone, Debug)]
pub struct Iter<T> {
    range: Range<T>,
}

impl<T: Step> IntoParallelIterator for Range<T> {
    type Iter = Iter<T>;
    type Item = T;

    fn into_par_iter(self) -> Iter<T> {
        Iter { range: self }
    }
}

impl<T: Step> ParallelIterator for Iter<T> {
    type Item = T;

    #[inline]
    fn drive<S: Sink<T>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        if const { size_of::<T>() > size_of::<usize>() } && self.opt_len().is_none() {
            let Range { start, end } = self.range;
            return steps::drive_vast((start, T::distance(start, end) - 1), sink, acc, at);
        }
        engine::drive_indexed(self, sink, acc, at)
    }

    #[inline]
    fn opt_len(&self) -> Option<usize> {
        T::distance(self.range.start, self.range.end).try_into().ok()
    }
}

impl<T: Step> IndexedParallelIterator for Iter<T> {
    const RUNS_CLOSURES: bool = false;

    #[track_caller]
    fn len(&self) -> usize {
        steps::indexed_len(self.opt_len())
    }

    fn piece(&mut self) -> impl Piece<Item = T> {
        Counting { first: self.range.start, len: self.len() }
    }
}
