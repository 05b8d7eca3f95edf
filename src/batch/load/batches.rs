//! Delivery through an iterator.

use super::loader::Built;
use super::{Batch, Loader};
use crate::batch::Epoch;
use crate::batch::engine::Ahead;
use crate::batch::error::Result;
use std::fmt;
use std::iter::FusedIterator;
use std::ops::Range;
use std::panic::resume_unwind;

/// The iterator of [`Loader::iter`]. It keeps the current pool busy with the batches to come.
///
/// A transform's error or panic comes in place of its batch, and the batches after it still follow.
/// Dropping the iterator cancels every batch that has not started.
///
/// See [`Loader::iter`] for an example.
#[must_use]
pub struct Batches<X, Y = ()> {
    ahead: Ahead<usize, Result<Built<X, Y>>>,
    epoch: Epoch,
    unqueued: Range<usize>,
}

impl<X: Send + 'static, Y: Send + 'static> Batches<X, Y> {
    pub(super) fn new(loader: Loader<'static, X, Y>, epoch: Epoch, window: usize) -> Self {
        let (unqueued, shared) = (epoch.remaining(), epoch.clone());
        let ahead =
            Ahead::new(window, move |number, turn| loader.build(&shared, number, turn, None));
        let mut batches = Self { ahead, epoch, unqueued };
        batches.fill_window();
        batches
    }

    fn fill_window(&mut self) {
        self.unqueued.by_ref().take(self.ahead.room()).for_each(|number| self.ahead.push(number));
    }
}

impl<X: Send + 'static, Y: Send + 'static> Iterator for Batches<X, Y> {
    type Item = Result<Batch<X, Y>>;

    fn next(&mut self) -> Option<Self::Item> {
        let outcome = self.ahead.pop()?;
        self.fill_window();
        let built = outcome.unwrap_or_else(|payload| resume_unwind(payload));
        Some(built.map(|built| built.of(&self.epoch)))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.ahead.len() + self.unqueued.len();
        (len, Some(len))
    }
}

impl<X: Send + 'static, Y: Send + 'static> ExactSizeIterator for Batches<X, Y> {}

impl<X: Send + 'static, Y: Send + 'static> FusedIterator for Batches<X, Y> {}

impl<X, Y> fmt::Debug for Batches<X, Y> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Batches").field("queued", &self.ahead.len()))
            .field("unqueued", &self.unqueued.len())
            .finish_non_exhaustive()
    }
}
