//! Wraps a `Sink` as a `Consumer`, for another crate's iterator to drive.
//!
//! Each consumer owns a range of the loop, and however it is split, the parts' ranges are disjoint.
//! That is all that collecting in place relies on.

use super::sink_folder::SinkFolder;
use super::thread_bound::ThreadBound;
use super::{Consumer, Reducer, UnindexedConsumer};
use crate::iter::ParallelIterator;
use crate::iter::engine::{self, Position, Private, Sink, Source};
use std::cell::Cell;

/// Feeds another crate's iterator to a sink.
#[inline]
pub(crate) fn feed_through_plumbing<I: ParallelIterator, S: Sink<I::Item>>(
    iter: I,
    sink: &S,
    acc: S::Acc,
    at: &Position<'_>,
) -> S::Acc {
    let (len, mut acc) = (iter.opt_len(), Some(acc));
    let out = ThreadBound::lend(&mut acc, |acc| {
        iter.drive_unindexed(SinkConsumer {
            sink,
            outer: at,
            range: Cell::new((0, len.unwrap_or(usize::MAX))),
            is_exact: len.is_some(),
            open_run: Cell::new(Some(acc)),
        })
    });
    let acc = acc.expect("a parallel iterator's plumbing swallowed a panic");
    match out {
        Some(out) => at.guard(|| sink.append(acc, out, at)),
        None => acc,
    }
}

struct SinkConsumer<'a, T, S: Sink<T>> {
    sink: &'a S,
    outer: &'a Position<'a>,
    /// Its offset and length in the outer range.
    range: Cell<(usize, usize)>,
    /// Whether the range counts items. If not it only gives an order, and is split in halves.
    is_exact: bool,
    /// The run that was under way. A consumer that is still whole, and on that run's thread, goes
    /// on with it.
    open_run: Cell<Option<ThreadBound<'a, Option<S::Acc>>>>,
}

impl<'a, T, S: Sink<T>> SinkConsumer<'a, T, S> {
    #[inline]
    fn position(&self) -> Position<'a> {
        let (offset, len) = self.range.get();
        self.outer.part(offset, len)
    }

    /// Gives the first `index` items, or else half of the range, to a new consumer.
    #[inline]
    fn take_front(&self, index: Option<usize>) -> Self {
        let (offset, len) = self.range.get();
        let front = index.filter(|&index| self.is_exact && index <= len).unwrap_or(len / 2);
        self.range.set((offset + front, len - front));
        self.open_run.take();
        Self { range: Cell::new((offset, front)), open_run: Cell::new(None), ..*self }
    }
}

impl<'a, T, S: Sink<T>> Consumer<T> for SinkConsumer<'a, T, S> {
    type Folder = SinkFolder<'a, S, S::Acc, Position<'a>, false>;
    type Reducer = SinkReducer<'a, T, S>;
    /// `None` if the items went into the open run.
    type Result = Option<S::Out>;

    #[inline]
    fn split_at(self, index: usize) -> (Self, Self, Self::Reducer) {
        let (left, reducer) = (self.take_front(Some(index)), self.to_reducer());
        (left, self, reducer)
    }

    #[inline]
    fn into_folder(self) -> Self::Folder {
        let at = self.position();
        SinkFolder::new(self.sink, self.sink.start(&at), at)
    }

    #[inline]
    fn full(&self) -> bool {
        self.outer.is_abandoned() || self.sink.is_full(None, &self.position())
    }

    #[inline]
    fn __accept<Src: Source<T>>(
        this: Self,
        source: Src,
        _: Private,
        _: impl FnOnce(Src, Self) -> Self::Result,
    ) -> Self::Result {
        let (sink, at, is_exact) = (this.sink, this.position(), this.is_exact);
        let feed = |acc, at: &Position<'_>| match is_exact {
            true => source.feed_by_index(sink, acc, at),
            false => source.feed_to(sink, acc, at),
        };
        if let Some(slot) = this.open_run.take().and_then(ThreadBound::here) {
            *slot = slot.take().map(|acc| feed(acc, this.outer));
            return None;
        }
        // The iterator may have moved to a thread that is in no pool.
        let (mut feed, mut out) = (Some(feed), None);
        engine::enter(None, &mut |_: &Position<'_>| {
            out = feed.take().map(|feed| at.guard(|| sink.finish(feed(sink.start(&at), &at), &at)));
        });
        out
    }
}

impl<T, S: Sink<T>> UnindexedConsumer<T> for SinkConsumer<'_, T, S> {
    #[inline]
    fn split_off_left(&self) -> Self {
        self.take_front(None)
    }

    #[inline]
    fn to_reducer(&self) -> Self::Reducer {
        SinkReducer { sink: self.sink, right: self.position(), items: std::marker::PhantomData }
    }
}

struct SinkReducer<'a, T, S> {
    sink: &'a S,
    right: Position<'a>,
    items: std::marker::PhantomData<fn(T)>,
}

impl<T, S: Sink<T>> Reducer<Option<S::Out>> for SinkReducer<'_, T, S> {
    fn reduce(self, left: Option<S::Out>, right: Option<S::Out>) -> Option<S::Out> {
        let (sink, at) = (self.sink, &self.right);
        match (left, right) {
            (Some(left), Some(right)) => {
                Some(sink.finish(sink.append(sink.reopen(left), right, at), at))
            }
            (left, right) => left.or(right),
        }
    }
}
