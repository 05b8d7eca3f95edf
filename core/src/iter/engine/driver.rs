//! Splits a loop so that all but its running block can be stolen.
//!
//! This code is compiled again for every loop of a program, so it is kept short, and leaves what
//! needs no types to [`Plan`], [`Pace`] and [`erased`](super::erased).

use super::pace::Role;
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
            Plan::new(at, policy, S::WANTS.runs, len).scatter(portion, len, sink, acc)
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
    #[inline]
    fn feed_to<S: Sink<P::Item>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        let (mut portion, mut run) = (Some(self.portion), Run::new(sink, acc));
        // A search's first windows are too short to share, and its length says little.
        let code = if const { S::WANTS.front_first } {
            0
        } else {
            Hand::block::<P, S> as *const () as usize
        };
        let plan = Plan::new(at, self.policy, S::WANTS.runs, self.len);
        let mut hand = plan.hand(self.len, Role::Owner { code });
        hand.pace.recall();
        hand.split(&mut run, &mut portion, Span { offset: 0, len: self.len });
        // Its state's destructor may panic, which would leak a value that is being returned.
        drop(hand);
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
pub(super) struct Hand<'a, State> {
    plan: &'a Plan<'a>,
    /// The plan's. That lies beside its owner's hand, so a thief does not read it for each block.
    at: &'a Position<'a>,
    is_fixed: bool,
    state: State,
    pace: Pace,
}

impl<'a> Plan<'a> {
    #[inline]
    fn new(at: &'a Position<'a>, policy: Policy, runs: Runs, len: usize) -> Self {
        let mut policy = Policy { fixed: policy.fixed || at.is_fixed(), runs, ..policy };
        policy.resolve(len, !at.is_root());
        Self { at, policy, quickest: AtomicU64::new(u64::MAX), has_floor: AtomicBool::new(false) }
    }

    #[inline]
    pub(super) fn position(&self, span: Span) -> Position<'a> {
        self.at.part(span.offset, span.len).fixed_if(self.policy.fixed)
    }

    /// Starts a thread on `len` units: the whole loop, or a stolen part.
    #[inline(always)]
    pub(super) fn hand<State: Default>(&self, len: usize, role: Role) -> Hand<'_, State> {
        let (state, pace) = (State::default(), Pace::start(len, &self.policy, role));
        Hand { plan: self, at: self.at, is_fixed: self.policy.fixed, state, pace }
    }

    /// Runs a stolen part of an input that can only be halved, with more units if it is short.
    /// Halves may be far from equal, so it may still hold most of the work. But an input that has
    /// never refused a halving may have no end of them.
    fn steal_halvings<P: Portion, S: Sink<P::Item>>(
        &self,
        sink: &S,
        portion: &mut Option<P>,
        (span, block): (Span, usize),
        out: &mut Option<S::Out>,
    ) {
        let len = 2 * crate::current_num_threads().next_power_of_two();
        if span.len >= len || self.policy.fixed || !self.has_floor.load(Relaxed) {
            return self.hand(span.len, Role::Thief { block }).apart(sink, portion, span, out);
        }
        let at = self.position(span);
        let plan = Plan::new(&at, self.policy, self.policy.runs, len);
        plan.hand(len, Role::Thief { block: 1 }).apart(sink, portion, Span { offset: 0, len }, out);
    }

    /// How much of a search to finish before the rest is offered, or zero for all. Each window is
    /// as long as those before it together, so that no thread gets far ahead.
    fn window(&self, span: Span) -> usize {
        let first = || (64 * crate::current_num_threads()).saturating_mul(self.policy.min_len);
        let window = if span.len / 2 < span.offset { usize::MAX } else { span.offset.max(first()) };
        if self.policy.fixed || span.len / 2 < window { 0 } else { window }
    }
}

impl<'a, State: Default> Hand<'a, State> {
    #[inline]
    fn position(&self, span: Span) -> Position<'a> {
        self.at.part(span.offset, span.len).fixed_if(self.is_fixed)
    }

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
            if self.at.is_abandoned()
                || const { S::WANTS.may_fill } && run.is_over(&self.position(span))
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
                self.pace.give_up_dealing();
                return self.block(run, left, span);
            }
            let front;
            (front, span) = span.cut(cut);
            if const { S::WANTS.front_first } && window > 0 {
                self.split(run, left, front);
                continue;
            }
            let (sink, right, mut stolen) = (run.sink, (span, self.pace.bequest), None::<Box<_>>);
            let (hand, own, slot, theirs) = (&mut *self, &mut *run, &mut stolen, &mut *rest);
            // Only a hint, which spares the two runs' ends from coming one after the other.
            let is_stolen = &AtomicBool::new(false);
            erased::fork(
                &mut move |wanted: bool| {
                    match hand.pace.is_one_block(front.len) {
                        _ if !wanted => return own.acc = None,
                        true => hand.block(own, left, front),
                        false => hand.split(own, left, front),
                    }
                    if const { S::WANTS.flushes } && is_stolen.load(Relaxed) {
                        let at = &hand.position(span);
                        own.advance(at, |sink, acc| sink.flush(acc, at));
                    }
                },
                &mut move |wanted: bool| {
                    is_stolen.store(wanted, Relaxed);
                    let (span, block) = right;
                    if !wanted {
                        *slot = None;
                    } else if const { P::HALVED } {
                        plan.steal_halvings(sink, theirs, right, slot.insert(Box::default()));
                    } else {
                        let mut hand = plan.hand(span.len, Role::Thief { block });
                        hand.apart(sink, theirs, span, slot.insert(Box::default()));
                    }
                    *theirs = None;
                },
            );
            if let Some(out) = &mut stolen {
                return run.append(out, &self.position(span));
            }
            if const { size_of::<(S::Acc, State)>() > 0 }
                && self.pace.separates(len)
                && rest.is_some()
            {
                return self.separately(run, rest, span, self.pace.exceeds_max_len(len));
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
        let guard = self.at.signals.enter();
        let Some(portion) = portion.take() else { erased::gone() };
        let at = &self.position(span);
        run.acc = Some(portion.feed(&mut self.state, run.sink, run.take(), at));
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
        let mut out = None;
        self.apart(run.sink, portion, span, &mut out);
        run.append(&mut out, &self.position(span));
    }

    /// Makes a whole run of a portion, and leaves its result in `out`.
    #[inline(never)]
    pub(super) fn apart<P: Portion<State = State>, S: Sink<P::Item>>(
        &mut self,
        sink: &S,
        portion: &mut Option<P>,
        span: Span,
        out: &mut Option<S::Out>,
    ) {
        let (guard, at) = (self.at.signals.enter(), &self.position(span));
        let mut run = Run::start(sink, at);
        self.split(&mut run, portion, span);
        run.finish(at, out);
        guard.leave();
    }
}

/// Takes the first `units` out of a slot. It is compiled once for all loops over one kind of input.
#[inline]
fn divide<P: Portion>(rest: &mut Option<P>, units: usize) -> Option<P> {
    let (front, back) = rest.take()?.divide(units);
    *rest = back;
    Some(front)
}
