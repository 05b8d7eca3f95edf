//! Where a block lies in its loop.

pub(super) mod order;

use crate::scheduler::cancel::Watch;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// A range of an iterator's input. Under `flat_map` or `chain` it lies within an outer one.
#[derive(Clone, Copy, Debug)]
pub struct Position<'a> {
    outer: Option<&'a Position<'a>>,
    offset: usize,
    len: usize,
    /// Set when any item of the whole loop has panicked.
    abandoned: &'a AtomicBool,
    watch: Option<&'a Watch>,
    /// Whether splits must depend on lengths alone, as inside a `deterministic` loop.
    pub(super) fixed: bool,
}

impl<'a> Position<'a> {
    #[inline]
    pub(super) fn root(abandoned: &'a AtomicBool, watch: Option<&'a Watch>) -> Self {
        Self { outer: None, offset: 0, len: usize::MAX, abandoned, watch, fixed: false }
    }

    /// A part of this range. Parts that are worked on at the same time must not overlap: exact
    /// collection writes to the indices that they name.
    #[inline]
    pub(crate) fn part(&self, offset: usize, len: usize) -> Position<'_> {
        Position { outer: Some(self), offset, len, ..*self }
    }

    /// The indices of this range's items. Meaningful only in a loop whose `opt_len` is known.
    #[inline]
    pub(crate) fn indices(&self) -> std::ops::Range<usize> {
        let start = self.levels().fold(0, |sum: usize, level| sum.saturating_add(level.offset));
        start..start.saturating_add(self.len)
    }

    #[inline]
    pub(crate) fn is_root(&self) -> bool {
        self.outer.is_none()
    }

    /// Whether no new block should start.
    #[inline]
    pub(crate) fn is_abandoned(&self) -> bool {
        self.abandoned.load(Relaxed)
    }

    /// Runs part of the loop, and stops the rest of it if that part panics. If the loop has been
    /// cancelled, this unwinds instead.
    #[inline(always)]
    pub(crate) fn guard<R>(&self, f: impl FnOnce() -> R) -> R {
        let guard = self.enter();
        let result = f();
        guard.leave();
        result
    }

    /// Is [`guard`](Self::guard) without a closure to compile.
    #[inline]
    pub(super) fn enter(&self) -> Guard<'a> {
        let guard = Guard(self.abandoned);
        if let Some(watch) = self.watch {
            watch.check();
        }
        guard
    }

    #[inline]
    fn levels(&self) -> impl Iterator<Item = &Position<'a>> {
        std::iter::successors(Some(self), |level| level.outer)
    }

    /// The offsets from the outermost range inwards. Paths sort in the order of the items.
    fn path(&self) -> Vec<usize> {
        let mut path: Vec<usize> = self.levels().map(|level| level.offset).collect();
        path.reverse();
        path
    }
}

/// Abandons its loop when it is dropped.
#[must_use]
pub(super) struct Guard<'a>(&'a AtomicBool);

impl Guard<'_> {
    #[inline]
    pub(super) fn leave(self) {
        std::mem::forget(self);
    }
}

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

/// The leftmost position at which a loop found its answer; what lies right of it can be skipped.
#[derive(Debug, Default)]
pub(crate) struct Leftmost {
    /// Only spares the lock: a stale `false` costs one needless block.
    found: AtomicBool,
    path: Mutex<Option<Vec<usize>>>,
}

impl Leftmost {
    /// Notes an answer, and returns whether it is the leftmost so far.
    pub(crate) fn record(&self, at: &Position<'_>) -> bool {
        let (path, mut best) =
            (at.path(), self.path.lock().unwrap_or_else(PoisonError::into_inner));
        let is_leftmost = best.as_ref().is_none_or(|best| path < *best);
        if is_leftmost {
            *best = Some(path);
            self.found.store(true, Relaxed);
        }
        is_leftmost
    }

    /// Whether an answer lies left of `at`.
    #[inline]
    pub(crate) fn is_left_of(&self, at: &Position<'_>) -> bool {
        self.found.load(Relaxed) && self.precedes(at)
    }

    fn precedes(&self, at: &Position<'_>) -> bool {
        let (path, best) = (at.path(), self.path.lock().unwrap_or_else(PoisonError::into_inner));
        best.as_ref().is_some_and(|best| *best < path)
    }
}
