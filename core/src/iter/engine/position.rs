//! Where a block lies in its loop.

pub(super) mod order;

use crate::scheduler::cancel::Watch;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A range of an iterator's input. Under `flat_map` or `chain` it lies within an outer one.
#[derive(Clone, Copy, Debug)]
pub struct Position<'a> {
    outer: Option<&'a Position<'a>>,
    /// Where it lies in the outer range. This orders positions.
    offset: usize,
    /// In the units of whatever cut it.
    pub(super) len: usize,
    /// The indices in the whole loop that it owns. They are always among the outer range's.
    start: usize,
    end: usize,
    pub(super) signals: Signals<'a>,
    fixed: bool,
}

/// What can stop a whole loop.
#[derive(Clone, Copy, Debug)]
pub(super) struct Signals<'a> {
    /// Set when any item has panicked.
    pub(super) abandoned: &'a AtomicBool,
    pub(super) watch: Option<&'a Watch>,
}

impl<'a> Position<'a> {
    #[inline]
    pub(super) fn root(signals: Signals<'a>) -> Self {
        let (len, end) = (usize::MAX, usize::MAX);
        Self { outer: None, offset: 0, len, start: 0, end, signals, fixed: false }
    }

    /// A part of this range. In a loop whose `opt_len` is known, the parts of different runs must not
    /// overlap: exact collection writes to their indices. What sticks out of this range owns none.
    #[inline]
    pub(crate) fn part(&self, offset: usize, len: usize) -> Position<'_> {
        let start = self.start + offset.min(self.end - self.start);
        let end = start + len.min(self.end - start);
        Position { outer: Some(self), offset, len, start, end, ..*self }
    }

    /// The whole of this range, for one of several feeds that a single run makes in it.
    #[inline]
    pub(crate) fn step(&self, number: usize) -> Position<'_> {
        Position { outer: Some(self), offset: number, len: 1, ..*self }
    }

    /// The same position, with only those of its indices that lie `within` a range.
    #[inline]
    pub(crate) fn confined(&self, within: Range<usize>) -> Self {
        let start = self.start.max(within.start).min(self.end);
        Self { start, end: self.end.min(within.end).max(start), ..*self }
    }

    /// The indices of this range's items. Meaningful only in a loop whose `opt_len` is known.
    #[inline]
    pub(crate) fn indices(&self) -> Range<usize> {
        self.start..self.end
    }

    #[inline]
    pub(crate) fn is_root(&self) -> bool {
        self.outer.is_none()
    }

    /// Whether blocks and runs must not depend on time, steals or the number of threads, as inside a
    /// `deterministic` loop.
    #[inline]
    pub(crate) fn is_fixed(&self) -> bool {
        self.fixed
    }

    #[inline]
    pub(super) fn fixed_if(&self, fixed: bool) -> Self {
        Self { fixed: self.fixed | fixed, ..*self }
    }

    /// Whether no new block should start.
    #[inline]
    pub(crate) fn is_abandoned(&self) -> bool {
        self.signals.is_abandoned()
    }

    /// Runs part of the loop, and stops the rest of it if that part panics. If the loop has been
    /// cancelled, this unwinds instead.
    #[inline(always)]
    pub(crate) fn guard<R>(&self, f: impl FnOnce() -> R) -> R {
        let guard = self.signals.enter();
        let result = f();
        guard.leave();
        result
    }
}

impl<'a> Signals<'a> {
    #[inline]
    pub(super) fn is_abandoned(&self) -> bool {
        self.abandoned.load(Relaxed)
    }

    /// Is [`Position::guard`] without a closure to compile.
    #[inline]
    pub(super) fn enter(&self) -> Guard<'a> {
        let guard = Guard(self.abandoned);
        if let Some(watch) = self.watch {
            watch.check();
        }
        guard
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
