//! Counting finished items, block by block.

use super::engine::{Piece, Policy, Position, Sink, Stage, drive_staged};
use super::{IndexedParallelIterator, ParallelIterator};
use std::{fmt, thread};

/// Gives every parallel iterator [`report_progress`](Self::report_progress).
pub trait ParallelProgress: ParallelIterator {
    /// Calls `report` with the number of items that have just finished, once for each block.
    ///
    /// A block is a few microseconds of work, or one slow item. It has finished when the rest of
    /// the loop has consumed it; before `chunks` and its kin, when it is in its chunk. `report`
    /// runs on the thread that ran the block, and is never given zero.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    ///
    /// let done = AtomicUsize::new(0);
    /// let squares: Vec<u64> = (0..50_000u64)
    ///     .into_par_iter()
    ///     .report_progress(|items| _ = done.fetch_add(items, Relaxed))
    ///     .map(|x| x * x)
    ///     .collect();
    /// assert_eq!(done.into_inner(), squares.len());
    /// ```
    fn report_progress<F>(self, report: F) -> ReportProgress<Self, F>
    where
        F: Fn(usize) + Sync + Send,
    {
        ReportProgress { base: self, report }
    }
}

impl<I: ParallelIterator> ParallelProgress for I {}

/// The iterator of [`report_progress`](ParallelProgress::report_progress).
#[must_use = "iterator adaptors are lazy and do nothing unless consumed"]
#[derive(Clone)]
pub struct ReportProgress<I, F> {
    base: I,
    report: F,
}

impl<I: fmt::Debug, F> fmt::Debug for ReportProgress<I, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReportProgress").field("base", &self.base).finish_non_exhaustive()
    }
}

impl<I: ParallelIterator, F: Fn(usize) + Sync + Send> ParallelIterator for ReportProgress<I, F> {
    type Item = I::Item;

    fn drive<S: Sink<I::Item>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        drive_staged(self.base, &Reporting { base: (), report: &self.report }, sink, acc, at)
    }

    fn opt_len(&self) -> Option<usize> {
        self.base.opt_len()
    }
}

impl<I: IndexedParallelIterator, F: Fn(usize) + Sync + Send> IndexedParallelIterator
    for ReportProgress<I, F>
{
    fn len(&self) -> usize {
        self.base.len()
    }

    fn piece(&mut self) -> impl Piece<Item = I::Item> {
        Reporting { base: self.base.piece(), report: &self.report }
    }

    const AFFINITY: bool = I::AFFINITY;

    fn policy(&self) -> Policy {
        self.base.policy()
    }
}

/// A piece that reports its blocks or, with no base, a stage that does.
struct Reporting<'a, P, F> {
    base: P,
    report: &'a F,
}

impl<T, F: Fn(usize) + Sync> Stage<T> for Reporting<'_, (), F> {
    type Out = T;
    type State = ();

    fn new_state(&self) {}

    #[inline]
    fn apply(&self, (): &mut (), items: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        let mut tally = Tally { items: 0, report: self.report };
        items.map(move |item| tally.count(item))
    }
}

impl<P: Piece, F: Fn(usize) + Sync> Piece for Reporting<'_, P, F> {
    type Item = P::Item;
    type State = P::State;

    #[inline]
    fn split_at(self, index: usize) -> (Self, Self) {
        let (left, right) = self.base.split_at(index);
        (Self { base: left, report: self.report }, Self { base: right, report: self.report })
    }

    #[inline]
    fn items(
        self,
        state: &mut Self::State,
    ) -> impl DoubleEndedIterator<Item = P::Item> + ExactSizeIterator {
        let mut tally = Tally { items: 0, report: self.report };
        self.base.items(state).map(move |item| tally.count(item))
    }
}

/// Counts the items of a block, and reports them when their consumer drops the block.
struct Tally<'a, F: Fn(usize)> {
    items: usize,
    report: &'a F,
}

impl<F: Fn(usize)> Tally<'_, F> {
    #[inline]
    fn count<T>(&mut self, item: T) -> T {
        self.items += 1;
        item
    }
}

impl<F: Fn(usize)> Drop for Tally<'_, F> {
    #[inline]
    fn drop(&mut self) {
        if self.items > 0 && !thread::panicking() {
            (self.report)(self.items);
        }
    }
}
