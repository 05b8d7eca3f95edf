//! The indices of matching items.

use crate::iter::adaptors::adaptor;
use crate::iter::engine::{Position, Sink, Source};
use crate::iter::{IndexedParallelIterator, ParallelIterator};

adaptor! {
    /// The iterator of [`positions`](IndexedParallelIterator::positions).
    pub struct Positions<I, P> { predicate: P }
    impl[] Item = usize where [I: IndexedParallelIterator, P: Fn(I::Item) -> bool + Sync + Send]
    feed |this, sink, acc, at| {
        let tested = this.base.map(this.predicate).enumerate();
        tested.filter(is_hit).map(index_of).feed_to(sink, acc, at)
    };
}

#[inline]
pub(crate) fn is_hit(&(_, hit): &(usize, bool)) -> bool {
    hit
}

#[inline]
pub(crate) fn index_of((index, _): (usize, bool)) -> usize {
    index
}
