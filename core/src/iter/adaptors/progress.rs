//! `report_progress`, which counts finished items block by block.

use super::stage;
use crate::iter::engine::{self, ItemStage, Position, Sink, Stage};
use crate::iter::{IndexedParallelIterator, ParallelIterator};
use std::thread;

stage! {
    /// The iterator of [`report_progress`](ParallelIterator::report_progress).
    pub struct ReportProgress<I, F> { report: F }
    impl[] Item = I::Item where [F: Fn(usize) + Sync + Send]
    => Reporting(report)
}

#[derive(Clone, Copy)]
struct Reporting<F>(F);

impl<T, F: Fn(usize) + Sync + Copy + Send> Stage<T> for Reporting<F> {
    type Out = T;
    type State = ();

    fn new_state(&self) {}

    #[inline]
    fn apply(&self, state: &mut (), items: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        items.map(self.converter(state))
    }
}

impl<T, F: Fn(usize) + Sync + Copy + Send> ItemStage<T> for Reporting<F> {
    #[inline]
    fn converter(self, (): &mut ()) -> impl FnMut(T) -> T {
        let mut tally = Tally { items: 0, report: self.0 };
        move |item| {
            // Borrowed whole, so that the closure owns it and not just its count.
            let tally = &mut tally;
            tally.items += 1;
            item
        }
    }
}

/// Counts the items of a block, and reports them when their consumer drops the block.
struct Tally<F: Fn(usize)> {
    items: usize,
    report: F,
}

impl<F: Fn(usize)> Drop for Tally<F> {
    #[inline]
    fn drop(&mut self) {
        if self.items > 0 && !thread::panicking() {
            (self.report)(self.items);
        }
    }
}
