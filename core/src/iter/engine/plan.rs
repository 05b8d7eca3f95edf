//! What the threads of one loop share.

use super::history::{self, FEW_ITEMS};
use super::pace::SHORTEST_RUN;
use super::{Lap, Policy, Position, Runs};
use std::sync::atomic::{AtomicBool, AtomicU32};

/// Where a portion lies, by the driver's own arithmetic.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) offset: usize,
    pub(super) len: usize,
}

impl Span {
    #[inline]
    pub(super) fn cut(self, len: usize) -> (Self, Self) {
        (Self { len, ..self }, Self { offset: self.offset + len, len: self.len - len })
    }
}

pub(super) struct Plan<'a> {
    pub(super) at: &'a Position<'a>,
    pub(super) policy: Policy,
    /// See [`Pace::record`](super::Pace::record).
    pub(super) quickest: AtomicU32,
    /// Whether a portion has refused to be divided. It is only a hint.
    pub(super) has_floor: AtomicBool,
}

impl<'a> Plan<'a> {
    /// `fit` must follow. They are apart so that a plan is made in place, which spares stack.
    #[inline]
    pub(super) fn new(at: &'a Position<'a>, policy: Policy, runs: Runs) -> Self {
        let (quickest, has_floor) = (AtomicU32::new(u32::MAX), AtomicBool::new(false));
        Self { at, policy: Policy { runs, ..policy }, quickest, has_floor }
    }

    /// Fits the limits to a loop of `len` units.
    pub(super) fn fit(&mut self, len: usize) -> &Self {
        self.policy.fixed |= self.at.is_fixed();
        self.policy.resolve(len, !self.at.is_root());
        self
    }

    #[inline]
    pub(super) fn position(&self, span: Span) -> Position<'a> {
        self.at.part(span.offset, span.len).fixed_if(self.policy.fixed)
    }

    /// Starts a loop that is probably short, and can be one run.
    pub(super) fn lap(&self, len: usize, code: usize, is_a_search: bool) -> Option<Lap> {
        let Policy { fixed, max_len, runs, .. } = self.policy;
        let needs_a_tree = runs == Runs::Few && (SHORTEST_RUN + 1..=FEW_ITEMS).contains(&len);
        if fixed || len > max_len || needs_a_tree {
            return None;
        }
        let has_windows = is_a_search && self.window(Span { offset: 0, len }) > 0;
        let blocks = || len.div_ceil(self.policy.whole_block());
        (!has_windows).then(|| Lap::if_short(|| history::name_of(code, len), Some(len), blocks))?
    }

    /// How much of a search to finish before the rest is offered, or zero for all. Each window is
    /// as long as those before it together, so that no thread gets far ahead.
    pub(super) fn window(&self, span: Span) -> usize {
        let first = || (64 * crate::current_num_threads()).saturating_mul(self.policy.min_len);
        let window = if span.len / 2 < span.offset { usize::MAX } else { span.offset.max(first()) };
        if self.policy.fixed || span.len / 2 < window { 0 } else { window }
    }
}
