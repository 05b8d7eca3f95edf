//! Cutting buffers into batches, with both made ahead of the consumer.

use super::buffer::{Buffer, Picked, Runs};
use super::cursor::Part;
use super::{Stream, StreamCursor};
use crate::batch::engine::{Ahead, BATCHES_PER_THREAD};
use crate::batch::error::Result;
use std::iter::FusedIterator;
use std::panic::resume_unwind;
use std::{fmt, mem, sync::Arc, thread};

/// One batch of a [`Stream`].
///
/// # Examples
///
/// ```
/// use nearfork::batch::Stream;
///
/// let files = [["a", "b"], ["c", "d"]];
/// let stream = Stream::gather(2, 3, move |chunk| Ok(files[chunk].to_vec()))?;
/// let batch = stream.epoch(0).next().unwrap()?;
/// assert_eq!(batch.data, ["a", "b", "c"]);
/// assert_eq!(batch.rows, [(0, 0), (0, 1), (1, 0)]);
/// assert_eq!(stream.resume(&batch.cursor)?.next().unwrap()?.data, ["d"]);
/// # Ok::<(), nearfork::batch::BatchError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StreamBatch<X> {
    /// The rows, gathered or collated.
    pub data: X,
    /// Each row's chunk, and its index there.
    pub rows: Vec<(usize, usize)>,
    /// Where to resume after this batch.
    pub cursor: StreamCursor,
}

/// The batches that remain of a [`Stream`]'s epoch. It keeps the current pool busy with those to come.
///
/// A chunk's error or panic comes after every batch that does not need its buffer, and ends the epoch:
/// [`cursor`](Self::cursor) then says where to try again. A transform's comes in place of its batch,
/// and the batches after it still follow. Dropping the iterator cancels all that has not started.
///
/// # Examples
///
/// ```
/// use nearfork::batch::Stream;
///
/// let read = |chunk| if chunk < 2 { Ok(vec![chunk; 3]) } else { Err("timed out".into()) };
/// let mut batches = Stream::gather(3, 3, read)?.epoch(0);
/// assert_eq!(batches.nth(1).unwrap()?.data, [1, 1, 1]);
/// assert_eq!(batches.next().unwrap().unwrap_err().to_string(), "chunk 2: timed out");
///
/// let mended = Stream::gather(3, 3, |chunk| Ok(vec![chunk; 3]))?;
/// assert_eq!(mended.resume(batches.cursor())?.next().unwrap()?.data, [2, 2, 2]);
/// # Ok::<(), nearfork::batch::BatchError>(())
/// ```
#[must_use]
pub struct StreamBatches<X> {
    buffers: Ahead<Part, Result<Buffer>>,
    /// After the last buffer that was asked for.
    requested: StreamCursor,
    /// After the last buffer that was taken to be cut.
    opened: StreamCursor,
    /// That buffer, while rows of it are in no batch.
    open: Option<(Arc<Buffer>, Part)>,
    /// The start of the next batch, and how many rows that is.
    partial: (Runs, usize),
    batches: Ahead<(Runs, StreamCursor), Result<StreamBatch<X>>>,
    /// What ends the epoch, once the queued batches are taken.
    failure: Option<thread::Result<Result<()>>>,
    delivered: StreamCursor,
}

impl<X: Send + 'static> StreamBatches<X> {
    pub(super) fn new(stream: &Stream<X>, start: StreamCursor) -> Self {
        let (threads, Stream { reader, build, prefetch, .. }) =
            (crate::current_num_threads(), stream.clone());
        let (epoch, readers) = (start.clone(), threads / start.settings.buffer_chunks());
        let mut batches = Self {
            buffers: Ahead::new(readers.max(1), move |part, turn| {
                Buffer::read(&reader, &epoch, part, turn)
            }),
            batches: Ahead::new(
                prefetch.unwrap_or(BATCHES_PER_THREAD * threads),
                move |(runs, cursor), turn| {
                    let picked = Picked::new(&runs, &cursor, turn);
                    Ok(StreamBatch { data: build(&picked)?, rows: picked.rows, cursor })
                },
            ),
            requested: start.clone(),
            opened: start.clone(),
            open: None,
            partial: Default::default(),
            failure: None,
            delivered: start,
        };
        batches.request();
        batches
    }

    /// The cursor after the last batch that was delivered whole, or else the one that it started from.
    pub fn cursor(&self) -> &StreamCursor {
        &self.delivered
    }

    fn request(&mut self) {
        while self.buffers.room() > 0
            && let Some(part) = self.requested.pop()
        {
            self.buffers.push(part);
        }
    }

    /// Queues batches. It waits for a buffer only if it `may_wait`, and has no batch to hand over.
    fn fill(&mut self, may_wait: bool) {
        while self.batches.room() > 0 {
            let waits = may_wait && self.batches.len() == 0;
            if let Some((buffer, part)) = self.open.take() {
                self.cut(buffer, part);
            } else if !((waits || self.buffers.is_oldest_ready()) && self.open_next()) {
                break;
            }
        }
    }

    /// Returns false if there is no buffer left.
    fn open_next(&mut self) -> bool {
        self.request();
        match self.buffers.pop() {
            Some(Ok(Ok(buffer))) => {
                let part = self.opened.pop().expect("it was requested");
                let part = Part { rows: buffer.len(), ..part };
                self.open = Some((Arc::new(buffer), part));
                return true;
            }
            Some(failure) => {
                self.failure = Some(failure.map(|outcome| outcome.map(drop)));
                self.buffers.cancel();
                (self.requested, self.partial) = (self.requested.ended(), Default::default());
            }
            None if self.partial.1 > 0 && !self.opened.settings.drop_last => {
                self.batches.push((mem::take(&mut self.partial).0, self.opened.clone()));
            }
            None => {}
        }
        false
    }

    /// Adds rows of `buffer` to the next batch, and queues that if it is full.
    fn cut(&mut self, buffer: Arc<Buffer>, part: Part) {
        let (runs, rows) = &mut self.partial;
        let wanted = self.opened.settings.batch_size - *rows;
        let taken = wanted.min(part.rows - part.used);
        let rest =
            Some(Part { used: part.used + taken, ..part }).filter(|rest| rest.used < rest.rows);
        if taken > 0 {
            runs.push((Arc::clone(&buffer), part.used..part.used + taken));
            *rows += taken;
        }
        if taken == wanted {
            let cursor =
                rest.map_or_else(|| self.opened.clone(), |rest| self.opened.preceded_by(rest));
            self.batches.push((mem::take(&mut self.partial).0, cursor));
        }
        self.open = rest.map(|rest| (buffer, rest));
    }
}

impl<X: Send + 'static> Iterator for StreamBatches<X> {
    type Item = Result<StreamBatch<X>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.fill(true);
        let Some(outcome) = self.batches.pop() else {
            let failure = self.failure.take()?.unwrap_or_else(|payload| resume_unwind(payload));
            return failure.err().map(Err);
        };
        self.fill(false);
        // After the batch, so that the first does not share the threads with the second buffer.
        self.request();
        let outcome = outcome.unwrap_or_else(|payload| resume_unwind(payload));
        Some(outcome.inspect(|batch| self.delivered.clone_from(&batch.cursor)))
    }
}

impl<X: Send + 'static> FusedIterator for StreamBatches<X> {}

impl<X> fmt::Debug for StreamBatches<X> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StreamBatches").field("cursor", &self.delivered).finish_non_exhaustive()
    }
}
