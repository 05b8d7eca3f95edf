//! Which rows make up each batch: index arithmetic that never sees the data.

mod cursor;
mod epoch;
mod order;
mod rows;
mod settings;
mod split;
#[cfg(feature = "serde")]
mod stored;

pub use cursor::Cursor;
pub use epoch::{BatchRows, Epoch};
pub use rows::Rows;
pub use split::Folds;

use super::error::{BatchError, Result};
use super::random::digest;
use settings::{Sampling, Settings};
use std::{fmt, sync::Arc};

/// How to cut rows into batches, epoch after epoch.
///
/// An epoch shuffles the rows if asked to, keeps this process's [`shard`](Self::shard), and cuts that into
/// batches. [`weighted`](Self::weighted) and [`bucket`](Self::bucket) make other orders. A seed gives
/// the same order in every release.
///
/// # Examples
///
/// ```
/// use nearfork::batch::{Plan, Remainder, Rows};
///
/// let plan = Plan::new(Rows::all(10), 2)?.shard(1, 3, Remainder::Uneven)?;
/// let batches: Vec<_> = plan.epoch(0).map(|batch| batch.rows).collect();
/// assert_eq!(batches, [vec![1, 4], vec![7]]);
/// assert_eq!((plan.rows_per_epoch(), plan.batches_per_epoch()), (3, 2));
/// # Ok::<(), nearfork::batch::BatchError>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Plan {
    rows: Rows,
    settings: Settings,
    sampling: Sampling,
    /// The running sums of the chosen rows' weights, each divided by the greatest.
    weight_sums: Option<Arc<[f64]>>,
    lengths: Option<Arc<[usize]>>,
}

/// What to do with the rows left over when the shards do not divide them.
///
/// # Examples
///
/// ```
/// use nearfork::batch::{BatchError, Plan, Remainder};
///
/// // Five rows for two ranks.
/// let rows = |rank, remainder| -> Result<_, BatchError> {
///     Ok(Plan::new(0..5, 3)?.shard(rank, 2, remainder)?.epoch(0).next().unwrap().rows)
/// };
/// assert_eq!([rows(0, Remainder::Pad)?, rows(1, Remainder::Pad)?], [[0, 2, 4], [1, 3, 0]]);
/// assert_eq!([rows(0, Remainder::Drop)?, rows(1, Remainder::Drop)?], [[0, 2], [1, 3]]);
/// assert_eq!(rows(0, Remainder::Uneven)?, [0, 2, 4]);
/// assert_eq!(rows(1, Remainder::Uneven)?, [1, 3]);
/// # Ok::<(), nearfork::batch::BatchError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Remainder {
    /// Short shards repeat a row from the start of the epoch, which [`padding`](BatchRows::padding)
    /// counts.
    Pad,
    /// Long shards lose their last row.
    Drop,
    /// Every row comes once, so some shards have one more row, and perhaps one more batch.
    Uneven,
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
        let (settings, sampling) = (settings.checked()?, Sampling::default());
        Ok(Self { rows, settings, sampling, weight_sums: None, lengths: None })
    }

    /// Gives each epoch an order of its own, and sets the [`seed`](Self::seed).
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::batch::Plan;
    ///
    /// let plan = Plan::new(0..10, 10)?.shuffle(0);
    /// assert_eq!(plan.epoch(0).next().unwrap().rows, [1, 6, 3, 7, 2, 5, 0, 8, 4, 9]);
    /// assert_eq!(plan.epoch(1).next().unwrap().rows, [6, 0, 1, 7, 5, 9, 3, 8, 4, 2]);
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn shuffle(mut self, seed: u64) -> Self {
        self.settings.shuffle = true;
        self.seed(seed)
    }

    /// Sets the seed of random transforms and of the shuffle, if there is one. It starts as 0.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::batch::{Loader, Plan};
    ///
    /// // Another seed gives other noise, and the rows stay in order.
    /// let noise = Loader::samples(4, |_, random| Ok(random.uniform()), Ok);
    /// let first = |seed| noise.iter(Plan::new(0..4, 4)?.seed(seed).epoch(0))?.next().unwrap();
    /// assert_ne!(first(1)?.features, first(2)?.features);
    /// assert_eq!(first(1)?.rows, [0, 1, 2, 3]);
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = seed;
        self
    }

    /// Sets whether to leave out a last batch that is short. By default it is kept.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::batch::Plan;
    ///
    /// let plan = Plan::new(0..10, 4)?;
    /// assert_eq!((plan.rows_per_epoch(), plan.batches_per_epoch()), (10, 3));
    /// let whole = plan.drop_last(true);
    /// assert_eq!((whole.rows_per_epoch(), whole.batches_per_epoch()), (8, 2));
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn drop_last(mut self, drop_last: bool) -> Self {
        self.settings.drop_last = drop_last;
        self
    }

    /// Keeps only the share of process `rank` out of `world_size`. All must use the same seed.
    ///
    /// # Errors
    ///
    /// Unless `rank` is below `world_size`.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::batch::{Plan, Remainder};
    ///
    /// let batch = Plan::new(0..5, 3)?.shard(1, 2, Remainder::Pad)?.epoch(0).next().unwrap();
    /// assert_eq!((batch.rows, batch.padding), (vec![1, 3, 0], 1));
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn shard(self, rank: usize, world_size: usize, remainder: Remainder) -> Result<Self> {
        let settings = Settings { rank, world_size, remainder, ..self.settings }.checked()?;
        Ok(Self { settings, ..self })
    }

    /// Makes each epoch draw `draws` rows with replacement, in proportion to their weights.
    ///
    /// `weight` is called once for each chosen row, with its index in the data. The draws follow the
    /// [`seed`](Self::seed), the ranks share them, and each has
    /// [random numbers of its own](Self::distinct_draws).
    ///
    /// # Errors
    ///
    /// If a weight is negative, infinite or NaN, or all are zero.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::batch::Plan;
    ///
    /// // One row in 100 is rare, but half of those drawn are.
    /// let is_rare = |row: usize| row < 10;
    /// let plan = Plan::new(0..1000, 50)?.weighted(1000, |row| if is_rare(row) { 99.0 } else { 1.0 })?;
    /// let rare = plan.epoch(0).flat_map(|batch| batch.rows).filter(|&row| is_rare(row)).count();
    /// assert!((450..550).contains(&rare));
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn weighted(mut self, draws: usize, mut weight: impl FnMut(usize) -> f64) -> Result<Self> {
        let checked = |row| match weight(row) {
            // Adding zero gives -0.0 the digest of 0.0.
            weight if weight.is_finite() && weight >= 0.0 => Ok(weight + 0.0),
            weight => Err(BatchError::Weight { row, weight }),
        };
        let weights = self.rows.iter().map(checked).collect::<Result<Vec<f64>>>()?;
        let greatest = weights.iter().copied().fold(0.0, f64::max);
        BatchError::require(greatest > 0.0, "sum of the weights", 0, "above 0")?;
        self.sampling.weights = Some((digest(weights.iter().map(|it| it.to_bits())), draws));
        let mut sum = 0.0;
        let add = |weight: &f64| {
            sum += weight / greatest;
            sum
        };
        self.weight_sums = Some(weights.iter().map(add).collect());
        Ok(self.distinct_draws())
    }

    /// Puts rows of similar length in one batch, so that little of it is padding.
    ///
    /// An epoch cuts its order into buckets, each with `batches` batches for every rank, and sorts each
    /// bucket by length. If the plan is shuffled or weighted, it then shuffles the order of the batches.
    /// The ranks' *n*th batches have similar lengths, so none waits long for another. Larger buckets
    /// pad less, but vary less between epochs; 100 is usual.
    ///
    /// `length` is called once for each chosen row, with its index in the data.
    ///
    /// # Errors
    ///
    /// If `batches` is zero.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::batch::Plan;
    ///
    /// let lengths = [90, 3, 5, 80, 4, 70];
    /// let plan = Plan::new(0..6, 3)?.shuffle(1).bucket(100, |row| lengths[row])?;
    /// for batch in plan.epoch(0) {
    ///     assert!(batch.rows == [1, 4, 2] || batch.rows == [5, 3, 0]);
    /// }
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn bucket(mut self, batches: usize, length: impl FnMut(usize) -> usize) -> Result<Self> {
        BatchError::require_positive("number of batches in a bucket", batches)?;
        let lengths: Arc<[usize]> = self.rows.iter().map(length).collect();
        self.sampling.lengths = Some((digest(lengths.iter().map(|&it| it as u64)), batches));
        Ok(Self { lengths: Some(lengths), ..self })
    }

    /// Gives each copy of a repeated row random numbers of its own. By default all get the same.
    ///
    /// They then depend on the shuffle too, but still not on the threads, the batch size or the shard.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::batch::{Loader, Plan};
    ///
    /// let noise = Loader::samples(8, |_, random| Ok(random.next_u64()), Ok);
    /// let twice = Plan::new(vec![7, 7], 2)?;
    /// noise.for_each(twice.epoch(0), |it| assert_eq!(it.features[0], it.features[1]))?;
    /// let distinct = twice.distinct_draws();
    /// noise.for_each(distinct.epoch(0), |it| assert_ne!(it.features[0], it.features[1]))?;
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn distinct_draws(mut self) -> Self {
        self.sampling.distinct_draws = true;
        self
    }

    /// The rows that an epoch delivers to this shard, padding included.
    pub fn rows_per_epoch(&self) -> usize {
        self.settings.shard_rows(self.sampling.places(&self.settings))
    }

    /// The batches that an epoch delivers to this shard.
    pub fn batches_per_epoch(&self) -> usize {
        self.settings.shard_batches(self.sampling.places(&self.settings))
    }

    /// The batches of the epoch with this `number`.
    ///
    /// A plan and its epoch together take 4 bytes a row for a shuffle (8 from 2^32 rows on), 8 for
    /// weights, and 16 for buckets. Buckets take 8 more during this call.
    pub fn epoch(&self, number: u64) -> Epoch {
        Epoch::new(self, self.start_of(number))
    }

    /// The cursor after the first `batches` of an `epoch`, for a checkpoint that stores only those numbers.
    ///
    /// # Errors
    ///
    /// If an epoch has fewer batches.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::batch::Plan;
    ///
    /// let plan = Plan::new(0..100, 10)?;
    /// assert_eq!(plan.resume(&plan.cursor(2, 9)?)?.next().unwrap().rows[0], 90);
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn cursor(&self, epoch: u64, batches: usize) -> Result<Cursor> {
        Cursor { batches, ..self.start_of(epoch) }.checked()
    }

    /// The batches of the cursor's epoch that follow it: none, if it is at the end.
    ///
    /// # Errors
    ///
    /// If the cursor comes from a plan with other rows or settings, the rank among them. To go
    /// on with other ranks, call [`reshard`](Self::reshard).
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
        cursor.require_plan(&self.settings, &self.sampling)?;
        Ok(Epoch::new(self, *cursor))
    }

    /// Like [`resume`](Self::resume), but from any rank's cursor, with any world size and batch size.
    ///
    /// Every old rank must have used as many batches as the cursor's rank, as in synchronous
    /// training. The new ranks share the rest of the epoch. No row is lost or repeated, except as
    /// their [`Remainder`] and `drop_last` ask.
    ///
    /// Buckets stay sorted for the old world size and batch size, so the rest of this epoch may
    /// need more padding.
    ///
    /// # Errors
    ///
    /// If the cursor comes from a plan with other rows, or with another order of them.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::batch::{Plan, Remainder};
    ///
    /// let plan = |rank, ranks| Plan::new(0..10, 2)?.shard(rank, ranks, Remainder::Uneven);
    /// // Two ranks have used rows 0 to 3. Three go on.
    /// let cursor = plan(0, 2)?.epoch(0).next().unwrap().cursor;
    /// for (rank, rows) in [[4, 7], [5, 8], [6, 9]].into_iter().enumerate() {
    ///     assert_eq!(plan(rank, 3)?.reshard(&cursor)?.next().unwrap().rows, rows);
    /// }
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn reshard(&self, cursor: &Cursor) -> Result<Epoch> {
        let Settings { batch_size, drop_last, rank, world_size, remainder, .. } = self.settings;
        let plan = Settings { batch_size, drop_last, rank, world_size, remainder, ..cursor.plan };
        self.resume(&cursor.handed_to(plan))
    }

    fn start_of(&self, epoch: u64) -> Cursor {
        Cursor { plan: self.settings, sampling: self.sampling, epoch, batches: 0, handover: None }
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Plan").field("rows", &self.rows).field("settings", &self.settings))
            .field("sampling", &self.sampling)
            .finish_non_exhaustive()
    }
}
