//! A position in a stream: the buffers that a rank has left.

use super::schedule::Settings;
use crate::batch::error::{BatchError, Result};
use crate::batch::random::digest;
use std::sync::Arc;

/// A place between two batches of one rank, from which [`Stream::resume`](super::Stream::resume)
/// goes on. Each batch carries the cursor that follows it.
///
/// # Examples
///
/// ```
/// use nearfork::batch::Stream;
///
/// let stream = Stream::gather(3, 2, |chunk| Ok(vec![chunk; 3]))?;
/// let cursor = stream.epoch(4).next().unwrap()?.cursor;
/// assert_eq!(cursor.epoch(), 4);
/// assert_eq!(stream.resume(&cursor)?.next().unwrap()?.data, [0, 1]);
/// # Ok::<(), nearfork::batch::BatchError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StreamCursor {
    pub(super) settings: Settings,
    pub(super) epoch: u64,
    /// The number of the epoch's buffers, which the ranks that began it fixed.
    pub(super) buffers: usize,
    /// The digest of what the present ranks took over, or 0 if they began the epoch.
    pub(super) handover: u64,
    /// The buffers that come first: one in use, and those taken over.
    pub(super) backlog: Backlog,
    /// After them comes this buffer, and every `world_size`-th from it on.
    pub(super) next: usize,
}

/// What is left of a buffer. Its fields are part of the stored format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(super) struct Part {
    pub(super) buffer: usize,
    pub(super) used: usize,
    /// How many rows it had when it was read, or 0 if none is used.
    pub(super) rows: usize,
}

impl Part {
    fn whole(buffer: usize) -> Self {
        Self { buffer, used: 0, rows: 0 }
    }
}

/// A list that is cheap to copy and to shorten, since every batch has a cursor.
#[derive(Clone, Debug, Default, Eq)]
pub(super) struct Backlog {
    front: Option<Part>,
    shared: Arc<[Part]>,
    taken: usize,
}

impl Backlog {
    pub(super) fn iter(&self) -> impl Iterator<Item = Part> {
        self.front.iter().chain(&self.shared[self.taken..]).copied()
    }

    fn pop(&mut self) -> Option<Part> {
        self.front
            .take()
            .or_else(|| self.shared.get(self.taken).copied().inspect(|_| self.taken += 1))
    }
}

impl FromIterator<Part> for Backlog {
    fn from_iter<I: IntoIterator<Item = Part>>(parts: I) -> Self {
        Self { front: None, shared: parts.into_iter().collect(), taken: 0 }
    }
}

impl PartialEq for Backlog {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl StreamCursor {
    pub(super) fn start(settings: Settings, epoch: u64) -> Self {
        let (buffers, next) = (settings.buffers(), settings.rank);
        Self { settings, epoch, buffers, handover: 0, backlog: Backlog::default(), next }
    }

    /// The number of the epoch.
    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    /// Moves past the next buffer, and returns it.
    pub(super) fn pop(&mut self) -> Option<Part> {
        if let Some(first) = self.backlog.pop() {
            return Some(first);
        }
        let part = (self.next < self.buffers).then_some(Part::whole(self.next))?;
        self.next += self.settings.world_size;
        Some(part)
    }

    /// The same with nothing left.
    pub(super) fn ended(&self) -> Self {
        Self { backlog: Backlog::default(), next: self.buffers, ..*self }
    }

    /// Puts back what is left of the buffer that was last popped.
    pub(super) fn preceded_by(&self, part: Part) -> Self {
        Self { backlog: Backlog { front: Some(part), ..self.backlog.clone() }, ..*self }
    }

    /// One new rank's share of all that the old ranks have left.
    pub(super) fn handed_to(settings: Settings, cursors: &[Self]) -> Result<Self> {
        BatchError::require_positive("number of cursors", cursors.len())?;
        let (first, old) = (&cursors[0], cursors[0].settings);
        let Settings { batch_size, drop_last, rank, world_size, .. } = settings;
        for cursor in cursors {
            Settings { batch_size, drop_last, rank, world_size, ..cursor.settings }
                .require_same(&settings)?;
            let is_alike = cursor.epoch == first.epoch;
            let expected = format_args!("that of the first, {}", first.epoch);
            BatchError::require(is_alike, "epoch of a cursor", cursor.epoch, expected)?;
            let run = |it: &Self| (it.settings.world_size, it.buffers, it.handover);
            let expected = "in the same run as the first";
            BatchError::require(
                run(cursor) == run(first),
                "rank of a cursor",
                cursor.settings.rank,
                expected,
            )?;
        }
        let mut ranks = Vec::from_iter(cursors.iter().map(|cursor| cursor.settings.rank));
        ranks.sort_unstable();
        let is_whole = ranks.iter().copied().eq(0..old.world_size);
        let expected = format_args!("each of the {} old ranks once", old.world_size);
        BatchError::require(is_whole, "list of the cursors' ranks", ranks, expected)?;

        if let Some(own) =
            cursors.iter().find(|it| it.settings.rank == rank && old.world_size == world_size)
        {
            return Ok(Self { settings, ..own.clone() });
        }
        // No rank has come to a buffer from here on.
        let frontier =
            cursors.iter().map(|cursor| cursor.next).fold(0, usize::max).min(first.buffers);
        let mut left = Vec::from_iter(cursors.iter().flat_map(|cursor| {
            let behind = (cursor.next..frontier).step_by(old.world_size).map(Part::whole);
            cursor.backlog.iter().chain(behind)
        }));
        left.sort_unstable();
        let words = left.iter().flat_map(|part| [part.buffer, part.used]).chain([frontier]);
        Ok(Self {
            settings,
            handover: digest(words.map(|word| word as u64)),
            backlog: left.iter().skip(rank).step_by(world_size).copied().collect(),
            // The deal goes on where the backlog's stopped.
            next: frontier + (rank + world_size - left.len() % world_size) % world_size,
            ..*first
        })
    }
}
