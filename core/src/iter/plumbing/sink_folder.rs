//! Wraps a `Sink` and one run's accumulator as a `Folder`, for another crate's producer to fill.

use super::Folder;
use super::traits::one_by_one;
use crate::iter::engine::{Position, Sink};
use std::borrow::Borrow;
use std::iter;

/// After this many items, a folder checks other runs' answers only once in every this many.
const STRETCH: usize = 32;

/// Feeds the range `at` to a sink. A producer moves its folder about, so the range is borrowed
/// where it can be. With `SHORT` the range is one of the driver's blocks, which is brief enough to
/// feed whole, with no test of `full` between items.
pub(super) struct SinkFolder<'a, S, A, At, const SHORT: bool> {
    sink: &'a S,
    acc: A,
    at: At,
    feeds: usize,
}

impl<'a, S, A, At: Borrow<Position<'a>>, const SHORT: bool> SinkFolder<'a, S, A, At, SHORT> {
    #[inline]
    pub(super) fn new(sink: &'a S, acc: A, at: At) -> Self {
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
        let acc = sink.feed(acc, items, &at.borrow().step(feeds));
        Self { sink, acc, at, feeds: feeds.wrapping_add(1) }
    }
}

impl<'a, T, S: Sink<T>, At: Borrow<Position<'a>>, const SHORT: bool> Folder<T>
    for SinkFolder<'a, S, S::Acc, At, SHORT>
{
    type Result = Option<S::Out>;

    #[inline(always)]
    fn consume(self, item: T) -> Self {
        self.feed(iter::once(item))
    }

    #[inline]
    fn consume_iter<I: IntoIterator<Item = T>>(self, iter: I) -> Self {
        if const { SHORT || !S::WANTS.may_fill } {
            self.feed(iter.into_iter())
        } else {
            one_by_one(self, iter.into_iter())
        }
    }

    fn complete(self) -> Self::Result {
        let (sink, at) = (self.sink, *self.at.borrow());
        Some(sink.finish(self.into_acc(), &at))
    }

    #[inline(always)]
    fn full(&self) -> bool {
        // Once there is an answer, comparing places with it costs more than a cheap item.
        let compares = self.feeds < STRETCH || self.feeds.is_multiple_of(STRETCH);
        let at = self.at.borrow().step(self.feeds);
        self.sink.is_full(Some(&self.acc), &if compares { at } else { at.anywhere() })
    }
}
