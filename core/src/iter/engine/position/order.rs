//! Comparing positions in a loop. A search uses this to skip the blocks that cannot hold a better
//! answer than the one that it has.

use super::Position;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// The offset of an item that stands for a whole range, such as a fold's result. No block starts
/// there.
const SUMMARY: usize = usize::MAX;

impl Position<'_> {
    /// The last unit before this range.
    #[inline]
    pub(crate) fn preceding(&self) -> Self {
        Self { offset: self.offset.saturating_sub(1), len: 1, end: self.start, ..*self }
    }

    /// Where an item lies that comes after all that this range has yielded, as a fold's does.
    #[inline]
    pub(crate) fn summary(&self) -> Position<'_> {
        self.part(SUMMARY, 1)
    }

    /// A position that is neither left nor right of any answer. It must not be fed.
    #[inline]
    pub(crate) fn anywhere(&self) -> Self {
        Self { start: 0, end: usize::MAX, ..*self }
    }

    /// The offset and length of each range from the outermost inwards. Empty ranges may share an
    /// offset, so what lies within one has no order.
    fn levels(&self) -> Vec<(usize, usize)> {
        let outwards = std::iter::successors(Some(self), |level| level.outer);
        let mut levels: Vec<_> = outwards.map(|level| (level.offset, level.len)).collect();
        levels.reverse();
        levels.truncate(levels.iter().take_while(|&&(_, len)| len > 0).count() + 1);
        levels
    }

    /// The offsets from the outermost range inwards. Paths sort in the order of the items.
    pub(crate) fn path(&self) -> Vec<usize> {
        self.levels().into_iter().map(|(offset, _)| offset).collect()
    }

    /// The path to the start of this range, and its length. A summary counts as its whole range.
    fn extent(&self) -> (Vec<usize>, usize) {
        let levels = self.levels().into_iter().take_while(|&(offset, _)| offset != SUMMARY);
        let (path, lens): (_, Vec<_>) = levels.unzip();
        (path, lens.last().copied().unwrap_or(usize::MAX))
    }
}

/// The leftmost position at which a loop found its answer; what lies right of it can be skipped.
#[derive(Debug, Default)]
pub(crate) struct Leftmost {
    /// `usize::MAX` less the answer's first index, so that the default of zero means no answer. It
    /// lets most blocks skip the lock; a stale value costs one needless block.
    from_start: AtomicUsize,
    path: Mutex<Option<Vec<usize>>>,
}

impl Leftmost {
    pub(crate) fn record(&self, at: &Position<'_>) {
        let (path, mut best) =
            (at.path(), self.path.lock().unwrap_or_else(PoisonError::into_inner));
        if best.as_ref().is_none_or(|best| path < *best) {
            *best = Some(path);
            self.from_start.store(usize::MAX - at.start, Relaxed);
        }
    }

    /// Whether an answer lies left of `at`.
    #[inline]
    pub(crate) fn is_left_of(&self, at: &Position<'_>) -> bool {
        usize::MAX - at.start <= self.from_start.load(Relaxed) && self.precedes(at)
    }

    fn precedes(&self, at: &Position<'_>) -> bool {
        let best = self.path.lock().unwrap_or_else(PoisonError::into_inner);
        best.as_ref().is_some_and(|best| *best < at.path())
    }
}

/// The rightmost position at which a loop found its answer; what lies left of it can be skipped.
#[derive(Debug, Default)]
pub(crate) struct Rightmost {
    /// One past its first index. It lets most blocks skip the lock, as in [`Leftmost`].
    past_start: AtomicUsize,
    path: Mutex<Vec<usize>>,
}

impl Rightmost {
    pub(crate) fn record(&self, at: &Position<'_>) {
        let (path, _) = at.extent();
        let mut best = self.path.lock().unwrap_or_else(PoisonError::into_inner);
        if path > *best {
            *best = path;
            self.past_start.store(at.start.saturating_add(1), Relaxed);
        }
    }

    /// Whether an answer lies right of all of `at`.
    #[inline]
    pub(crate) fn is_right_of(&self, at: &Position<'_>) -> bool {
        at.end < self.past_start.load(Relaxed) && self.follows(at)
    }

    fn follows(&self, at: &Position<'_>) -> bool {
        let (mut end, len) = at.extent();
        if let Some(last) = end.last_mut() {
            *last = last.saturating_add(len.max(1));
        }
        end <= *self.path.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
