//! The indices of matching items.

use crate::iter::adaptors::adaptor_type;
use crate::iter::engine::{Position, Sink, Source};
use crate::iter::plumbing::unindexed_methods;
use crate::iter::{IndexedParallelIterator, ParallelIterator};

adaptor_type! {
    /// The iterator of [`positions`](IndexedParallelIterator::positions).
    pub struct Positions<I, P> { predicate: P }
}

impl<I, P> ParallelIterator for Positions<I, P>
where
    I: IndexedParallelIterator,
    P: Fn(I::Item) -> bool + Sync + Send,
{
    type Item = usize;

    fn __feed<S: Sink<usize>>(this: Self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        this.base
            .map(this.predicate)
            .enumerate()
            .filter(is_hit)
            .map(index_of)
            .feed_to(sink, acc, at)
    }

    unindexed_methods!();
}

#[inline]
pub(crate) fn is_hit(&(_, hit): &(usize, bool)) -> bool {
    hit
}

#[inline]
pub(crate) fn index_of((index, _): (usize, bool)) -> usize {
    index
}
