//! Splits a loop so that all but its running block can be stolen.
//!
//! This code is compiled again for every loop of a program, so it is kept short, and leaves what
//! needs no types to [`erased`](super::erased).

use super::{Pace, Piece, PieceCallback, Policy, Portion, Position, Sink, Source};
use super::{fork, is_over};
use crate::iter::IndexedParallelIterator;
use std::marker::PhantomData;
use std::sync::atomic::AtomicU64;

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
        // A constant, so that other loops are compiled without this branch.
        if const { I::__AFFINITY } {
            let driver = Driver { sink: self.sink, plan: Plan::new(self.at, policy, self.len) };
            driver.scatter(portion, self.len, self.acc)
        } else {
            drive(Span { portion, offset: 0, len: self.len }, policy, self.sink, self.acc, self.at)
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
        drive(Span { portion: self.portion, offset: 0, len: self.len }, self.policy, sink, acc, at)
    }
}

#[inline]
fn drive<P: Portion, S: Sink<P::Item>>(
    whole: Span<P>,
    policy: Policy,
    sink: &S,
    acc: S::Acc,
    at: &Position<'_>,
) -> S::Acc {
    let driver = Driver { sink, plan: Plan::new(at, policy, whole.len) };
    let pace = &mut Pace::start(whole.len, &driver.plan.policy, !at.is_root());
    if const { S::FRONT_FIRST && !P::HALVED } && !driver.plan.policy.fixed {
        driver.sweep(whole, acc, pace)
    } else {
        driver.split(whole, acc, &mut P::State::default(), pace)
    }
}

/// A portion, and where it lies by the driver's own arithmetic.
pub(super) struct Span<P> {
    pub(super) portion: P,
    pub(super) offset: usize,
    pub(super) len: usize,
}

impl<P: Portion> Span<P> {
    #[inline]
    fn divide(self, units: usize) -> (Self, Option<Self>) {
        let Self { portion, offset, len } = self;
        match portion.divide(units) {
            (left, Some(right)) => (
                Self { portion: left, offset, len: units },
                Some(Self { portion: right, offset: offset + units, len: len - units }),
            ),
            (portion, None) => (Self { portion, offset, len }, None),
        }
    }
}

/// What a driver knows that needs no types.
pub(super) struct Plan<'a> {
    pub(super) at: Position<'a>,
    pub(super) policy: Policy,
    /// See [`Pace::record`].
    quickest: AtomicU64,
}

impl<'a> Plan<'a> {
    fn new(at: &Position<'a>, mut policy: Policy, len: usize) -> Self {
        let at = at.fixed_if(policy.fixed);
        policy.fixed = at.is_fixed();
        Self { at, policy: policy.resolve(len, !at.is_root()), quickest: AtomicU64::new(u64::MAX) }
    }
}

pub(super) struct Driver<'a, S> {
    pub(super) sink: &'a S,
    pub(super) plan: Plan<'a>,
}

impl<S> Driver<'_, S> {
    fn split<P: Portion>(
        &self,
        mut span: Span<P>,
        mut acc: S::Acc,
        state: &mut P::State,
        pace: &mut Pace,
    ) -> S::Acc
    where
        S: Sink<P::Item>,
    {
        let Plan { at: whole, policy, quickest } = &self.plan;
        loop {
            let (len, at) = (span.len, whole.part(span.offset, span.len));
            if at.is_abandoned() || self.sink.is_full(Some(&acc), &at) {
                drop(span);
                return acc;
            }
            let (cut, mut right) = (pace.cut(len, policy), None);
            if cut > 0 {
                (span.portion, right) = span.portion.divide(cut);
            }
            if right.is_none() {
                let guard = at.enter();
                let acc = span.portion.feed(state, self.sink, acc, &at);
                guard.leave();
                pace.record(len, quickest);
                return acc;
            }
            let (offset, rest) = (span.offset + cut, len - cut);
            let right_at = whole.part(offset, rest);
            span.len = cut;
            let steal = |portion| self.steal(Span { portion, offset, len: rest });
            acc = fork(
                self.sink,
                || self.split(span, acc, state, pace),
                &mut right,
                &right_at,
                steal,
            );
            let Some(portion) = right else { return acc };
            span = Span { portion, offset, len: rest };
            if policy.must_separate(len) {
                let guard = at.enter();
                let acc = self.sink.append(acc, self.new_run(span, Some(pace)), &right_at);
                guard.leave();
                return acc;
            }
        }
    }

    /// Runs a span as a thief.
    #[inline(always)]
    pub(super) fn steal<P: Portion>(&self, span: Span<P>) -> S::Out
    where
        S: Sink<P::Item>,
    {
        if const { P::HALVED } { self.steal_halvings(span) } else { self.new_run(span, None) }
    }

    fn steal_halvings<P: Portion>(&self, span: Span<P>) -> S::Out
    where
        S: Sink<P::Item>,
    {
        let Plan { at, policy, quickest } = &self.plan;
        let (len, at) = (policy.units_for_thief(span.len), at.part(span.offset, span.len));
        if len == span.len {
            return self.new_run(span, None);
        }
        let driver = Driver { sink: self.sink, plan: Plan::new(&at, *policy, len) };
        driver
            .new_run(Span { offset: 0, len, ..span }, Some(&mut Pace::steal(len, policy, quickest)))
    }

    /// Runs a span with an accumulator of its own, at the given pace or a thief's.
    #[inline(never)]
    fn new_run<P: Portion>(&self, span: Span<P>, pace: Option<&mut Pace>) -> S::Out
    where
        S: Sink<P::Item>,
    {
        let at = self.plan.at.part(span.offset, span.len);
        let pace = match pace {
            Some(pace) => pace,
            None => &mut Pace::steal(span.len, &self.plan.policy, &self.plan.quickest),
        };
        let guard = at.enter();
        let acc = self.split(span, self.sink.start(&at), &mut P::State::default(), pace);
        let out = self.sink.finish(acc, &at);
        guard.leave();
        out
    }

    /// Runs a span in windows, each as long as all before it, so that no thread gets far ahead.
    fn sweep<P: Portion>(&self, whole: Span<P>, mut acc: S::Acc, pace: &mut Pace) -> S::Acc
    where
        S: Sink<P::Item>,
    {
        let first_window =
            (64 * crate::current_num_threads()).saturating_mul(self.plan.policy.min_len);
        let (mut state, mut next) = (P::State::default(), Some(whole));
        while let Some(rest) = next {
            let window = rest.offset.max(first_window);
            let at = self.plan.at.part(rest.offset, rest.len);
            let is_last = rest.len / 2 < window || is_over(self.sink, &acc, &at);
            let front;
            (front, next) = if is_last { (rest, None) } else { rest.divide(window) };
            pace.look_ahead(front.len);
            acc = self.split(front, acc, &mut state, pace);
        }
        acc
    }
}
