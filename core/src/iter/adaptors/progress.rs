//! Counting finished items, block by block.

use super::adaptor_type;
use crate::iter::engine::{Adapt, Piece, Policy, Position, Sink, Stage, adapted, drive_staged};
use crate::iter::plumbing::{Staged, indexed_methods, unindexed_methods};
use crate::iter::{IndexedParallelIterator, ParallelIterator};
use std::thread;

adaptor_type! {
    /// The iterator of [`report_progress`](ParallelIterator::report_progress).
    pub struct ReportProgress<I, F> { report: F }
}

impl<I: ParallelIterator, F: Fn(usize) + Sync + Send> ParallelIterator for ReportProgress<I, F> {
    type Item = I::Item;

    fn __feed<S: Sink<I::Item>>(this: Self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        drive_staged(this.base, &Reporting { base: (), report: &this.report }, sink, acc, at)
    }

    unindexed_methods!(|this, consumer| {
        let stage = &Reporting { base: (), report: &this.report };
        this.base.drive_unindexed(Staged { stage, base: consumer })
    });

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

    indexed_methods!(|this, callback| {
        adapted(this.base, Reporting { base: (), report: &this.report }, callback)
    });

    const __AFFINITY: bool = I::__AFFINITY;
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

impl<T, F: Fn(usize) + Sync> Adapt<T> for Reporting<'_, (), F> {
    type Item = T;

    #[inline]
    fn adapt(
        self,
        base: impl Piece<Item = T>,
        policy: Policy,
    ) -> (impl Piece<Item = Self::Item>, Policy) {
        (Reporting { base, report: self.report }, policy)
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
