//! `filter` and `filter_map`.

use super::{adaptor, runs_of_inner_sink};
use crate::iter::ParallelIterator;
use crate::iter::collect::Buffers;
use crate::iter::engine::{Position, Private, Sink, Source, Wants};

adaptor! {
    /// The iterator of [`filter`](ParallelIterator::filter).
    pub struct Filter<I, P> { filter_op: P }
    impl[] Item = I::Item where [P: Fn(&I::Item) -> bool + Sync + Send]
    feed |this, sink, acc, at| {
        this.base.feed_to(&Filtering { pass: kept_by(this.filter_op), sink }, acc, at)
    };
    {
        fn __into_buffers(this: Self, _: Private) -> Buffers<I::Item> {
            Buffers::of_kept(this.base, this.filter_op)
        }
    }
}

/// Turns a predicate into a closure for std's `filter_map`. std's `filter` would leak the
/// accumulator if the destructor of a refused item panicked.
#[inline]
fn kept_by<T>(keep: impl Fn(&T) -> bool) -> impl Fn(T) -> Option<T> {
    move |item| if keep(&item) { Some(item) } else { None }
}

adaptor! {
    /// The iterator of [`filter_map`](ParallelIterator::filter_map).
    pub struct FilterMap<I, P> { filter_op: P }
    impl[R] Item = R where [P: Fn(I::Item) -> Option<R> + Sync + Send, R: Send]
    feed |this, sink, acc, at| this.base.feed_to(&Filtering { pass: this.filter_op, sink }, acc, at);
}

struct Filtering<'a, P, S> {
    pass: P,
    sink: &'a S,
}

impl<T, U, P: Fn(T) -> Option<U> + Sync, S: Sink<U>> Sink<T> for Filtering<'_, P, S> {
    runs_of_inner_sink!(S);

    #[inline]
    fn feed(&self, acc: S::Acc, items: impl Iterator<Item = T>, at: &Position<'_>) -> S::Acc {
        self.sink.feed(acc, items.filter_map(&self.pass), at)
    }
}
