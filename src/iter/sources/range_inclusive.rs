//! Parallel iterators over `a..=b`.

use super::range::{Counting, Step};
use crate::iter::engine::{Piece, driven_as_piece};
use crate::iter::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};
use std::ops::RangeInclusive;

/// A parallel iterator over an inclusive range of integers.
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

    driven_as_piece!();
}

impl<T: Step> IndexedParallelIterator for Iter<T> {
    fn len(&self) -> usize {
        T::distance(*self.range.start(), *self.range.end())
            .and_then(|len| len.checked_add(usize::from(!self.range.is_empty())))
            .expect("the range is longer than usize::MAX")
    }

    fn piece(&mut self) -> impl Piece<Item = T> {
        Counting { first: *self.range.start(), len: self.len() }
    }
}
