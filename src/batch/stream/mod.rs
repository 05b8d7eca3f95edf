//! Batches from data that is read a chunk at a time.

mod batches;
mod buffer;
mod chunk;
mod cursor;
mod schedule;
#[cfg(feature = "serde")]
mod stored;

pub use batches::{StreamBatch, StreamBatches};
pub use chunk::Chunk;
pub use cursor::StreamCursor;

use super::RowRng;
use super::error::{BatchError, Cause, Result};
use buffer::{Picked, Reader};
use schedule::Settings;
use std::{fmt, sync::Arc};

type Build<X> = Arc<dyn Fn(&Picked<'_>) -> Result<X> + Send + Sync>;

/// Makes batches of type `X` from numbered chunks, such as files or row groups, that you read.
///
/// A *buffer* is a few chunks that are in memory together. An epoch groups the chunks into buffers,
/// and deals those out to the ranks. The current pool reads the next buffer while you use the
/// batches of this one. So memory and the time to the first batch depend on the size of a buffer,
/// and not on the number of chunks. A chunk must hold the same rows whenever it is read; chunks may
/// differ in length.
///
/// Memory usually holds up to three buffers, plus 8 bytes for each of their rows. It can hold more
/// in two cases. If a buffer has at most half as many chunks as the pool has threads, the pool
/// reads further ahead, up to one chunk for each thread. And a queued batch keeps its buffers until
/// it is built, which matters if a buffer holds fewer batches than `prefetch` allows.
///
/// # Examples
///
/// ```
/// use ndarray::{Array1, Array2};
/// use nearfork::batch::Stream;
///
/// // Twelve chunks of 100 rows, sorted by class.
/// let read = |chunk| Ok((Array2::<f32>::zeros((100, 5)), Array1::from_elem(100, chunk / 4)));
/// let stream = Stream::gather(12, 50, read)?.shuffle(7, 3)?;
/// for batch in stream.epoch(0) {
///     let (x, y) = batch?.data;
///     assert_eq!(x.dim(), (50, 5));
///     assert!((0..3).all(|class| y.iter().any(|&label| label == class)));
/// }
/// # Ok::<(), nearfork::batch::BatchError>(())
/// ```
#[must_use]
pub struct Stream<X> {
    reader: Reader,
    build: Build<X>,
    settings: Settings,
    /// How many of the user's transforms there are. Each has random numbers of its own.
    steps: u64,
    prefetch: Option<usize>,
}

impl<C: Chunk> Stream<C> {
    /// Streams the rows of the chunks `0..chunks` as they are: a batch has the type of a [`Chunk`].
    ///
    /// `read` gets a chunk's number, on any thread. Its error becomes a [`BatchError::Chunk`].
    ///
    /// # Errors
    ///
    /// If `batch_size` is zero.
    pub fn gather(
        chunks: usize,
        batch_size: usize,
        read: impl Fn(usize) -> Result<C, Cause> + Send + Sync + 'static,
    ) -> Result<Self> {
        let reader = buffer::reader(move |chunk| Ok(read(chunk)?.prepared()?));
        let build = |picked: &Picked<'_>| {
            C::gather(&picked.sources())
                .map_err(|(place, error)| BatchError::in_chunk(picked.rows[place].0, error))
        };
        Self::new(chunks, batch_size, reader, Arc::new(build))
    }
}

impl<X: Send + 'static> Stream<X> {
    fn new(chunks: usize, batch_size: usize, reader: Reader, build: Build<X>) -> Result<Self> {
        let settings = Settings::new(chunks, batch_size).checked()?;
        Ok(Self { reader, build, settings, steps: 0, prefetch: None })
    }

    /// Streams records of any type, as [`Loader::samples`](super::Loader::samples) loads them.
    ///
    /// `read` gives a chunk's records. `sample` works on those of a batch in parallel, and `collate`
    /// makes the batch of its results.
    ///
    /// # Errors
    ///
    /// If `batch_size` is zero.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::batch::{Padding, Stream};
    ///
    /// let files = ["a\nbc", "def"];
    /// let stream = Stream::samples(
    ///     files.len(),
    ///     3,
    ///     move |chunk| Ok(files[chunk].lines().collect()),
    ///     |line, _| Ok(line.as_bytes()),
    ///     |lines| Ok(Padding::new(0).apply(&lines)),
    /// )?;
    /// assert_eq!(stream.epoch(0).next().unwrap()?.data.lengths, [1, 2, 3]);
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn samples<R: Send + Sync + 'static, S: Send>(
        chunks: usize,
        batch_size: usize,
        read: impl Fn(usize) -> Result<Vec<R>, Cause> + Send + Sync + 'static,
        sample: impl Fn(&R, &mut RowRng) -> Result<S, Cause> + Send + Sync + 'static,
        collate: impl Fn(Vec<S>) -> Result<X, Cause> + Send + Sync + 'static,
    ) -> Result<Self> {
        let reader =
            buffer::reader(move |chunk| read(chunk).map(|records| (records.len(), records)));
        let build = move |picked: &Picked<'_>| {
            let sources = picked.sources::<Vec<R>>();
            let samples = picked.turn.try_collect(sources.len(), |place| {
                let (records, row) = sources[place];
                sample(&records[row], &mut picked.random(place, 1)).map_err(|source| {
                    BatchError::in_chunk(
                        picked.rows[place].0,
                        BatchError::Transform { row, source },
                    )
                })
            })?;
            collate(samples).map_err(|source| picked.failure(source))
        };
        Ok(Self { steps: 1, ..Self::new(chunks, batch_size, reader, Arc::new(build))? })
    }

    /// Transforms each batch, on any thread. `transform` also gets a [`RowRng`] for each row.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::batch::Stream;
    ///
    /// let jittered = Stream::gather(2, 4, |_| Ok(vec![10.0; 8]))?.map(|mut batch, random| {
    ///     batch.iter_mut().zip(random).for_each(|(cell, random)| *cell += random.uniform());
    ///     Ok(batch)
    /// });
    /// let first = |epoch| jittered.epoch(epoch).next().unwrap().map(|batch| batch.data);
    /// assert!(first(0)? == first(0)? && first(0)? != first(1)?);
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn map<Z>(
        self,
        transform: impl Fn(X, &mut [RowRng]) -> Result<Z, Cause> + Send + Sync + 'static,
    ) -> Stream<Z> {
        let Self { reader, build: earlier, settings, steps, prefetch } = self;
        let build = move |picked: &Picked<'_>| {
            let mut random =
                Vec::from_iter((0..picked.rows.len()).map(|it| picked.random(it, steps + 1)));
            transform(earlier(picked)?, &mut random).map_err(|source| picked.failure(source))
        };
        Stream { reader, build: Arc::new(build), settings, steps: steps + 1, prefetch }
    }

    /// Shuffles each epoch through buffers of at most `buffer_chunks`, and sets the seed.
    ///
    /// The chunks are divided into up to `buffer_chunks` runs of neighbours. A buffer takes one
    /// chunk at random from each run, and shuffles their rows together. So it samples the whole
    /// data set, and batches are mixed even if that is sorted by class.
    ///
    /// # Errors
    ///
    /// If `buffer_chunks` is zero.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::batch::Stream;
    ///
    /// // A buffer has one of the first four chunks, and one of the last four.
    /// let stream = Stream::gather(8, 2, |chunk| Ok(vec![chunk]))?.shuffle(1, 2)?;
    /// for batch in stream.epoch(0) {
    ///     assert_eq!(batch?.data.iter().filter(|&&chunk| chunk < 4).count(), 1);
    /// }
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn shuffle(mut self, seed: u64, buffer_chunks: usize) -> Result<Self> {
        self.settings =
            Settings { shuffle: Some(buffer_chunks), seed, ..self.settings }.checked()?;
        Ok(self)
    }

    /// Sets the seed of random transforms and of the shuffle, if there is one. It starts as 0.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::batch::Stream;
    ///
    /// // Another seed gives other noise, and the rows stay in order.
    /// let read = |_| Ok(vec![10.0; 2]);
    /// let noisy = Stream::samples(1, 2, read, |cell, random| Ok(cell + random.uniform()), Ok)?;
    /// let first = |seed| noisy.clone().seed(seed).epoch(0).next().unwrap();
    /// assert_ne!(first(1)?.data, first(2)?.data);
    /// assert_eq!(first(1)?.rows, [(0, 0), (0, 1)]);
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
    /// use nearfork::batch::Stream;
    ///
    /// // Batches run across chunks, so only the last of the epoch is short.
    /// let stream = Stream::gather(2, 4, |chunk| Ok(vec![chunk; 5]))?;
    /// assert_eq!(stream.epoch(0).last().unwrap()?.data, [1, 1]);
    /// assert_eq!(stream.drop_last(true).epoch(0).last().unwrap()?.data, [0, 1, 1, 1]);
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn drop_last(mut self, drop_last: bool) -> Self {
        self.settings.drop_last = drop_last;
        self
    }

    /// Reads only the chunks of process `rank` out of `world_size`. All must use the same seed.
    ///
    /// The ranks get equally many chunks, to within one, so their numbers of batches may differ.
    ///
    /// # Errors
    ///
    /// Unless `rank` is below `world_size`, or if there are too few chunks for each rank to get one.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::batch::Stream;
    ///
    /// let stream = Stream::gather(5, 10, |chunk| Ok(vec![chunk; 2]))?.shard(1, 2)?;
    /// assert_eq!(stream.epoch(0).next().unwrap()?.data, [1, 1, 3, 3]);
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn shard(mut self, rank: usize, world_size: usize) -> Result<Self> {
        self.settings = Settings { rank, world_size, ..self.settings }.checked()?;
        Ok(self)
    }

    /// Sets how many batches may exist besides those taken. The default is four for each thread.
    ///
    /// # Errors
    ///
    /// If `batches` is zero.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::batch::Stream;
    /// use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    ///
    /// static BUILT: AtomicUsize = AtomicUsize::new(0);
    /// let stream = Stream::gather(10, 5, |chunk| Ok(vec![chunk; 50]))?.map(|batch, _| {
    ///     BUILT.fetch_add(1, Relaxed);
    ///     Ok(batch)
    /// });
    /// let mut batches = stream.prefetch(2)?.epoch(0);
    /// assert_eq!(batches.next().unwrap()?.data, [0; 5]);
    /// // The one that was taken, and at most two more.
    /// assert!(BUILT.load(Relaxed) <= 3);
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn prefetch(self, batches: usize) -> Result<Self> {
        BatchError::require_positive("number of batches to prefetch", batches)?;
        Ok(Self { prefetch: Some(batches), ..self })
    }

    /// Starts to read the epoch with this `number`, and returns its batches.
    pub fn epoch(&self, number: u64) -> StreamBatches<X> {
        StreamBatches::new(self, StreamCursor::start(self.settings, number))
    }

    /// The batches of the cursor's epoch that follow it. No earlier buffer is read.
    ///
    /// # Errors
    ///
    /// If the cursor comes from a stream with other settings, the rank among them.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::batch::Stream;
    ///
    /// let stream = Stream::gather(6, 4, |chunk| Ok(vec![chunk; 10]))?.shuffle(1, 2)?;
    /// let all = stream.epoch(0).collect::<Result<Vec<_>, _>>()?;
    /// assert_eq!(stream.resume(&all[6].cursor)?.collect::<Result<Vec<_>, _>>()?, all[7..]);
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn resume(&self, cursor: &StreamCursor) -> Result<StreamBatches<X>> {
        cursor.settings.require_same(&self.settings)?;
        Ok(StreamBatches::new(self, cursor.clone()))
    }

    /// Like [`resume`](Self::resume), but with any world size and batch size, given a cursor of every old rank.
    ///
    /// Each new rank must get the same `cursors`, in any order. They share the buffers that are
    /// left, so no row is repeated, and none is lost except to `drop_last`, however far each old
    /// rank had come. A buffer is never divided between ranks, so they may get uneven amounts.
    ///
    /// # Errors
    ///
    /// If a rank's cursor is missing, or they come from different epochs, runs or streams.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::batch::Stream;
    ///
    /// let stream = Stream::gather(6, 4, |chunk| Ok(vec![chunk; 10]))?.shuffle(1, 2)?;
    /// let after_one_batch = |rank| stream.clone().shard(rank, 2)?.epoch(0).next().unwrap();
    /// let cursors = [after_one_batch(0)?.cursor, after_one_batch(1)?.cursor];
    /// // One rank goes on with the 52 rows that the two have left.
    /// assert_eq!(stream.reshard(&cursors)?.count(), 13);
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn reshard(&self, cursors: &[StreamCursor]) -> Result<StreamBatches<X>> {
        Ok(StreamBatches::new(self, StreamCursor::handed_to(self.settings, cursors)?))
    }
}

impl<X> Clone for Stream<X> {
    fn clone(&self) -> Self {
        Self { reader: Arc::clone(&self.reader), build: Arc::clone(&self.build), ..*self }
    }
}

impl<X> fmt::Debug for Stream<X> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Stream").field("settings", &self.settings))
            .field("prefetch", &self.prefetch)
            .finish_non_exhaustive()
    }
}
