//! `flat_map` and `flatten`, whose inner loops are parallel, and their sequential `_iter` forms.

use super::{adaptor, runs_of_inner_sink};
use crate::iter::collect::{Buffers, fixed_len};
use crate::iter::engine::{Position, Private, Sink, Source, Wants, is_over};
use crate::iter::{IntoParallelIterator, ParallelIterator};
use std::convert::identity;

/// A sequential inner iterator that is known to be no longer than this is fed in one go.
const LONGEST_UNBROKEN: usize = 1 << 16;

/// Any other may be endless, so after this many items the loop checks whether it should go on.
const STRETCH: usize = 256;

adaptor! {
    /// The iterator of [`flat_map`](ParallelIterator::flat_map).
    pub struct FlatMap<I, F> { map_op: F }
    impl[PI] Item = PI::Item where [F: Fn(I::Item) -> PI + Sync + Send, PI: IntoParallelIterator]
    feed |this, sink, acc, at| this.base.feed_to(&Nesting { map_op: this.map_op, sink }, acc, at);
}

adaptor! {
    /// The iterator of [`flatten`](ParallelIterator::flatten).
    pub struct Flatten<I> {}
    impl[] Item = <I::Item as IntoParallelIterator>::Item where [I::Item: IntoParallelIterator]
    feed |this, sink, acc, at| this.base.feed_to(&Nesting { map_op: identity, sink }, acc, at);
}

adaptor! {
    /// The iterator of [`flat_map_iter`](ParallelIterator::flat_map_iter).
    pub struct FlatMapIter<I, F> { map_op: F }
    impl[SI] Item = SI::Item where [F: Fn(I::Item) -> SI + Sync + Send, SI: IntoIterator<Item: Send>]
    feed |this, sink, acc, at| this.base.feed_to(&Unrolling { map_op: this.map_op, sink }, acc, at);
    {
        fn __into_buffers(this: Self, _: Private) -> Buffers<SI::Item> {
            match fixed_len::<SI>().and_then(|_| this.base.opt_len()) {
                Some(groups) => Buffers::of_groups(this.base, groups, this.map_op),
                None => Buffers::of_all(this),
            }
        }
    }
}

adaptor! {
    /// The iterator of [`flatten_iter`](ParallelIterator::flatten_iter).
    pub struct FlattenIter<I> {}
    impl[] Item = <I::Item as IntoIterator>::Item where [I::Item: IntoIterator<Item: Send>]
    feed |this, sink, acc, at| this.base.feed_to(&Unrolling { map_op: identity, sink }, acc, at);
    {
        fn __into_buffers(this: Self, _: Private) -> Buffers<Self::Item> {
            Buffers::of(this.base.flat_map_iter(identity))
        }
    }
}

/// Drives each parallel inner loop into the outer loop's own accumulator.
struct Nesting<'a, F, S> {
    map_op: F,
    sink: &'a S,
}

impl<T, F, PI, S> Sink<T> for Nesting<'_, F, S>
where
    F: Fn(T) -> PI + Sync,
    PI: IntoParallelIterator,
    S: Sink<PI::Item>,
{
    runs_of_inner_sink!(S);

    fn feed(&self, mut acc: S::Acc, items: impl Iterator<Item = T>, at: &Position<'_>) -> S::Acc {
        for (index, item) in items.enumerate() {
            acc = (self.map_op)(item).into_par_iter().feed_to(self.sink, acc, &at.part(index, 1));
            if is_over(self.sink, &acc, at) {
                break;
            }
        }
        acc
    }
}

/// Feeds each sequential inner iterator as a block of its own, or as several.
struct Unrolling<'a, F, S> {
    map_op: F,
    sink: &'a S,
}

impl<T, F, SI, S> Sink<T> for Unrolling<'_, F, S>
where
    F: Fn(T) -> SI + Sync,
    SI: IntoIterator,
    S: Sink<SI::Item>,
{
    runs_of_inner_sink!(S);

    #[inline]
    fn feed(&self, mut acc: S::Acc, items: impl Iterator<Item = T>, at: &Position<'_>) -> S::Acc {
        // std then flattens the whole block in one loop of known length.
        if fixed_len::<SI>().is_some() {
            return self.sink.feed(acc, items.flat_map(&self.map_op), at);
        }
        let mut fed = 0usize;
        let mut next_block = || {
            fed = fed.saturating_add(1);
            at.part(fed, 1)
        };
        for item in items {
            let mut inner = (self.map_op)(item).into_iter();
            if inner.size_hint().1.is_some_and(|most| most <= LONGEST_UNBROKEN) {
                acc = self.sink.feed(acc, inner, &next_block());
            } else {
                let mut taken = STRETCH;
                while taken == STRETCH && !is_over(self.sink, &acc, at) {
                    taken = 0;
                    let stretch = inner.by_ref().take(STRETCH).inspect(|_| taken += 1);
                    acc = at.guard(|| self.sink.feed(acc, stretch, &next_block()));
                }
            }
            if is_over(self.sink, &acc, at) {
                break;
            }
        }
        acc
    }
}
