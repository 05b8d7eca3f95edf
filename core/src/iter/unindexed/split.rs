//! `split`: a parallel iterator over the parts into which a closure divides some data.

use crate::iter::ParallelIterator;
use crate::iter::engine::{Policy, Portion, Portions, Position, Sink, Source};
use crate::iter::plumbing::unindexed_methods;
use std::{fmt, iter};

/// A parallel iterator over the parts into which `splitter` divides `data`, in order.
///
/// `splitter` returns two parts, or its argument and `None` if that cannot be divided. It is called
/// until there are a few parts for each thread, and again on parts that are stolen.
///
/// ```
/// # use nearfork::prelude::*;
/// let text = "one two three four five";
/// let parts = nearfork::iter::split(text, |text| match text.split_once(' ') {
///     Some((word, rest)) => (word, Some(rest)),
///     None => (text, None),
/// });
/// assert_eq!(parts.collect::<Vec<_>>().join(" "), text);
/// ```
pub fn split<D: Send, S: Fn(D) -> (D, Option<D>) + Sync>(data: D, splitter: S) -> Split<D, S> {
    Split { data, splitter }
}

/// The iterator of [`split`].
#[derive(Clone)]
pub struct Split<D, S> {
    data: D,
    splitter: S,
}

impl<D: fmt::Debug, S> fmt::Debug for Split<D, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Split").field("data", &self.data).finish_non_exhaustive()
    }
}

impl<D: Send, F: Fn(D) -> (D, Option<D>) + Sync + Send> ParallelIterator for Split<D, F> {
    type Item = D;

    fn __feed<S: Sink<D>>(this: Self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        // Each part may be dear, so blocks start as large as they may be.
        let (policy, len) = Policy::halvings(true, at.is_fixed());
        Portions { portion: Part(this.data, &this.splitter), len, policy }.feed_to(sink, acc, at)
    }

    unindexed_methods!();
}

/// Some of the data, and the splitter.
struct Part<'a, D, F>(D, &'a F);

impl<D: Send, F: Fn(D) -> (D, Option<D>) + Sync> Portion for Part<'_, D, F> {
    type Item = D;
    type State = ();

    const HALVED: bool = true;

    fn divide(self, _: usize) -> (Self, Option<Self>) {
        let (left, right) = (self.1)(self.0);
        (Self(left, self.1), right.map(|right| Self(right, self.1)))
    }

    fn feed<S: Sink<D>>(self, (): &mut (), sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        sink.feed(acc, iter::once(self.0), at)
    }
}
