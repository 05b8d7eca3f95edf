//! Delivery through an iterator.

use super::{Batch, Loader};
use crate::Task;
use crate::batch::Epoch;
use crate::batch::error::Result;
use std::collections::VecDeque;
use std::iter::FusedIterator;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{fmt, sync::Arc, thread};

/// The iterator of [`Loader::iter`]. It keeps the current pool busy with the batches to come.
///
/// A transform's error or panic comes in place of its batch, and the batches after it still follow.
/// Dropping the iterator cancels every batch that has not started.
#[must_use]
pub struct Batches<X, Y = ()> {
    work: Arc<Work<X, Y>>,
    window: usize,
    queued: VecDeque<Queued<X, Y>>,
    unqueued: Range<usize>,
}

struct Work<X, Y> {
    loader: Loader<'static, X, Y>,
    epoch: Epoch,
}

/// Panics are held too, so that a batch which nobody asks for reports none.
type Outcome<X, Y> = thread::Result<Result<Batch<X, Y>>>;

struct Queued<X, Y> {
    number: usize,
    /// Whoever sets it builds the batch. It guards no data, so it needs no ordering.
    is_claimed: Arc<AtomicBool>,
    task: Option<Task<Option<Outcome<X, Y>>>>,
    /// The batch, if the consumer built it.
    built_here: Option<Outcome<X, Y>>,
}

impl<X: Send, Y: Send> Work<X, Y> {
    fn build_unless(&self, is_claimed: &AtomicBool, number: usize) -> Option<Outcome<X, Y>> {
        let build = AssertUnwindSafe(|| self.loader.build(self.epoch.batch(number), None));
        (!is_claimed.swap(true, Relaxed)).then(|| catch_unwind(build))
    }
}

impl<X: Send + 'static, Y: Send + 'static> Batches<X, Y> {
    pub(super) fn new(loader: Loader<'static, X, Y>, epoch: Epoch, window: usize) -> Self {
        let unqueued = epoch.remaining();
        let work = Arc::new(Work { loader, epoch });
        let mut batches = Self { work, window, queued: VecDeque::new(), unqueued };
        batches.fill_window();
        batches
    }

    fn fill_window(&mut self) {
        for number in self.unqueued.by_ref().take(self.window - self.queued.len()) {
            let is_claimed = Arc::new(AtomicBool::new(false));
            // A job that has lost its claim may stay queued for long, and must not hold the data.
            let (work, claim) = (Arc::downgrade(&self.work), Arc::clone(&is_claimed));
            // Nor may such jobs pile up in a pool that has no thread to spare.
            let task = (Arc::weak_count(&self.work) / 2 <= self.window)
                .then(|| crate::submit(move || work.upgrade()?.build_unless(&claim, number)));
            self.queued.push_back(Queued { number, is_claimed, task, built_here: None });
        }
    }

    /// Builds unclaimed batches here until the oldest is ready, so a busy pool cannot stall it.
    fn take_oldest(&mut self) -> Option<Outcome<X, Y>> {
        for place in 0..self.queued.len() {
            let oldest = &self.queued[0];
            if oldest.built_here.is_some() || oldest.task.as_ref().is_some_and(Task::is_finished) {
                break;
            }
            let Queued { number, is_claimed, built_here, .. } = &mut self.queued[place];
            if built_here.is_none() {
                *built_here = self.work.build_unless(is_claimed, *number);
            }
        }
        let Queued { built_here, task, .. } = self.queued.pop_front()?;
        built_here.or_else(|| task?.join())
    }
}

impl<X: Send + 'static, Y: Send + 'static> Iterator for Batches<X, Y> {
    type Item = Result<Batch<X, Y>>;

    fn next(&mut self) -> Option<Self::Item> {
        let outcome = self.take_oldest()?;
        self.fill_window();
        Some(outcome.unwrap_or_else(|payload| resume_unwind(payload)))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.queued.len() + self.unqueued.len();
        (len, Some(len))
    }
}

impl<X: Send + 'static, Y: Send + 'static> ExactSizeIterator for Batches<X, Y> {}

impl<X: Send + 'static, Y: Send + 'static> FusedIterator for Batches<X, Y> {}

impl<X, Y> Drop for Batches<X, Y> {
    fn drop(&mut self) {
        self.queued.iter().for_each(|queued| queued.is_claimed.store(true, Relaxed));
    }
}

impl<X, Y> fmt::Debug for Batches<X, Y> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Batches").field("queued", &self.queued.len()))
            .field("unqueued", &self.unqueued.len())
            .finish_non_exhaustive()
    }
}
