//! The indices of matching items.

use crate::iter::engine::{Position, Sink};
use crate::iter::{IndexedParallelIterator, ParallelIterator};
use std::fmt;

/// The iterator of [`positions`](IndexedParallelIterator::positions).
#[must_use = "iterator adaptors are lazy and do nothing unless consumed"]
#[derive(Clone)]
pub struct Positions<I, P> {
    base: I,
    predicate: P,
}

impl<I, P> Positions<I, P> {
    pub(crate) fn new(base: I, predicate: P) -> Self {
        Self { base, predicate }
    }
}

impl<I: fmt::Debug, P> fmt::Debug for Positions<I, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Positions").field("base", &self.base).finish_non_exhaustive()
    }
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
