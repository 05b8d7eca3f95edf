//! Parallel iterators that take characters out of a `String`. See [`str`](crate::str) for the rest.

use super::drain::{self, ParallelDrainRange};
use super::str::ParallelString;
use crate::iter::ParallelIterator;
use crate::iter::engine::{Position, Sink, Source};
use crate::iter::plumbing::unindexed_methods;
use std::ops::{Range, RangeBounds};

/// A parallel iterator that removes a range of bytes from a string, and yields its characters.
#[derive(Debug)]
pub struct Drain<'a> {
    string: &'a mut String,
    range: Range<usize>,
}

impl<'a> ParallelDrainRange<usize> for &'a mut String {
    type Iter = Drain<'a>;
    type Item = char;

    #[track_caller]
    fn par_drain<R: RangeBounds<usize>>(self, range: R) -> Drain<'a> {
        let range = drain::indices(range, self.len());
        assert!(self.get(range.clone()).is_some(), "range {range:?} cuts a character");
        Drain { string: self, range }
    }
}

impl ParallelIterator for Drain<'_> {
    type Item = char;

    fn __feed<S: Sink<char>>(this: Self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        this.string[this.range.clone()].par_chars().feed_to(sink, acc, at)
    }

    unindexed_methods!();
}

impl Drop for Drain<'_> {
    fn drop(&mut self) {
        self.string.drain(self.range.clone());
    }
}
