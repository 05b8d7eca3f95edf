//! One of our sinks as a consumer, for another crate's iterator to drive.
//!
//! Each consumer owns a range of the loop, and however it is split, the parts' ranges are disjoint.
//! That is all that collecting in place relies on.

use super::thread_bound::ThreadBound;
use super::traits::one_by_one;
use super::{Consumer, Folder, Reducer, UnindexedConsumer};
use crate::iter::ParallelIterator;
use crate::iter::engine::{self, Position, Private, Sink, Source, new_run};
use std::cell::Cell;
use std::iter;

/// A folder that has taken this many items looks at other runs' answers once for as many more.
const STRETCH: usize = 32;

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
    type Folder = SinkFolder<'a, S, S::Acc, false>;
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
        let run = |_: &Position<'_>| new_run(sink, &at, |acc| feed(acc, &at));
        Some(engine::enter(None, run))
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

/// Feeds the range `at` to a sink. A `SHORT` range is one of the driver's blocks, which need not
/// ask after each item whether the sink is full.
pub(super) struct SinkFolder<'a, S, A, const SHORT: bool> {
    sink: &'a S,
    acc: A,
    at: Position<'a>,
    feeds: usize,
}

impl<'a, S, A, const SHORT: bool> SinkFolder<'a, S, A, SHORT> {
    #[inline]
    pub(super) fn new(sink: &'a S, acc: A, at: Position<'a>) -> Self {
        Self { sink, acc, at, feeds: 0 }
    }

    #[inline]
    pub(super) fn into_acc<T>(self) -> A
    where
        S: Sink<T, Acc = A>,
    {
        // A fold yields a value even for no items.
        if self.feeds == 0 { self.feed(iter::empty()) } else { self }.acc
    }

    #[inline(always)]
    fn feed<T>(self, items: impl Iterator<Item = T>) -> Self
    where
        S: Sink<T, Acc = A>,
    {
        let Self { sink, acc, at, feeds } = self;
        let acc = sink.feed(acc, items, &{ at }.step(feeds));
        Self { sink, acc, at, feeds: feeds.wrapping_add(1) }
    }
}

impl<T, S: Sink<T>, const SHORT: bool> Folder<T> for SinkFolder<'_, S, S::Acc, SHORT> {
    type Result = Option<S::Out>;

    #[inline(always)]
    fn consume(self, item: T) -> Self {
        self.feed(iter::once(item))
    }

    #[inline]
    fn consume_iter<I: IntoIterator<Item = T>>(self, iter: I) -> Self {
        if SHORT { self.feed(iter.into_iter()) } else { one_by_one(self, iter.into_iter()) }
    }

    fn complete(self) -> Self::Result {
        let (sink, at) = (self.sink, self.at);
        Some(sink.finish(self.into_acc(), &at))
    }

    #[inline(always)]
    fn full(&self) -> bool {
        // Once there is an answer, comparing places with it costs more than a cheap item.
        let (range, compares) =
            (self.at, self.feeds < STRETCH || self.feeds.is_multiple_of(STRETCH));
        let at = range.step(self.feeds);
        self.sink.is_full(Some(&self.acc), &if compares { at } else { at.anywhere() })
    }
}
