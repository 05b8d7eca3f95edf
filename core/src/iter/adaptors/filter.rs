//! Keeping some items. It is no `stage!` because it has its own way of being collected.

use super::{adaptor_type, runs_of_inner_sink};
use crate::iter::ParallelIterator;
use crate::iter::collect::Buffers;
use crate::iter::engine::{Position, Private, Sink, Source};
use crate::iter::plumbing::unindexed_methods;

adaptor_type! {
    /// The iterator of [`filter`](ParallelIterator::filter).
    pub struct Filter<I, P> { filter_op: P }
}

impl<I: ParallelIterator, P: Fn(&I::Item) -> bool + Sync + Send> ParallelIterator for Filter<I, P> {
    type Item = I::Item;

    #[inline]
    fn __feed<S: Sink<I::Item>>(this: Self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        this.base.feed_to(&Filtering { keep: this.filter_op, sink }, acc, at)
    }

    unindexed_methods!();

    fn __into_buffers(this: Self, _: Private) -> Buffers<I::Item> {
        Buffers::of_kept(this.base, this.filter_op)
    }
}

struct Filtering<'a, P, S> {
    keep: P,
    sink: &'a S,
}

impl<T, P: Fn(&T) -> bool + Sync, S: Sink<T>> Sink<T> for Filtering<'_, P, S> {
    runs_of_inner_sink!(S);

    #[inline]
    fn feed(&self, acc: S::Acc, items: impl Iterator<Item = T>, at: &Position<'_>) -> S::Acc {
        // std's `filter` leaks the accumulator if a refused item's destructor panics.
        self.sink.feed(
            acc,
            items.filter_map(|item| if (self.keep)(&item) { Some(item) } else { None }),
            at,
        )
    }
}
