//! One pass over a plan's rows.

use super::order::{Order, replace};
use super::{Cursor, Plan, Rows};
use crate::batch::RowRng;
use crate::batch::error::Result;
use crate::batch::random::{Generator, Purpose};
use std::iter::FusedIterator;
use std::ops::Range;
use std::{fmt, sync::Arc};

/// The batches that remain of an epoch. Give it to a [`Loader`](crate::batch::Loader), or iterate
/// over it for the row indices alone.
///
/// # Examples
///
/// ```
/// use nearfork::batch::Plan;
///
/// let mut epoch = Plan::new(0..5, 2)?.epoch(0);
/// assert_eq!(epoch.len(), 3);
/// assert_eq!(epoch.next().unwrap().rows, [0, 1]);
/// # Ok::<(), nearfork::batch::BatchError>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Epoch {
    pass: Arc<Pass>,
    remaining: Range<usize>,
}

/// Which rows make up one batch.
///
/// See [`Plan::shard`] and [`Plan::resume`] for examples.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BatchRows {
    /// Their indices in the data.
    pub rows: Vec<usize>,
    /// How many at the end are repeats that only fill the shard: see
    /// [`Remainder::Pad`](super::Remainder::Pad).
    pub padding: usize,
    /// Where to resume after this batch.
    pub cursor: Cursor,
    /// Which of the epoch's draws each row is, if the plan tells copies apart.
    draws: Vec<usize>,
}

impl BatchRows {
    /// The random numbers of a `step`, by a row's place in the batch.
    pub(in crate::batch) fn random(&self, step: u64) -> impl Fn(usize) -> RowRng + Sync {
        let prefix = Generator::keyed(Purpose::Row, [self.cursor.plan.seed, self.cursor.epoch]);
        move |place| {
            let random = RowRng::keyed(&prefix, self.rows[place], step);
            self.draws.get(place).copied().into_iter().fold(random, RowRng::of_draw)
        }
    }
}

struct Pass {
    rows: Rows,
    start: Cursor,
    order: Order,
}

impl Epoch {
    pub(super) fn new(plan: &Plan, start: Cursor) -> Self {
        let remaining = start.batches..start.last_batch();
        let order = if remaining.is_empty() { Order::UNUSED } else { Order::new(plan, &start) };
        Self { pass: Arc::new(Pass { rows: plan.rows.clone(), start, order }), remaining }
    }

    /// The numbers of the batches that remain.
    pub(in crate::batch) fn remaining(&self) -> Range<usize> {
        self.remaining.clone()
    }

    pub(in crate::batch) fn batch_size(&self) -> usize {
        self.pass.start.plan.batch_size
    }

    pub(in crate::batch) fn require_within(&self, rows: usize) -> Result<()> {
        self.pass.rows.require_within(rows)
    }

    pub(in crate::batch) fn batch(&self, number: usize) -> BatchRows {
        let Pass { rows, start, order } = &*self.pass;
        let (settings, shared) = (&start.plan, start.places());
        let (offset, all) = (start.start() + settings.rank, start.start() + shared);
        let first = number * settings.batch_size;
        let end = first + settings.batch_size.min(settings.shard_rows(shared) - first);
        let padding = end.saturating_sub(settings.own_rows(shared));
        let mut indices =
            Vec::from_iter((first..end).map(|turn| offset + turn * settings.world_size));
        replace(&mut indices[end - first - padding..], |place| place % all);
        order.places_to_draws(&mut indices);
        let draws = if start.sampling.distinct_draws { indices.clone() } else { Vec::new() };
        order.draws_to_chosen(&mut indices);
        replace(&mut indices, |chosen| rows.get(chosen));
        BatchRows { rows: indices, padding, cursor: self.cursor_after(number), draws }
    }

    pub(in crate::batch) fn cursor_after(&self, number: usize) -> Cursor {
        Cursor { batches: number + 1, ..self.pass.start }
    }
}

impl Iterator for Epoch {
    type Item = BatchRows;

    fn next(&mut self) -> Option<BatchRows> {
        self.remaining.next().map(|number| self.batch(number))
    }

    fn nth(&mut self, skipped: usize) -> Option<BatchRows> {
        self.remaining.nth(skipped).map(|number| self.batch(number))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.remaining.size_hint()
    }
}

impl ExactSizeIterator for Epoch {}

impl FusedIterator for Epoch {}

impl fmt::Debug for Epoch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Epoch").field("number", &self.pass.start.epoch))
            .field("remaining", &self.remaining)
            .finish_non_exhaustive()
    }
}
