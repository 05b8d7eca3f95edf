//! Parallel iterators over `a..=b`.

use super::steps::{self, Counting, Step};
use crate::iter::engine::{self, Piece, Position, Sink};
use crate::iter::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};
use std::ops::RangeInclusive;

/// A parallel iterator over an inclusive range of integers or characters.
///
/// It is indexed for every type, with the same limit as a [half-open range](crate::range::Iter).
///
/// ```
/// use nearfork::prelude::*;
///
/// let columns: Vec<_> = ('A'..='C').into_par_iter().zip(1..=3u64).collect();
/// assert_eq!(columns, [('A', 1), ('B', 2), ('C', 3)]);
/// ```
#[derive(Clone, Debug)]
pub struct Iter<T> {
    range: RangeInclusive<T>,
}

impl<T: Step> IntoParallelIterator for RangeInclusive<T> {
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
        if const { size_of::<T>() >= size_of::<usize>() } && self.opt_len().is_none() {
            let (first, last) = self.range.into_inner();
            return steps::drive_vast((first, T::distance(first, last)), sink, acc, at);
        }
        engine::drive_indexed(self, sink, acc, at)
    }

    #[inline]
    fn opt_len(&self) -> Option<usize> {
        let before_last = usize::try_from(T::distance(*self.range.start(), *self.range.end()));
        before_last.ok()?.checked_add(usize::from(!self.range.is_empty()))
    }
}

impl<T: Step> IndexedParallelIterator for Iter<T> {
    const RUNS_CLOSURES: bool = false;

    #[track_caller]
    fn len(&self) -> usize {
        steps::indexed_len(self.opt_len())
    }

    fn piece(&mut self) -> impl Piece<Item = T> {
        Counting { first: *self.range.start(), len: self.len() }
    }
}
