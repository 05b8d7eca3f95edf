//! Items with their indices.

use super::zip::Zipped;
use crate::iter::engine::{Piece, Policy, driven_as_piece};
use crate::iter::sources::range::Counting;
use crate::iter::{IndexedParallelIterator, ParallelIterator};

/// The iterator of [`enumerate`](IndexedParallelIterator::enumerate).
#[must_use = "iterator adaptors are lazy and do nothing unless consumed"]
#[derive(Clone, Debug)]
pub struct Enumerate<I> {
    base: I,
}

impl<I> Enumerate<I> {
    pub(crate) fn new(base: I) -> Self {
        Self { base }
    }
}

impl<I: IndexedParallelIterator> ParallelIterator for Enumerate<I> {
    type Item = (usize, I::Item);

    driven_as_piece!();
}

impl<I: IndexedParallelIterator> IndexedParallelIterator for Enumerate<I> {
    fn len(&self) -> usize {
        self.base.len()
    }

    fn piece(&mut self) -> impl Piece<Item = Self::Item> {
        Zipped(Counting { first: 0usize, len: self.len() }, self.base.piece())
    }

    fn policy(&self) -> Policy {
        self.base.policy()
    }
}
