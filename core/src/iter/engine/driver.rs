//! Splits a loop so that all but its running block can be stolen.
//!
//! This code is compiled again for every loop of a program, so it is kept short, and leaves what
//! needs no types to [`Plan`], [`Pace`] and [`erased`](super::erased).

use super::{Pace, Piece, PieceCallback, Policy, Portion, Position, Run, Runs, Sink, Source};
use crate::iter::IndexedParallelIterator;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// Feeds an indexed iterator to a sink.
#[inline]
pub(crate) fn drive_indexed<I: IndexedParallelIterator, S: Sink<I::Item>>(
    iter: I,
    sink: &S,
    acc: S::Acc,
    at: &Position<'_>,
) -> S::Acc {
    let drive = Drive::<I, S> { len: iter.len(), sink, acc, at, iter: PhantomData };
    I::__with_piece(iter, drive)
}

struct Drive<'a, I: IndexedParallelIterator, S: Sink<I::Item>> {
    len: usize,
    sink: &'a S,
    acc: S::Acc,
    at: &'a Position<'a>,
    iter: PhantomData<I>,
}

impl<I: IndexedParallelIterator, S: Sink<I::Item>> PieceCallback<I::Item> for Drive<'_, I, S> {
    type Output = S::Acc;

    #[inline]
    fn call(self, portion: impl Piece<Item = I::Item>, policy: Policy) -> S::Acc {
        let Self { len, sink, acc, at, .. } = self;
        // A constant, so that other loops are compiled without this branch.
        if const { I::__AFFINITY } {
            Plan::new(at, policy, len, S::WANTS.runs).scatter(portion, len, sink, acc)
        } else {
            Portions { portion, len, policy }.feed_to(sink, acc, at)
        }
    }
}

/// `len` units of input, for the driver to split.
pub(crate) struct Portions<P> {
    pub(crate) portion: P,
    pub(crate) len: usize,
    pub(crate) policy: Policy,
}

impl<P: Portion> Source<P::Item> for Portions<P> {
    fn known_len(&self) -> Option<usize> {
        Some(self.len)
    }

    #[inline]
    fn feed_to<S: Sink<P::Item>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        let (mut portion, mut run) = (Some(self.portion), Run::new(sink, acc));
        let plan = Plan::new(at, self.policy, self.len, S::WANTS.runs);
        plan.begin(&mut run, &mut portion, Span { offset: 0, len: self.len }, false);
        run.take()
    }
}

/// Where a portion lies, by the driver's own arithmetic.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) offset: usize,
    pub(super) len: usize,
}

/// What the threads of a loop share.
pub(super) struct Plan<'a> {
    at: Position<'a>,
    pub(super) policy: Policy,
    /// See [`Pace::record`].
    quickest: AtomicU64,
    /// Whether a portion has refused to be divided. It is only a hint.
    has_floor: AtomicBool,
}

/// What one thread keeps from block to block.
struct Hand<State> {
    state: State,
    pace: Pace,
}

impl<'a> Plan<'a> {
    fn new(at: &Position<'a>, policy: Policy, len: usize, runs: Runs) -> Self {
        let at = at.fixed_if(policy.fixed);
        let policy = Policy { fixed: at.is_fixed(), runs, ..policy }.resolve(len, !at.is_root());
        Self { at, policy, quickest: AtomicU64::new(u64::MAX), has_floor: AtomicBool::new(false) }
    }

    #[inline]
    pub(super) fn position(&self, span: Span) -> Position<'_> {
        self.at.part(span.offset, span.len)
    }

    /// Runs the whole loop, or a part that this thread has `stolen`.
    #[inline]
    pub(super) fn begin<P: Portion, S: Sink<P::Item>>(
        &self,
        run: &mut Run<'_, P::Item, S>,
        portion: &mut Option<P>,
        span: Span,
        stolen: bool,
    ) {
        if const { P::HALVED }
            && stolen
            && let Some((plan, len)) = self.for_stolen_halvings(span)
        {
            return plan.begin(run, portion, Span { offset: 0, len }, stolen);
        }
        let pace = Pace::start(span.len, &self.policy, stolen);
        self.split(run, portion, span, &mut Hand { state: P::State::default(), pace });
    }

    fn split<P: Portion, S: Sink<P::Item>>(
        &self,
        run: &mut Run<'_, P::Item, S>,
        rest: &mut Option<P>,
        mut span: Span,
        hand: &mut Hand<P::State>,
    ) {
        while let Some(mut portion) = rest.take() {
            let (Span { offset, len }, mut at) = (span, self.position(span));
            if run.is_over(&at) {
                return;
            }
            let window =
                if const { S::WANTS.front_first && !P::HALVED } { self.window(span) } else { 0 };
            let cut = if window > 0 { window } else { hand.pace.cut(len, &self.policy) };
            if cut > 0 {
                (portion, *rest) = portion.divide(cut);
            }
            if rest.is_none() {
                if const { P::HALVED } && cut > 0 {
                    self.has_floor.store(true, Relaxed);
                }
                run.advance(&at, |sink, acc| portion.feed(&mut hand.state, sink, acc, &at));
                return hand.pace.record(len, &self.quickest);
            }
            let (mut left, front) = (Some(portion), Span { offset, len: cut });
            span = Span { offset: offset + cut, len: len - cut };
            if const { S::WANTS.front_first } && window > 0 {
                self.split(run, &mut left, front, hand);
                continue;
            }
            at = self.position(span);
            let steal = |run: &mut Run<'_, _, _>, rest: &mut _| self.begin(run, rest, span, true);
            run.fork(|run| self.split(run, &mut left, front, hand), rest, &at, steal);
            let must = self.policy.must_separate(len);
            if rest.is_some() && (must || hand.pace.balances(len, &self.policy)) {
                if must {
                    hand.state = P::State::default();
                }
                run.separately(&at, &mut |run| self.split(run, rest, span, hand));
            }
        }
    }

    /// How much of a search to finish before the rest is offered, or zero for all. Each window is
    /// as long as those before it together, so that no thread gets far ahead.
    fn window(&self, span: Span) -> usize {
        let first = || (64 * crate::current_num_threads()).saturating_mul(self.policy.min_len);
        let window = if span.len / 2 < span.offset { usize::MAX } else { span.offset.max(first()) };
        if self.policy.fixed || span.len / 2 < window { 0 } else { window }
    }

    /// Gives a short stolen span more units. Halves may be far from equal, so it may still hold most
    /// of the work. But an input that has never refused a halving may have no end of them.
    fn for_stolen_halvings(&self, span: Span) -> Option<(Plan<'_>, usize)> {
        let len = 2 * crate::current_num_threads().next_power_of_two();
        (span.len < len && !self.policy.fixed && self.has_floor.load(Relaxed))
            .then(|| (Plan::new(&self.position(span), self.policy, len, self.policy.runs), len))
    }
}
