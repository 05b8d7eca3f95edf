//! Parallel iterators over `Vec`.

use super::declare::{indexed_source, iterated_as_slice};
use super::drain::{self, ParallelDrainRange};
use super::owned::{Owned, Removal};
use crate::iter::IntoParallelIterator;
use std::ops::RangeBounds;

iterated_as_slice!(Vec<T>);
iterated_as_slice!(Box<[T]>);

/// A parallel iterator that moves the items out of a vector.
#[derive(Clone, Debug)]
pub struct IntoIter<T> {
    vec: Vec<T>,
}

impl<T: Send> IntoParallelIterator for Vec<T> {
    type Iter = IntoIter<T>;
    type Item = T;

    fn into_par_iter(self) -> IntoIter<T> {
        IntoIter { vec: self }
    }
}

impl<T> IntoIter<T> {
    /// Lines up the items of a collection that cannot be divided where it lies.
    pub(super) fn gather(items: impl IntoIterator<Item = T>) -> Self {
        Self { vec: Vec::from_iter(items) }
    }
}

impl<T: Send> IntoParallelIterator for Box<[T]> {
    type Iter = IntoIter<T>;
    type Item = T;

    fn into_par_iter(self) -> IntoIter<T> {
        IntoIter { vec: self.into_vec() }
    }
}

indexed_source! {
    impl[T: Send] IntoIter<T>, Item = T;
    len |this| this.vec.len();
    piece |mut this| Owned::tail_of(&mut this.vec, 0)
}

/// A parallel iterator that moves a range of items out of a vector.
#[derive(Debug)]
pub struct Drain<'data, T: Send> {
    removal: Removal<'data, T>,
}

impl<'data, T: Send> ParallelDrainRange<usize> for &'data mut Vec<T> {
    type Iter = Drain<'data, T>;
    type Item = T;

    #[track_caller]
    fn par_drain<R: RangeBounds<usize>>(self, range: R) -> Self::Iter {
        let range = drain::indices(range, self.len());
        Drain { removal: Removal::new(self, range) }
    }
}

indexed_source! {
    impl[T: Send] Drain<'_, T>, Item = T;
    len |this| this.removal.len();
    piece |mut this| this.removal.take()
}
