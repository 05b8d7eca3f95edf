//! Which chunks make up each buffer of an epoch: arithmetic that never sees the data.

use crate::batch::error::{BatchError, Result};
use crate::batch::random::{Generator, Purpose};

/// Leaves room to count past the last buffer.
const MOST_CHUNKS: usize = usize::MAX / 8;

/// All that decides a stream's batches. Its fields are part of a cursor's stored format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(super) struct Settings {
    pub(super) chunks: usize,
    pub(super) batch_size: usize,
    pub(super) drop_last: bool,
    /// The most chunks in a buffer, if the stream is shuffled.
    pub(super) shuffle: Option<usize>,
    pub(super) seed: u64,
    pub(super) rank: usize,
    pub(super) world_size: usize,
}

impl Settings {
    pub(super) fn new(chunks: usize, batch_size: usize) -> Self {
        Self {
            chunks,
            batch_size,
            drop_last: false,
            shuffle: None,
            seed: 0,
            rank: 0,
            world_size: 1,
        }
    }

    pub(super) fn checked(self) -> Result<Self> {
        let Self { chunks, world_size, .. } = self;
        let expected = format_args!("at most {MOST_CHUNKS}");
        BatchError::require(chunks <= MOST_CHUNKS, "number of chunks", chunks, expected)?;
        BatchError::require_positive("batch size", self.batch_size)?;
        BatchError::require_positive("number of chunks in a buffer", self.buffer_chunks())?;
        BatchError::require_rank(self.rank, world_size)?;
        let expected = format_args!("at most the number of chunks, {chunks}");
        BatchError::require(world_size <= chunks.max(1), "world size", world_size, expected)?;
        Ok(self)
    }

    pub(super) fn buffer_chunks(&self) -> usize {
        self.shuffle.unwrap_or(1)
    }

    /// The buffers of an epoch that these ranks begin. Shuffled, each rank gets equally many.
    pub(super) fn buffers(&self) -> usize {
        let shuffled = |size| self.chunks.div_ceil(size).next_multiple_of(self.world_size);
        self.shuffle.map_or(self.chunks, shuffled)
    }

    /// The chunks of one of an epoch's `buffers`: one from each run of that many.
    pub(super) fn chunks_of(&self, epoch: u64, buffer: usize, buffers: usize) -> Vec<usize> {
        if self.shuffle.is_none() {
            return vec![buffer];
        }
        let chunk_from = |first: usize| {
            let mut generator = Generator::keyed(Purpose::Chunks, [self.seed, epoch, first as u64]);
            // A short last run goes to consecutive buffers, and so evenly to the ranks.
            let place = (buffer + generator.below(buffers)) % buffers;
            let len = buffers.min(self.chunks - first);
            (place < len).then(|| first + generator.permuted(len, place))
        };
        (0..self.chunks).step_by(buffers).filter_map(chunk_from).collect()
    }

    pub(super) fn require_same(&self, stream: &Self) -> Result<()> {
        BatchError::require_same_plan(&self.described(), &stream.described())
    }

    /// Every setting, with its name in a message. Leaving one out fails to compile.
    fn described(&self) -> [(&'static str, String); 7] {
        let Self { chunks, batch_size, drop_last, shuffle, seed, rank, world_size } = self;
        [
            ("number of chunks", chunks.to_string()),
            ("batch size", batch_size.to_string()),
            ("drop_last", drop_last.to_string()),
            ("shuffle", shuffle.map_or("none".into(), |it| format!("{it} chunks to a buffer"))),
            ("seed", seed.to_string()),
            ("world size", world_size.to_string()),
            ("rank", rank.to_string()),
        ]
    }
}
