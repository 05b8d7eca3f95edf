//! The indices of matching items.

use crate::iter::adaptors::adaptor_type;
use crate::iter::engine::{Position, Sink};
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

    fn drive<S: Sink<usize>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        self.base.map(self.predicate).enumerate().filter(is_hit).map(index_of).drive(sink, acc, at)
    }
}

#[inline]
pub(crate) fn is_hit(&(_, hit): &(usize, bool)) -> bool {
    hit
}

#[inline]
pub(crate) fn index_of((index, _): (usize, bool)) -> usize {
    index
}
