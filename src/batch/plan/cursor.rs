//! A position in a plan.

use super::Settings;
use crate::batch::error::{BatchError, Result};

/// A place between two batches, from which [`Plan::resume`](super::Plan::resume) goes on.
///
/// Each batch carries the cursor that follows it. Store that with the model, once the batch is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "stored::Cursor", into = "stored::Cursor"))]
pub struct Cursor {
    pub(super) plan: Settings,
    pub(super) epoch: u64,
    pub(super) batches: usize,
}

impl Cursor {
    /// The number of the epoch.
    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    /// How many batches of the epoch lie before the cursor.
    pub fn batches(&self) -> usize {
        self.batches
    }

    pub(in crate::batch) fn seed(&self) -> u64 {
        self.plan.seed
    }

    pub(super) fn checked(self) -> Result<Self> {
        let most = self.plan.checked()?.batches_per_epoch();
        let expected = format_args!("at most the {most} of an epoch");
        BatchError::require(self.batches <= most, "number of batches", self.batches, expected)?;
        Ok(self)
    }

    pub(super) fn require_plan(&self, plan: &Settings) -> Result<()> {
        macro_rules! compare {
            ($($field:ident: $setting:literal,)*) => {
                // Fails to compile if a setting is left out.
                let Settings { $($field),* } = self.plan;
                $(if $field != plan.$field {
                    let (cursor, plan) = (format!("{:?}", $field), format!("{:?}", plan.$field));
                    return Err(BatchError::OtherPlan { setting: $setting, cursor, plan });
                })*
            };
        }
        compare! {
            rows: "number of rows",
            digest: "digest of the chosen rows",
            batch_size: "batch size",
            drop_last: "drop_last",
            shuffle: "shuffle",
            seed: "seed",
            world_size: "world size",
            rank: "rank",
            remainder: "remainder",
        }
        Ok(())
    }
}

#[cfg(feature = "serde")]
mod stored {
    use super::{BatchError, Result, Settings};
    use crate::batch::version::Version1;

    #[derive(serde::Serialize, serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    pub(super) struct Cursor {
        version: Version1,
        plan: Settings,
        epoch: u64,
        batches: usize,
    }

    impl From<super::Cursor> for Cursor {
        fn from(super::Cursor { plan, epoch, batches }: super::Cursor) -> Self {
            Self { version: Version1, plan, epoch, batches }
        }
    }

    impl TryFrom<Cursor> for super::Cursor {
        type Error = BatchError;

        fn try_from(Cursor { plan, epoch, batches, .. }: Cursor) -> Result<Self> {
            Self { plan, epoch, batches }.checked()
        }
    }
}
