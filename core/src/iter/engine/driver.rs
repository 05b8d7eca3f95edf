//! Splits a loop so that all but its running block can be stolen.
//!
//! This code is compiled again for every loop of a program, so it is kept short, and leaves what
//! needs no types to [`Plan`], [`Pace`] and [`erased`](super::erased).

use super::pace::Role;
use super::position::Signals;
use super::{
    Pace, Piece, PieceCallback, Policy, Portion, Position, Run, Runs, Sink, Source, erased,
};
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
            Plan::new(at, policy, S::WANTS.runs).fit(len).scatter(portion, len, sink, acc)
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
        let role = Role::Owner { code: Hand::block::<P, S> as *const () as usize };
        let mut plan = Plan::new(at, self.policy, S::WANTS.runs);
        plan.fit(self.len).begin(&mut run, &mut portion, Span { offset: 0, len: self.len }, role);
        run.take()
    }
}

/// Where a portion lies, by the driver's own arithmetic.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) offset: usize,
    pub(super) len: usize,
}

impl Span {
    #[inline]
    fn cut(self, len: usize) -> (Self, Self) {
        (Self { len, ..self }, Self { offset: self.offset + len, len: self.len - len })
    }
}

/// What the threads of a loop share.
pub(super) struct Plan<'a> {
    at: &'a Position<'a>,
    pub(super) policy: Policy,
    /// See [`Pace::record`].
    quickest: AtomicU64,
    /// Whether a portion has refused to be divided. It is only a hint.
    has_floor: AtomicBool,
}

/// What one thread keeps from block to block.
struct Hand<'a, State> {
    plan: &'a Plan<'a>,
    signals: Signals<'a>,
    state: State,
    pace: Pace,
}

impl<'a> Plan<'a> {
    #[inline]
    fn new(at: &'a Position<'a>, policy: Policy, runs: Runs) -> Self {
        let policy = Policy { fixed: policy.fixed || at.is_fixed(), runs, ..policy };
        Self { at, policy, quickest: AtomicU64::new(u64::MAX), has_floor: AtomicBool::new(false) }
    }

    #[inline]
    fn fit(&mut self, len: usize) -> &Self {
        self.policy.resolve(len, !self.at.is_root());
        self
    }

    #[inline]
    pub(super) fn position(&self, span: Span) -> Position<'a> {
        self.at.part(span.offset, span.len).fixed_if(self.policy.fixed)
    }

    /// Runs the whole loop, or a stolen part.
    #[inline]
    pub(super) fn begin<P: Portion, S: Sink<P::Item>>(
        &self,
        run: &mut Run<'_, P::Item, S>,
        portion: &mut Option<P>,
        span: Span,
        role: Role,
    ) {
        if const { P::HALVED }
            && let Role::Thief { .. } = role
            && let Some(len) = self.stolen_halvings(span)
        {
            let (at, role) = (self.position(span), Role::Thief { block: 1 });
            let mut plan = Plan::new(&at, self.policy, self.policy.runs);
            return plan.fit(len).begin(run, portion, Span { offset: 0, len }, role);
        }
        let pace = Pace::start(span.len, &self.policy, role);
        let mut hand =
            Hand { plan: self, signals: self.at.signals, state: P::State::default(), pace };
        // A search's first windows are too short to share.
        if const { !S::WANTS.front_first } {
            hand.pace.recall();
        }
        hand.split(run, portion, span);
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
    fn stolen_halvings(&self, span: Span) -> Option<usize> {
        let len = 2 * crate::current_num_threads().next_power_of_two();
        (span.len < len && !self.policy.fixed && self.has_floor.load(Relaxed)).then_some(len)
    }
}

impl<State: Default> Hand<'_, State> {
    /// Runs a portion, block by block. A nested loop pays for this frame at every level, so it holds
    /// neither a position nor an accumulator.
    fn split<P: Portion<State = State>, S: Sink<P::Item>>(
        &mut self,
        run: &mut Run<'_, P::Item, S>,
        rest: &mut Option<P>,
        mut span: Span,
    ) {
        let plan = self.plan;
        while rest.is_some() {
            if self.signals.is_abandoned()
                || const { S::WANTS.may_fill } && run.is_over(&plan.position(span))
            {
                return *rest = None;
            }
            let window =
                if const { S::WANTS.front_first && !P::HALVED } { plan.window(span) } else { 0 };
            let (len, cut) = (span.len, if window > 0 { window } else { self.pace.cut(span.len) });
            if cut == 0 {
                return self.block(run, rest, span);
            }
            let left = &mut divide(rest, cut);
            if const { P::HALVED } && rest.is_none() {
                plan.has_floor.store(true, Relaxed);
                return self.block(run, left, span);
            }
            let front;
            (front, span) = span.cut(cut);
            if const { S::WANTS.front_first } && window > 0 {
                self.split(run, left, front);
                continue;
            }
            let (right, hand) = (&(plan, span, self.pace.bequest()), &mut *self);
            let first = move |run: &mut Run<'_, _, _>| match hand.pace.is_one_block(front.len) {
                true => hand.block(run, left, front),
                false => hand.split(run, left, front),
            };
            let steal = move |run: &mut Run<'_, _, _>, rest: &mut _| {
                let &(plan, span, block) = right;
                plan.begin(run, rest, span, Role::Thief { block });
            };
            run.fork(first, rest, move || right.0.position(right.1), steal);
            if const { size_of::<(S::Acc, State)>() > 0 }
                && self.pace.separates(len)
                && rest.is_some()
            {
                return self.separately(run, rest, span, len > plan.policy.max_len);
            }
        }
    }

    /// Feeds a portion whole. Only this frame holds copies of the accumulator.
    #[inline(never)]
    fn block<P: Portion<State = State>, S: Sink<P::Item>>(
        &mut self,
        run: &mut Run<'_, P::Item, S>,
        portion: &mut Option<P>,
        span: Span,
    ) {
        self.pace.before_block();
        let guard = self.signals.enter();
        let Some(portion) = portion.take() else { erased::gone() };
        run.acc =
            Some(portion.feed(&mut self.state, run.sink, run.take(), &self.plan.position(span)));
        guard.leave();
        self.pace.record(span.len, &self.plan.quickest);
    }

    /// Runs a portion with an accumulator of its own and, if it is to be `fresh`, a state too.
    #[inline(never)]
    fn separately<P: Portion<State = State>, S: Sink<P::Item>>(
        &mut self,
        run: &mut Run<'_, P::Item, S>,
        portion: &mut Option<P>,
        span: Span,
        fresh: bool,
    ) {
        if fresh {
            self.state = State::default();
        }
        run.separately(&self.plan.position(span), &mut |run| self.split(run, portion, span));
    }
}

/// Takes the first `units` out of a slot. It is compiled once for all loops over one kind of input.
#[inline]
fn divide<P: Portion>(rest: &mut Option<P>, units: usize) -> Option<P> {
    let (front, back) = rest.take()?.divide(units);
    *rest = back;
    Some(front)
}
