//! Splits a loop so that all but its running block can be stolen.
//!
//! This code is compiled again for every loop of a program, so it is kept short, and leaves what
//! needs no types to [`erased`](super::erased).

use super::{Pace, Piece, PieceCallback, Policy, Portion, Position, Sink, Source, Units};
use super::{fork, is_over, then_drop};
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
        let Self { len, sink, acc, at, .. } = self;
        // A constant, so that other loops are compiled without this branch.
        if I::__AFFINITY {
            Driver::new(sink, at, policy, len).scatter(portion, len, acc)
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
        let Self { portion, len, policy } = self;
        let driver = Driver::new(sink, at, policy, len);
        let mut pace = Pace::start(len, &driver.policy, !at.is_root());
        let whole = Span { portion, offset: 0, len };
        if S::FRONT_FIRST && !driver.policy.fixed && policy.units != Units::Halvings {
            driver.sweep(whole, acc, &mut pace)
        } else {
            driver.split(whole, acc, &mut P::State::default(), &mut pace)
        }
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

pub(super) struct Driver<'a, S> {
    pub(super) sink: &'a S,
    pub(super) at: Position<'a>,
    pub(super) policy: Policy,
    /// See [`Pace::compare_notes`].
    quickest: AtomicU64,
}

impl<'a, S> Driver<'a, S> {
    #[inline]
    fn new(sink: &'a S, at: &Position<'a>, mut policy: Policy, len: usize) -> Self {
        let at = at.fixed_if(policy.fixed);
        policy.fixed = at.is_fixed();
        let (policy, quickest) = (policy.resolve(len, !at.is_root()), AtomicU64::new(u64::MAX));
        Self { sink, at, policy, quickest }
    }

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
        loop {
            let (len, at) = (span.len, self.at.part(span.offset, span.len));
            if is_over(self.sink, &acc, &at) {
                return then_drop(acc, span);
            }
            let separate = self.policy.must_separate(len);
            let cut = if separate { Some(len / 2) } else { pace.cut(len) };
            let (left, mut right) = match cut {
                Some(cut) => span.divide(cut),
                None => (span, None),
            };
            let Some(Span { offset, len: right_len, .. }) = right else {
                pace.begin_block(len);
                let guard = at.enter();
                let acc = left.portion.feed(state, self.sink, acc, &at);
                guard.leave();
                pace.record(len);
                pace.compare_notes(&self.quickest);
                return acc;
            };
            let right_at = self.at.part(offset, right_len);
            let run_left = || self.split(left, acc, state, pace);
            acc = fork(self.sink, run_left, &mut right, &right_at, |it| self.steal(it));
            let Some(right) = right else { return acc };
            if separate {
                let out = self.new_run(right, pace);
                let guard = at.enter();
                let acc = self.sink.append(acc, out, &right_at);
                guard.leave();
                return acc;
            }
            span = right;
        }
    }

    /// Runs a span as a thief.
    #[inline(never)]
    pub(super) fn steal<P: Portion>(&self, span: Span<P>) -> S::Out
    where
        S: Sink<P::Item>,
    {
        let len = self.policy.units_for_thief(span.len);
        let mut pace = Pace::steal(len, &self.policy, &self.quickest);
        if len == span.len {
            return self.new_run(span, &mut pace);
        }
        let at = self.at.part(span.offset, span.len);
        Driver::new(self.sink, &at, self.policy, len)
            .new_run(Span { offset: 0, len, ..span }, &mut pace)
    }

    /// Runs a span with an accumulator of its own.
    #[inline(never)]
    fn new_run<P: Portion>(&self, span: Span<P>, pace: &mut Pace) -> S::Out
    where
        S: Sink<P::Item>,
    {
        let at = self.at.part(span.offset, span.len);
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
        let first_window = (64 * crate::current_num_threads()).saturating_mul(self.policy.min_len);
        let (mut state, mut next) = (P::State::default(), Some(whole));
        while let Some(rest) = next {
            let window = rest.offset.max(first_window);
            let at = self.at.part(rest.offset, rest.len);
            let is_last = rest.len / 2 < window || is_over(self.sink, &acc, &at);
            let front;
            (front, next) = if is_last { (rest, None) } else { rest.divide(window) };
            pace.look_ahead(front.len);
            acc = self.split(front, acc, &mut state, pace);
        }
        acc
    }
}
