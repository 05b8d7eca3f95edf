//! One of two iterators, chosen at run time.

use crate::iter::engine::{Piece, Policy, Position, Sink};
use crate::iter::{IndexedParallelIterator, ParallelIterator};
use either::{Either, Left, Right, for_both};

impl<L: ParallelIterator, R: ParallelIterator<Item = L::Item>> ParallelIterator for Either<L, R> {
    type Item = L::Item;

    fn drive<S: Sink<L::Item>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        for_both!(self, iter => iter.drive(sink, acc, at))
    }

    fn opt_len(&self) -> Option<usize> {
        for_both!(self, iter => iter.opt_len())
    }
}

impl<L, R> IndexedParallelIterator for Either<L, R>
where
    L: IndexedParallelIterator,
    R: IndexedParallelIterator<Item = L::Item>,
{
    fn len(&self) -> usize {
        for_both!(self, iter => iter.len())
    }

    fn piece(&mut self) -> impl Piece<Item = L::Item> {
        self.as_mut().map_either(L::piece, R::piece)
    }

    const AFFINITY: bool = L::AFFINITY || R::AFFINITY;
    const RUNS_CLOSURES: bool = L::RUNS_CLOSURES || R::RUNS_CLOSURES;

    fn policy(&self) -> Policy {
        for_both!(self, iter => iter.policy())
    }
}

impl<L: Piece, R: Piece<Item = L::Item>> Piece for Either<L, R> {
    type Item = L::Item;
    type State = (L::State, R::State);

    #[inline]
    fn split_at(self, index: usize) -> (Self, Self) {
        match self.map_either(|left| left.split_at(index), |right| right.split_at(index)) {
            Left((front, back)) => (Left(front), Left(back)),
            Right((front, back)) => (Right(front), Right(back)),
        }
    }

    #[inline]
    fn items(
        self,
        state: &mut Self::State,
    ) -> impl DoubleEndedIterator<Item = L::Item> + ExactSizeIterator {
        match self {
            Left(piece) => Left(piece.items(&mut state.0)),
            Right(piece) => Right(piece.items(&mut state.1)),
        }
    }
}
