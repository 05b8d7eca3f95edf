//! Data that a closure divides.

use crate::iter::ParallelIterator;
use crate::iter::engine::{Pace, Position, Sink, fork, is_over, new_run, then_drop};
use crate::iter::plumbing::unindexed_methods;
use std::{fmt, iter};

/// How often data is halved inside a `deterministic` loop.
const FIXED_LEVELS: u32 = 6;

/// How many levels steals may add, so that a splitter need never refuse.
const STOLEN_LEVELS: u32 = 8;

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
pub fn split<D, S>(data: D, splitter: S) -> Split<D, S>
where
    D: Send,
    S: Fn(D) -> (D, Option<D>) + Sync,
{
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
        let (levels, deepest) = if at.is_fixed() {
            (FIXED_LEVELS, FIXED_LEVELS)
        } else {
            let levels = crate::current_num_threads().ilog2() + 2;
            (levels, levels + STOLEN_LEVELS)
        };
        let divider = Divider { splitter: &this.splitter, sink, levels, deepest };
        at.guard(|| divider.divide(this.data, 0, levels, acc, at, &mut Pace::endless(0)))
    }

    unindexed_methods!();
}

struct Divider<'a, F, S> {
    splitter: &'a F,
    sink: &'a S,
    /// How often the whole, or a stolen part, is halved.
    levels: u32,
    deepest: u32,
}

impl<F, S> Divider<'_, F, S> {
    /// Divides a part that lies `depth` halvings down until `limit`, and feeds the leaves.
    fn divide<D: Send>(
        &self,
        data: D,
        depth: u32,
        limit: u32,
        acc: S::Acc,
        at: &Position<'_>,
        pace: &mut Pace,
    ) -> S::Acc
    where
        F: Fn(D) -> (D, Option<D>) + Sync,
        S: Sink<D>,
    {
        if is_over(self.sink, &acc, at) {
            return then_drop(acc, data);
        }
        let (left, mut right) = if depth < limit { (self.splitter)(data) } else { (data, None) };
        if right.is_none() {
            pace.next_block(1);
            return at.guard(|| self.sink.feed(acc, iter::once(left), at));
        }
        let (depth, right_at) = (depth + 1, at.part(1, 1));
        let apart = |right, pace: &mut Pace| {
            let limit = (depth + self.levels).min(self.deepest);
            new_run(self.sink, &right_at, |acc| {
                self.divide(right, depth, limit, acc, &right_at, pace)
            })
        };
        let run_left = || at.guard(|| self.divide(left, depth, limit, acc, &at.part(0, 1), pace));
        let steal = |right| apart(right, &mut Pace::endless(0));
        let acc = fork(self.sink, run_left, &mut right, &right_at, steal);
        match right {
            Some(right) if at.is_fixed() => self.sink.append(acc, apart(right, pace), &right_at),
            Some(right) => self.divide(right, depth, limit, acc, &right_at, pace),
            None => acc,
        }
    }
}
