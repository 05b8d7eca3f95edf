//! The order of an epoch's rows, before the ranks share them out.

use super::{Cursor, Plan};
use crate::batch::random::{Generator, Purpose};
use crate::prelude::*;
use std::sync::Arc;

/// Maps the places of an epoch to chosen rows, in two stages: bucketing moves the draws.
pub(super) struct Order {
    draws: Draws,
    /// The draw at each place, as far as whole steps reach. The rest stay where they are.
    bucketed: Vec<usize>,
}

enum Draws {
    InOrder,
    /// Half the memory, and half the cache misses of shuffling.
    Narrow(Vec<u32>),
    Wide(Vec<usize>),
    /// Each draw has a key of its own, so none needs to be kept.
    Weighted {
        sums: Arc<[f64]>,
        key: Generator,
    },
}

impl Order {
    pub(super) const UNUSED: Self = Self { draws: Draws::InOrder, bucketed: Vec::new() };

    pub(super) fn new(plan: &Plan, cursor: &Cursor) -> Self {
        let (settings, key) = (plan.settings, [plan.settings.seed, cursor.epoch]);
        let generator = Generator::keyed(Purpose::Shuffle, key);
        let draws = if let Some(sums) = plan.weight_sums.clone() {
            Draws::Weighted { sums, key: Generator::keyed(Purpose::Weighted, key) }
        } else if !settings.shuffle {
            Draws::InOrder
        } else if u32::try_from(settings.rows).is_ok() {
            Draws::Narrow(generator.permutation(settings.rows, |index| index as u32))
        } else {
            Draws::Wide(generator.permutation(settings.rows, |index| index))
        };
        let mut order = Self { draws, ..Self::UNUSED };
        if let (Some(lengths), Some((_, batches))) = (&plan.lengths, plan.sampling.lengths) {
            let (step, places) = (cursor.first_step(), plan.sampling.places(&settings));
            // A short last step is left unsorted, or `drop_last` would always drop the longest rows.
            let sorted =
                order.sorted(lengths, places - places % step, step.saturating_mul(batches));
            let mut steps = Vec::from_iter(sorted.chunks(step));
            if settings.shuffle || plan.weight_sums.is_some() {
                Generator::keyed(Purpose::Steps, key).shuffle(&mut steps);
            }
            order.bucketed = steps.concat();
        }
        order
    }

    /// The first `draws`, with each run of `bucket` sorted by length. Ties keep their order.
    fn sorted(&self, lengths: &[usize], draws: usize, bucket: usize) -> Vec<usize> {
        let mut sorted = Vec::from_iter(0..draws);
        sorted.par_chunks_mut(bucket).for_each(|bucket| {
            let (first, mut chosen) = (bucket[0], bucket.to_vec());
            self.draws_to_chosen(&mut chosen);
            bucket.sort_by_cached_key(|&draw| lengths[chosen[draw - first]]);
        });
        sorted
    }

    /// Replaces each place of the epoch by its draw.
    pub(super) fn places_to_draws(&self, places: &mut [usize]) {
        if !self.bucketed.is_empty() {
            replace(places, |place| self.bucketed.get(place).copied().unwrap_or(place));
        }
    }

    /// Replaces each draw by the number of its row among the chosen ones.
    pub(super) fn draws_to_chosen(&self, draws: &mut [usize]) {
        match &self.draws {
            Draws::InOrder => {}
            Draws::Narrow(order) => replace(draws, |draw| order[draw] as usize),
            Draws::Wide(order) => replace(draws, |draw| order[draw]),
            Draws::Weighted { sums, key } => replace(draws, |draw| {
                // The total is at least 1, so the product stays below it.
                let point = key.with(draw as u64).uniform() * sums[sums.len() - 1];
                sums.partition_point(|&sum| sum <= point)
            }),
        }
    }
}

/// Each stage is a loop of its own, with no choice inside, so that its cache misses overlap.
#[inline]
pub(super) fn replace(indices: &mut [usize], by: impl Fn(usize) -> usize) {
    indices.iter_mut().for_each(|index| *index = by(*index));
}
