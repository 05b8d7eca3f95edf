//! Ordering that goes beyond [`Leftmost`](super::Leftmost): its mirror image, and positions for
//! items that are made between blocks.

use super::Position;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// The offset of an item that belongs to a whole range. No block starts there.
const SUMMARY: usize = usize::MAX;

impl Position<'_> {
    /// The last unit before this range.
    #[inline]
    pub(crate) fn preceding(&self) -> Self {
        Self { offset: self.offset.saturating_sub(1), len: 1, ..*self }
    }

    /// Where an item lies that comes after all that this range has yielded, as a fold's does.
    #[inline]
    pub(crate) fn summary(&self) -> Position<'_> {
        self.part(SUMMARY, 0)
    }

    /// The path to the start of this range, and its length. A summary counts as its whole range.
    fn extent(&self) -> (Vec<usize>, usize) {
        let mut path = self.path();
        let depth = path.iter().position(|&offset| offset == SUMMARY).unwrap_or(path.len());
        let len = self.levels().nth(path.len() - depth).map_or(usize::MAX, |level| level.len);
        path.truncate(depth);
        (path, len)
    }
}

/// The rightmost position at which a loop found its answer; what lies left of it can be skipped.
#[derive(Debug, Default)]
pub(crate) struct Rightmost {
    /// Only spares the lock: a stale `false` costs one needless block.
    found: AtomicBool,
    path: Mutex<Vec<usize>>,
}

impl Rightmost {
    pub(crate) fn record(&self, at: &Position<'_>) {
        let (path, _) = at.extent();
        let mut best = self.path.lock().unwrap_or_else(PoisonError::into_inner);
        if path > *best {
            *best = path;
            self.found.store(true, Relaxed);
        }
    }

    /// Whether an answer lies right of all of `at`.
    #[inline]
    pub(crate) fn is_right_of(&self, at: &Position<'_>) -> bool {
        self.found.load(Relaxed) && self.follows(at)
    }

    fn follows(&self, at: &Position<'_>) -> bool {
        let (mut end, len) = at.extent();
        if let Some(last) = end.last_mut() {
            *last = last.saturating_add(len.max(1));
        }
        end <= *self.path.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
