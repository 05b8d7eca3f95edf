//! One pass over a plan's rows.

use super::{Cursor, Plan};
use crate::batch::error::Result;
use crate::batch::random::{Generator, Purpose};
use std::iter::FusedIterator;
use std::ops::Range;
use std::{fmt, sync::Arc};

/// The batches that remain of an epoch. Give it to a [`Loader`](crate::batch::Loader), or iterate
/// over it for the row indices alone.
#[derive(Clone)]
#[must_use]
pub struct Epoch {
    order: Arc<Order>,
    remaining: Range<usize>,
}

/// Which rows make up one batch.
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
}

struct Order {
    plan: Plan,
    epoch: u64,
    permutation: Permutation,
}

enum Permutation {
    Identity,
    /// Half the memory, and half the cache misses of shuffling.
    Narrow(Vec<u32>),
    Wide(Vec<usize>),
}

impl Epoch {
    pub(super) fn new(plan: Plan, epoch: u64, first_batch: usize) -> Self {
        let (settings, remaining) = (plan.settings, first_batch..plan.batches_per_epoch());
        let generator = Generator::keyed(Purpose::Shuffle, [settings.seed, epoch]);
        let permutation = if !settings.shuffle || remaining.is_empty() {
            Permutation::Identity
        } else if u32::try_from(settings.rows).is_ok() {
            Permutation::Narrow(generator.permutation(settings.rows, |index| index as u32))
        } else {
            Permutation::Wide(generator.permutation(settings.rows, |index| index))
        };
        Self { order: Arc::new(Order { plan, epoch, permutation }), remaining }
    }

    /// The numbers of the batches that remain.
    pub(in crate::batch) fn remaining(&self) -> Range<usize> {
        self.remaining.clone()
    }

    pub(in crate::batch) fn batch_size(&self) -> usize {
        self.order.plan.settings.batch_size
    }

    pub(in crate::batch) fn require_within(&self, rows: usize) -> Result<()> {
        self.order.plan.rows.require_within(rows)
    }

    pub(in crate::batch) fn batch(&self, number: usize) -> BatchRows {
        let Order { plan: Plan { rows, settings }, epoch, permutation } = &*self.order;
        let start = number * settings.batch_size;
        let end = start + settings.batch_size.min(settings.rows_per_epoch() - start);
        let row_at = |step: usize| {
            let place = settings.rank + step * settings.world_size;
            let place = if place < settings.rows { place } else { place % settings.rows };
            rows.get(match permutation {
                Permutation::Identity => place,
                Permutation::Narrow(order) => order[place] as usize,
                Permutation::Wide(order) => order[place],
            })
        };
        BatchRows {
            rows: (start..end).map(row_at).collect(),
            padding: end.saturating_sub(settings.own_rows()),
            cursor: Cursor { plan: *settings, epoch: *epoch, batches: number + 1 },
        }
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
        (f.debug_struct("Epoch").field("number", &self.order.epoch))
            .field("remaining", &self.remaining)
            .finish_non_exhaustive()
    }
}
