//! Two iterators in step.

use crate::iter::engine::{Piece, Policy, driven_as_piece};
use crate::iter::{IndexedParallelIterator, ParallelIterator};

/// The iterator of [`zip`](IndexedParallelIterator::zip).
#[must_use = "iterator adaptors are lazy and do nothing unless consumed"]
#[derive(Clone, Debug)]
pub struct Zip<A, B> {
    a: A,
    b: B,
}

impl<A, B> Zip<A, B> {
    pub(crate) fn new(a: A, b: B) -> Self {
        Self { a, b }
    }
}

impl<A: IndexedParallelIterator, B: IndexedParallelIterator> ParallelIterator for Zip<A, B> {
    type Item = (A::Item, B::Item);

    driven_as_piece!();
}

impl<A: IndexedParallelIterator, B: IndexedParallelIterator> IndexedParallelIterator for Zip<A, B> {
    fn len(&self) -> usize {
        self.a.len().min(self.b.len())
    }

    fn piece(&mut self) -> impl Piece<Item = Self::Item> {
        let len = self.len();
        Zipped(self.a.piece().split_at(len).0, self.b.piece().split_at(len).0)
    }

    fn policy(&self) -> Policy {
        self.a.policy().and(self.b.policy())
    }
}

/// Two pieces of the same length.
pub(crate) struct Zipped<A, B>(pub(crate) A, pub(crate) B);

impl<A: Piece, B: Piece> Piece for Zipped<A, B> {
    type Item = (A::Item, B::Item);
    type State = (A::State, B::State);

    #[inline]
    fn split_at(self, index: usize) -> (Self, Self) {
        let (a, b) = (self.0.split_at(index), self.1.split_at(index));
        (Self(a.0, b.0), Self(a.1, b.1))
    }

    #[inline]
    fn items(
        self,
        (a, b): &mut Self::State,
    ) -> impl DoubleEndedIterator<Item = Self::Item> + ExactSizeIterator {
        self.0.items(a).zip(self.1.items(b))
    }
}
