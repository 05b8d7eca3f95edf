//! All that decides a plan's batches, as a cursor stores it, and the arithmetic of shards.

use super::Remainder;
use crate::batch::error::{BatchError, Result};

/// What every plan has. Its fields are part of a cursor's stored format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(super) struct Settings {
    pub(super) rows: usize,
    pub(super) digest: u64,
    pub(super) batch_size: usize,
    pub(super) drop_last: bool,
    pub(super) shuffle: bool,
    pub(super) seed: u64,
    pub(super) rank: usize,
    pub(super) world_size: usize,
    pub(super) remainder: Remainder,
}

/// How a plan departs from taking each row once. Its fields are part of version 2 of that format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(super) struct Sampling {
    /// The digest of the weights, and the draws of an epoch.
    pub(super) weights: Option<(u64, usize)>,
    /// The digest of the lengths, and the batches of a bucket.
    pub(super) lengths: Option<(u64, usize)>,
    pub(super) distinct_draws: bool,
}

impl Sampling {
    /// The length of an epoch's order, over all ranks.
    pub(super) fn places(&self, settings: &Settings) -> usize {
        self.weights.map_or(settings.rows, |(_, draws)| draws)
    }
}

/// The methods that take `places` deal that many out among the ranks.
impl Settings {
    pub(super) fn checked(self) -> Result<Self> {
        BatchError::require_positive("batch size", self.batch_size)?;
        BatchError::require_rank(self.rank, self.world_size)?;
        Ok(self)
    }

    /// The rows that all ranks together take in one step.
    pub(super) fn step(&self) -> usize {
        self.batch_size.saturating_mul(self.world_size)
    }

    /// The rows of this shard that are not padding, if none are dropped.
    pub(super) fn own_rows(&self, places: usize) -> usize {
        places.saturating_sub(self.rank).div_ceil(self.world_size)
    }

    pub(super) fn shard_rows(&self, places: usize) -> usize {
        let rows = match self.remainder {
            Remainder::Pad => places.div_ceil(self.world_size),
            Remainder::Drop => places / self.world_size,
            Remainder::Uneven => self.own_rows(places),
        };
        if self.drop_last { rows - rows % self.batch_size } else { rows }
    }

    pub(super) fn shard_batches(&self, places: usize) -> usize {
        self.shard_rows(places).div_ceil(self.batch_size)
    }
}
