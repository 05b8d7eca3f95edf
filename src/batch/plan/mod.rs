//! Which rows make up each batch: index arithmetic that never sees the data.

mod cursor;
mod epoch;
mod rows;

pub use cursor::Cursor;
pub use epoch::{BatchRows, Epoch};
pub use rows::Rows;

use super::error::{BatchError, Result};

/// How to cut rows into batches, epoch after epoch.
///
/// An epoch permutes the rows, takes every `world_size`-th from `rank` on, and cuts those into
/// batches. The order depends only on the seed, the epoch and the number of rows, in every release.
///
/// # Examples
///
/// ```
/// use nearfork::batch::{Plan, Remainder, Rows};
///
/// let plan = Plan::new(Rows::all(10), 2)?.shard(1, 3, Remainder::Uneven)?;
/// let batches: Vec<_> = plan.epoch(0).map(|batch| batch.rows).collect();
/// assert_eq!(batches, [vec![1, 4], vec![7]]);
/// # Ok::<(), nearfork::batch::BatchError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Plan {
    rows: Rows,
    settings: Settings,
}

/// What to do with the rows left over when the shards do not divide them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Remainder {
    /// Short shards repeat a row from the start of the epoch, flagged as
    /// [`padding`](BatchRows::padding).
    Pad,
    /// Long shards lose their last row.
    Drop,
    /// Every row comes once, so some shards have one more row, and perhaps one more batch.
    Uneven,
}

/// All that decides a plan's batches. Its fields are part of a cursor's stored format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
struct Settings {
    rows: usize,
    digest: u64,
    batch_size: usize,
    drop_last: bool,
    shuffle: bool,
    seed: u64,
    rank: usize,
    world_size: usize,
    remainder: Remainder,
}

impl Settings {
    fn checked(self) -> Result<Self> {
        let Self { batch_size, rank, world_size, .. } = self;
        BatchError::require(batch_size > 0, "batch size", batch_size, "at least 1")?;
        let expected = format_args!("below the world size, {world_size}");
        BatchError::require(rank < world_size, "rank", rank, expected)?;
        Ok(self)
    }

    /// The rows of this shard that are not padding, if none are dropped.
    fn own_rows(&self) -> usize {
        self.rows.saturating_sub(self.rank).div_ceil(self.world_size)
    }

    fn rows_per_epoch(&self) -> usize {
        let rows = match self.remainder {
            Remainder::Pad => self.rows.div_ceil(self.world_size),
            Remainder::Drop => self.rows / self.world_size,
            Remainder::Uneven => self.own_rows(),
        };
        if self.drop_last { rows - rows % self.batch_size } else { rows }
    }

    fn batches_per_epoch(&self) -> usize {
        self.rows_per_epoch().div_ceil(self.batch_size)
    }
}

impl Plan {
    /// Plans batches of `batch_size` over `rows` in their order, with a shorter one at the end.
    ///
    /// # Errors
    ///
    /// If `batch_size` is zero.
    pub fn new(rows: impl Into<Rows>, batch_size: usize) -> Result<Self> {
        let rows = rows.into();
        let settings = Settings {
            rows: rows.len(),
            digest: rows.digest(),
            batch_size,
            drop_last: false,
            shuffle: false,
            seed: 0,
            rank: 0,
            world_size: 1,
            remainder: Remainder::Uneven,
        };
        Ok(Self { rows, settings: settings.checked()? })
    }

    /// Gives each epoch an order of its own, and sets the [`seed`](Self::seed).
    pub fn shuffle(mut self, seed: u64) -> Self {
        self.settings.shuffle = true;
        self.seed(seed)
    }

    /// Sets the seed of random transforms and of the shuffle, if there is one. It starts as 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = seed;
        self
    }

    /// Sets whether to leave out a last batch that is short. By default it is kept.
    pub fn drop_last(mut self, drop_last: bool) -> Self {
        self.settings.drop_last = drop_last;
        self
    }

    /// Keeps only the share of process `rank` out of `world_size`. All must use the same seed.
    ///
    /// # Errors
    ///
    /// Unless `rank` is below `world_size`.
    pub fn shard(self, rank: usize, world_size: usize, remainder: Remainder) -> Result<Self> {
        let settings = Settings { rank, world_size, remainder, ..self.settings }.checked()?;
        Ok(Self { settings, ..self })
    }

    /// The rows that an epoch delivers to this shard, padding included.
    pub fn rows_per_epoch(&self) -> usize {
        self.settings.rows_per_epoch()
    }

    /// The batches that an epoch delivers to this shard.
    pub fn batches_per_epoch(&self) -> usize {
        self.settings.batches_per_epoch()
    }

    /// The batches of the epoch with this `number`. A shuffled one holds four bytes for each row.
    pub fn epoch(&self, number: u64) -> Epoch {
        Epoch::new(self.clone(), number, 0)
    }

    /// The cursor after so many `batches` of an `epoch`, for a position that is kept elsewhere.
    ///
    /// # Errors
    ///
    /// If an epoch has fewer batches.
    pub fn cursor(&self, epoch: u64, batches: usize) -> Result<Cursor> {
        Cursor { plan: self.settings, epoch, batches }.checked()
    }

    /// The batches of the cursor's epoch that follow it: none, if it is at the end.
    ///
    /// # Errors
    ///
    /// If the cursor comes from a plan with other rows or settings, the rank among them.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::batch::Plan;
    ///
    /// let plan = Plan::new(0..100, 10)?.shuffle(1);
    /// let third = plan.epoch(5).nth(2).unwrap();
    /// assert!(plan.resume(&third.cursor)?.eq(plan.epoch(5).skip(3)));
    /// assert!(plan.shuffle(2).resume(&third.cursor).is_err());
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn resume(&self, cursor: &Cursor) -> Result<Epoch> {
        cursor.require_plan(&self.settings)?;
        Ok(Epoch::new(self.clone(), cursor.epoch, cursor.batches))
    }
}
