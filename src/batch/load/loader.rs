//! The loader, and its delivery to a callback.

use super::Batches;
use super::spares::Spares;
use crate::batch::engine::{BATCHES_PER_THREAD, Crew, Turn, lend};
use crate::batch::error::{BatchError, Result};
use crate::batch::{BatchRows, Cursor, Epoch};
use std::convert::Infallible;
use std::ops::ControlFlow;
use std::{fmt, sync::Arc};

/// Large batches get a smaller window, by a budget of bytes for each thread.
/// With few batches in flight, threads run dry while the oldest is being finished.
const LENT_BYTES_PER_THREAD: usize = 32 << 20;
/// Many large batches, freed together, make the allocator give back pages that it needs again.
const OWNED_BYTES_PER_THREAD: usize = 4 << 20;

/// Makes the features or the labels of a batch, in the memory of an earlier one if it gets that.
pub(super) type Build<'a, T> =
    Arc<dyn Fn(&BatchRows, Turn<'_>, Option<T>) -> Result<T> + Send + Sync + 'a>;

/// Builds the batches of an [`Epoch`] in parallel on the current pool, and delivers them in order.
///
/// Start with [`table`](Self::table), [`images`](Self::images) or [`gather`](Self::gather), which
/// take a view or an owned array in any layout, or with [`samples`](Self::samples) for any other
/// data. `X` is the type of a batch's features, and `Y` that of its labels. Clones share the data.
///
/// # Examples
///
/// ```
/// use ndarray::{Array1, Array2};
/// use nearfork::batch::{Loader, Plan};
///
/// let x = Array2::from_shape_fn((10, 2), |(row, _)| row as f32);
/// let loader = Loader::gather(x)?.labels(Array1::from_iter(0..10))?;
/// let plan = Plan::new(0..10, 4)?.shuffle(3);
/// for batch in loader.iter(plan.epoch(0))? {
///     let batch = batch?;
///     assert_eq!(batch.features[[0, 0]], batch.labels[0] as f32);
/// }
/// # Ok::<(), nearfork::batch::BatchError>(())
/// ```
#[must_use]
pub struct Loader<'a, X, Y = ()> {
    pub(super) features: Build<'a, X>,
    pub(super) labels: Build<'a, Y>,
    pub(super) rows: usize,
    /// The memory that a row takes in a batch.
    pub(super) row_bytes: usize,
    /// How many of the user's transforms there are. Each has random numbers of its own.
    pub(super) steps: u64,
    pub(super) prefetch: Option<usize>,
    /// Kept between epochs, since fresh pages cost more than filling them does. A batch of the user's
    /// own type is not kept.
    pub(super) spares: Option<Arc<Spares<(X, Y)>>>,
}

/// The features and labels of some rows. Its arrays are row-major.
///
/// # Examples
///
/// ```
/// use ndarray::array;
/// use nearfork::batch::{Loader, Plan};
///
/// let loader = Loader::gather(array![[1, 2], [3, 4], [5, 6]])?.labels(array!['a', 'b', 'c'])?;
/// let batch = loader.iter(Plan::new(vec![2, 0], 2)?.epoch(0))?.next().unwrap()?;
/// assert_eq!((batch.features, batch.labels), (array![[5, 6], [1, 2]], array!['c', 'a']));
/// assert_eq!((batch.rows, batch.cursor.batches()), (vec![2, 0], 1));
/// # Ok::<(), nearfork::batch::BatchError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Batch<X, Y = ()> {
    /// The transformed rows.
    pub features: X,
    /// Their labels, if the loader has [`labels`](Loader::labels).
    pub labels: Y,
    /// Their indices in the data.
    pub rows: Vec<usize>,
    /// How many at the end are repeats that only fill the shard: see
    /// [`Remainder::Pad`](crate::batch::Remainder::Pad).
    pub padding: usize,
    /// Where to resume after this batch.
    pub cursor: Cursor,
}

/// A batch without its cursor, which is large, and which the consumer's thread can make itself.
pub(super) struct Built<X, Y> {
    features: X,
    labels: Y,
    rows: Vec<usize>,
    padding: usize,
    number: usize,
}

impl<X, Y> Built<X, Y> {
    pub(super) fn of(self, epoch: &Epoch) -> Batch<X, Y> {
        let Self { features, labels, rows, padding, number } = self;
        Batch { features, labels, rows, padding, cursor: epoch.cursor_after(number) }
    }
}

impl<X: Send, Y: Send> Loader<'_, X, Y> {
    /// Sets how many batches may exist besides those that the consumer has taken or finished with.
    ///
    /// The default is four for each thread of the pool. Large batches get fewer, since several
    /// threads work on one: as many as fill 32 MiB for each thread, or 4 MiB in an iterator, but at
    /// least two. The size of what `samples` makes is not known, and does not count.
    ///
    /// # Errors
    ///
    /// If `batches` is zero.
    pub fn prefetch(self, batches: usize) -> Result<Self> {
        BatchError::require_positive("number of batches to prefetch", batches)?;
        Ok(Self { prefetch: Some(batches), ..self })
    }

    /// Lends each batch to `consume`, on this thread, while the next ones are built.
    ///
    /// The loader builds later batches in the memory of earlier ones, in this epoch and the next.
    /// It keeps about as many as `prefetch` allows until it and its clones are dropped. Features
    /// that `samples` makes, and the input of `map_rows`, are allocated anew for each batch.
    ///
    /// # Errors
    ///
    /// At once if the plan has a row beyond the data. A transform's error comes in place of its
    /// batch, after all earlier batches, and ends the call.
    ///
    /// # Panics
    ///
    /// With a transform's panic, likewise in place of its batch.
    ///
    /// # Examples
    ///
    /// ```
    /// use ndarray::Array1;
    /// use nearfork::batch::{Loader, Plan};
    ///
    /// let (x, mut sums) = (Array1::from_iter(0..6), Vec::new());
    /// let epoch = Plan::new(0..6, 3)?.epoch(0);
    /// Loader::gather(x.view())?.for_each(epoch, |batch| sums.push(batch.features.sum()))?;
    /// assert_eq!(sums, [3, 12]);
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn for_each(&self, epoch: Epoch, mut consume: impl FnMut(&Batch<X, Y>)) -> Result<()> {
        let ControlFlow::Continue(()) = self.try_for_each(epoch, |batch| {
            consume(batch);
            ControlFlow::<Infallible>::Continue(())
        })?;
        Ok(())
    }

    /// Like [`for_each`](Self::for_each), but with a consumer that can fail, and so can use `?`.
    ///
    /// # Errors
    ///
    /// With the consumer's first error, after which no batch starts; otherwise as `for_each`.
    ///
    /// # Examples
    ///
    /// ```
    /// use ndarray::Array1;
    /// use nearfork::batch::{Loader, Plan};
    /// use std::{error::Error, io::Write};
    ///
    /// let (x, mut log) = (Array1::from_iter(0..4), Vec::new());
    /// Loader::gather(x.view())?.try_each::<Box<dyn Error>>(Plan::new(0..4, 2)?.epoch(0), |batch| {
    ///     write!(log, "{}", batch.features)?;
    ///     Ok(())
    /// })?;
    /// assert_eq!(log, b"[0, 1][2, 3]");
    /// # Ok::<(), Box<dyn Error>>(())
    /// ```
    pub fn try_each<E: From<BatchError>>(
        &self,
        epoch: Epoch,
        mut consume: impl FnMut(&Batch<X, Y>) -> Result<(), E>,
    ) -> Result<(), E> {
        let flow = self.try_for_each(epoch, |batch| {
            consume(batch).map_or_else(ControlFlow::Break, ControlFlow::Continue)
        })?;
        flow.break_value().map_or(Ok(()), Err)
    }

    /// Like [`for_each`](Self::for_each), but with a consumer that can stop. No batch starts after that.
    ///
    /// # Errors
    ///
    /// As `for_each`.
    ///
    /// # Examples
    ///
    /// ```
    /// use ndarray::Array1;
    /// use nearfork::batch::{Loader, Plan};
    /// use std::ops::ControlFlow::{Break, Continue};
    ///
    /// let loader = Loader::gather(Array1::from_iter(0..100))?;
    /// let flow = loader.try_for_each(Plan::new(0..100, 10)?.epoch(0), |batch| {
    ///     if batch.features.sum() > 200 { Break(batch.cursor.batches()) } else { Continue(()) }
    /// })?;
    /// assert_eq!(flow, Break(3));
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn try_for_each<B>(
        &self,
        epoch: Epoch,
        mut consume: impl FnMut(&Batch<X, Y>) -> ControlFlow<B>,
    ) -> Result<ControlFlow<B>> {
        epoch.require_within(self.rows)?;
        let (spares, first) = (self.spares.as_deref(), epoch.remaining().start);
        let window = self.window(&epoch, LENT_BYTES_PER_THREAD);
        let crew = Crew::new(window);
        let build = |number| {
            let builder = std::thread::current().id();
            let spare = spares.and_then(|spares| spares.take(builder));
            (builder, self.build(&epoch, first + number, crew.turn(number), spare))
        };
        let flow = lend(epoch.len(), window, build, |(builder, batch)| {
            let batch = match batch {
                Ok(built) => built.of(&epoch),
                Err(error) => return ControlFlow::Break(Err(error)),
            };
            consume(&batch).map_break(Ok)?;
            if let Some(spares) = spares {
                spares.give(builder, (batch.features, batch.labels));
            }
            ControlFlow::Continue(())
        });
        match flow {
            ControlFlow::Continue(()) => Ok(ControlFlow::Continue(())),
            ControlFlow::Break(outcome) => outcome.map(ControlFlow::Break),
        }
    }

    fn window(&self, epoch: &Epoch, bytes_per_thread: usize) -> usize {
        let threads = crate::current_num_threads();
        let batch_bytes = self.row_bytes.saturating_mul(epoch.batch_size()).max(1);
        let affordable = bytes_per_thread.saturating_mul(threads).div_ceil(batch_bytes);
        self.prefetch.unwrap_or(affordable.clamp(2, BATCHES_PER_THREAD * threads))
    }

    pub(super) fn build(
        &self,
        epoch: &Epoch,
        number: usize,
        turn: Turn<'_>,
        spare: Option<(X, Y)>,
    ) -> Result<Built<X, Y>> {
        let (chosen, (features, labels)) = (epoch.batch(number), spare.unzip());
        let features = (self.features)(&chosen, turn, features)?;
        let labels = (self.labels)(&chosen, turn, labels)?;
        Ok(Built { features, labels, rows: chosen.rows, padding: chosen.padding, number })
    }
}

impl<X: Send + 'static, Y: Send + 'static> Loader<'static, X, Y> {
    /// Starts to build batches in the background, and returns an iterator that hands them over.
    ///
    /// The loader must own its data: an `Array`, or an `ArcArray` to share it. For borrowed data use
    /// [`for_each`](Self::for_each), which is also faster for batches of megabytes: here each is a
    /// new allocation.
    ///
    /// # Errors
    ///
    /// If the plan has a row beyond the data.
    ///
    /// # Examples
    ///
    /// ```
    /// use ndarray::{Array1, array};
    /// use nearfork::batch::{Loader, Plan};
    ///
    /// let x = Array1::from_iter(0..5).into_shared();
    /// let mut batches = Loader::gather(x.clone())?.prefetch(2)?.iter(Plan::new(0..5, 2)?.epoch(0))?;
    /// assert_eq!(batches.len(), 3);
    /// assert_eq!(batches.next().unwrap()?.features, array![0, 1]);
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn iter(&self, epoch: Epoch) -> Result<Batches<X, Y>> {
        epoch.require_within(self.rows)?;
        let window = self.window(&epoch, OWNED_BYTES_PER_THREAD);
        Ok(Batches::new(self.clone(), epoch, window))
    }
}

impl<X, Y> Clone for Loader<'_, X, Y> {
    fn clone(&self) -> Self {
        let (features, labels) = (Arc::clone(&self.features), Arc::clone(&self.labels));
        Self { features, labels, spares: self.spares.clone(), ..*self }
    }
}

impl<X, Y> fmt::Debug for Loader<'_, X, Y> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Loader").field("rows", &self.rows))
            .field("prefetch", &self.prefetch)
            .finish_non_exhaustive()
    }
}
