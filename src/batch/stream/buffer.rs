//! Chunks in memory, with their rows in the order of delivery.

use super::StreamCursor;
use super::cursor::Part;
use crate::batch::RowRng;
use crate::batch::engine::Turn;
use crate::batch::error::{BatchError, Cause, Result};
use crate::batch::random::{Generator, Purpose};
use std::ops::Range;
use std::{any::Any, sync::Arc};

/// A `Vec` of the user's chunks. Hiding their type keeps it out of the stream's own.
type Contents = Box<dyn Any + Send + Sync>;

/// Reads chunks in parallel, and gives the number of rows in each.
pub(super) type Reader =
    Arc<dyn Fn(&[usize], Turn<'_>) -> Result<(Vec<u32>, Contents)> + Send + Sync>;

pub(super) fn reader<C: Send + Sync + 'static>(
    read: impl Fn(usize) -> Result<(usize, C), Cause> + Send + Sync + 'static,
) -> Reader {
    let read = move |chunk| -> Result<_, Cause> {
        let (rows, contents) = read(chunk)?;
        BatchError::require(u32::try_from(rows).is_ok(), "number of rows", rows, "below 2^32")?;
        Ok((rows as u32, contents))
    };
    Arc::new(move |chunks, turn| {
        let read = |place: usize| {
            read(chunks[place]).map_err(|it| BatchError::in_chunk(chunks[place], it))
        };
        let (rows, contents): (_, Vec<C>) =
            turn.try_collect(chunks.len(), read)?.into_iter().unzip();
        Ok((rows, Box::new(contents)))
    })
}

pub(super) struct Buffer {
    chunks: Vec<usize>,
    contents: Contents,
    /// Each row's chunk, by its place in `chunks`, and its index there.
    order: Vec<(u32, u32)>,
}

impl Buffer {
    /// Reads `part`'s buffer of the epoch that `cursor` is in.
    pub(super) fn read(
        reader: &Reader,
        cursor: &StreamCursor,
        part: Part,
        turn: Turn<'_>,
    ) -> Result<Self> {
        let StreamCursor { settings, epoch, buffers, .. } = *cursor;
        let chunks = settings.chunks_of(epoch, part.buffer, buffers);
        let (rows, contents) = reader(&chunks, turn)?;
        let mut order = Vec::with_capacity(rows.iter().map(|&rows| rows as usize).sum());
        for (chunk, rows) in (0..).zip(rows) {
            order.extend((0..rows).map(|row| (chunk, row)));
        }
        if part.used > 0 {
            let described =
                |rows: usize| [("number of rows in the chunks in use", rows.to_string())];
            BatchError::require_same_plan(&described(part.rows), &described(order.len()))?;
        }
        if settings.shuffle.is_some() {
            Generator::keyed(Purpose::Buffer, [settings.seed, epoch, part.buffer as u64])
                .shuffle(&mut order);
        }
        Ok(Self { chunks, contents, order })
    }

    pub(super) fn len(&self) -> usize {
        self.order.len()
    }
}

/// The rows of a batch: a run of a buffer's order, or several where one buffer ends.
pub(super) type Runs = Vec<(Arc<Buffer>, Range<usize>)>;

/// A batch that is being built.
pub(super) struct Picked<'a> {
    runs: &'a Runs,
    key: Generator,
    /// Each row's chunk, and its index there.
    pub(super) rows: Vec<(usize, usize)>,
    pub(super) turn: Turn<'a>,
}

impl<'a> Picked<'a> {
    pub(super) fn new(runs: &'a Runs, cursor: &StreamCursor, turn: Turn<'a>) -> Self {
        let key = Generator::keyed(Purpose::StreamRow, [cursor.settings.seed, cursor.epoch]);
        Self { runs, key, rows: located(runs, |buffer| &buffer.chunks, |&chunk| chunk), turn }
    }

    /// Like `rows`, but with the chunks themselves, which must be of the type that the reader made.
    pub(super) fn sources<C: 'static>(&self) -> Vec<(&'a C, usize)> {
        let contents =
            |buffer: &'a Buffer| buffer.contents.downcast_ref().expect("the reader made it");
        located(self.runs, contents, |chunk| chunk)
    }

    pub(super) fn random(&self, place: usize, step: u64) -> RowRng {
        let (chunk, row) = self.rows[place];
        RowRng::keyed(&self.key.with(chunk as u64), row, step)
    }

    /// The error for a function of the whole batch.
    pub(super) fn failure(&self, source: Cause) -> BatchError {
        let (chunk, row) = self.rows[0];
        BatchError::in_chunk(chunk, BatchError::Collate { row, source })
    }
}

/// Each row's index, with what `take` makes of its chunk's entry in a buffer's `list`.
fn located<'a, C: 'a, T>(
    runs: &'a Runs,
    list: impl Fn(&'a Buffer) -> &'a Vec<C>,
    take: impl Fn(&'a C) -> T,
) -> Vec<(T, usize)> {
    let mut rows = Vec::with_capacity(runs.iter().map(|(_, run)| run.len()).sum());
    for (buffer, run) in runs {
        let (list, order) = (list(buffer), &buffer.order[run.clone()]);
        rows.extend(order.iter().map(|&(chunk, row)| (take(&list[chunk as usize]), row as usize)));
    }
    rows
}
