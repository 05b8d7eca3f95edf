//! A position in a plan.

use super::settings::{Sampling, Settings};
use crate::batch::error::{BatchError, Result};

/// A place between two batches, from which [`Plan::resume`](super::Plan::resume) goes on.
///
/// Each batch carries the cursor that follows it. Store that with the model, once the batch is used.
///
/// # Examples
///
/// ```
/// use nearfork::batch::Plan;
///
/// let plan = Plan::new(0..100, 10)?.shuffle(1);
/// let cursor = plan.epoch(5).nth(2).unwrap().cursor;
/// assert_eq!((cursor.epoch(), cursor.batches()), (5, 3));
/// assert_eq!(plan.resume(&cursor)?.len(), 7);
/// # Ok::<(), nearfork::batch::BatchError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub(super) plan: Settings,
    pub(super) sampling: Sampling,
    pub(super) epoch: u64,
    pub(super) batches: usize,
    pub(super) handover: Option<Handover>,
}

/// What an epoch keeps from the ranks that began it. Its fields are part of the stored format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(super) struct Handover {
    /// The places of the order that earlier ranks used.
    start: usize,
    /// The rows in a step of the first ranks, by which a bucketed order was made.
    step: usize,
}

impl Cursor {
    /// The number of the epoch.
    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    /// How many batches of the epoch lie before the cursor. If [`reshard`](super::Plan::reshard)
    /// changed the world size or the batch size in this epoch, they count from there.
    pub fn batches(&self) -> usize {
        self.batches
    }

    pub(super) fn start(&self) -> usize {
        self.handover.map_or(0, |handover| handover.start)
    }

    pub(super) fn first_step(&self) -> usize {
        self.handover.map_or(self.plan.step(), |handover| handover.step)
    }

    /// The places that the present ranks share.
    pub(super) fn places(&self) -> usize {
        self.sampling.places(&self.plan) - self.start()
    }

    pub(super) fn last_batch(&self) -> usize {
        self.plan.shard_batches(self.places())
    }

    pub(super) fn checked(self) -> Result<Self> {
        let places = self.sampling.places(&self.plan.checked()?);
        let expected = format_args!("at most the {places} rows of an epoch");
        BatchError::require(self.start() <= places, "start", self.start(), expected)?;
        BatchError::require_positive("number of rows in a step", self.first_step())?;
        let most = self.last_batch();
        let expected = format_args!("at most the {most} of an epoch");
        BatchError::require(self.batches <= most, "number of batches", self.batches, expected)?;
        Ok(self)
    }

    /// The same point of the epoch for a rank of `plan`, if every old rank took as many batches.
    pub(super) fn handed_to(&self, plan: Settings) -> Self {
        let (old, places) = (self.plan, self.places());
        let cut = |it: Settings| (it.world_size, it.batch_size, it.remainder, it.drop_last);
        if cut(old) == cut(plan) {
            return Self { plan, batches: self.batches.min(plan.shard_batches(places)), ..*self };
        }
        // No rank has more batches than the first. An epoch that has ended stays ended.
        let has_ended = self.batches >= Settings { rank: 0, ..old }.shard_batches(places).max(1);
        let used = if has_ended { places } else { self.batches * old.step() };
        let handover = Some(Handover { start: self.start() + used, step: self.first_step() });
        Self { plan, batches: 0, handover, ..*self }
    }

    pub(super) fn require_plan(&self, plan: &Settings, sampling: &Sampling) -> Result<()> {
        BatchError::require_same_plan(
            &described(&self.plan, &self.sampling),
            &described(plan, sampling),
        )
    }
}

/// Every setting, with its name in a message. Leaving one out fails to compile.
fn described(settings: &Settings, sampling: &Sampling) -> [(&'static str, String); 14] {
    let Settings {
        rows,
        digest,
        batch_size,
        drop_last,
        shuffle,
        seed,
        rank,
        world_size,
        remainder,
    } = settings;
    let Sampling { weights, lengths, distinct_draws } = sampling;
    let text = |value: Option<String>| value.unwrap_or_else(|| "none".into());
    [
        ("number of rows", rows.to_string()),
        ("digest of the chosen rows", digest.to_string()),
        ("batch size", batch_size.to_string()),
        ("drop_last", drop_last.to_string()),
        ("shuffle", shuffle.to_string()),
        ("seed", seed.to_string()),
        ("world size", world_size.to_string()),
        ("rank", rank.to_string()),
        ("remainder", format!("{remainder:?}")),
        ("number of weighted draws", text(weights.map(|it| it.1.to_string()))),
        ("digest of the weights", text(weights.map(|it| it.0.to_string()))),
        ("number of batches in a bucket", text(lengths.map(|it| it.1.to_string()))),
        ("digest of the lengths", text(lengths.map(|it| it.0.to_string()))),
        ("distinct_draws", distinct_draws.to_string()),
    ]
}
