//! One of two iterators, chosen at run time.

use super::splits_as;
use crate::iter::engine::{Position, Sink, Source};
use crate::iter::plumbing::{UnindexedConsumer, indexed_methods};
use crate::iter::{IndexedParallelIterator, ParallelIterator};
use either::{Either, for_both};

impl<L: ParallelIterator, R: ParallelIterator<Item = L::Item>> ParallelIterator for Either<L, R> {
    type Item = L::Item;

    fn __feed<S: Sink<L::Item>>(this: Self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        for_both!(this, iter => iter.feed_to(sink, acc, at))
    }

    fn drive_unindexed<C: UnindexedConsumer<L::Item>>(self, consumer: C) -> C::Result {
        for_both!(self, iter => iter.drive_unindexed(consumer))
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

    indexed_methods!(|this, callback| match this {
        Either::Left(iter) => L::__with_piece(iter, callback),
        Either::Right(iter) => R::__with_piece(iter, callback),
    });

    splits_as!(L, R);
}
