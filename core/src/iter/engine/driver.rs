//! Starts a loop, and splits it so that all but its running block can be stolen.
//!
//! This code and [`Hand`] are compiled again for every loop of a program, so they are kept short, and
//! leave what needs no types to [`Plan`], [`Pace`](super::Pace) and [`erased`].

use super::hand::{Hand, Theft, divide, feed};
use super::pace::Role;
use super::plan::{Plan, Span};
use super::{Lap, Piece, PieceCallback, Policy, Portion, Position, Run, Sink, Source};
use super::{erased, history};
use crate::iter::IndexedParallelIterator;
use std::marker::PhantomData;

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

impl<P: Portion> Portions<P> {
    /// What the loop of `len` units into that sink is remembered by.
    #[inline]
    pub(crate) fn name<S: Sink<P::Item>>(len: usize) -> usize {
        history::name_of(code::<P, S>(), len)
    }
}

#[inline]
fn code<P: Portion, S: Sink<P::Item>>() -> usize {
    // A search's first windows are too short to share, and its length says little.
    if const { S::WANTS.front_first } { 0 } else { feed::<P, S> as *const () as usize }
}

impl<P: Portion> Source<P::Item> for Portions<P> {
    #[inline]
    fn feed_to<S: Sink<P::Item>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        let (mut portion, mut run) = (Some(self.portion), Run::new(sink, acc));
        let (len, mut plan) = (self.len, Plan::new(at, self.policy, S::WANTS.runs));
        let plan = plan.fit(len);
        let mut rest = Span { offset: 0, len };
        if const { !P::HALVED }
            && let Some(lap) = &mut plan.lap(len, code::<P, S>(), S::WANTS.front_first)
        {
            rest = peel(plan, &mut run, &mut portion, len, lap);
        }
        if portion.is_some() {
            own(plan, &mut run, &mut portion, rest);
        }
        run.take()
    }
}

/// Takes the largest blocks off the front of a loop, until it ends or is overdue. Returns where
/// the rest lies.
#[inline]
fn peel<P: Portion, S: Sink<P::Item>>(
    plan: &Plan<'_>,
    run: &mut Run<'_, P::Item, S>,
    rest: &mut Option<P>,
    len: usize,
    lap: &mut Lap,
) -> Span {
    let (state, mut span) = (&mut P::State::default(), Span { offset: 0, len });
    let (at, smallest) = (plan.at, plan.policy.min_len);
    let block = plan.policy.largest_block(len, 0);
    while rest.is_some() && !lap.is_overdue() {
        if at.is_abandoned() || const { S::WANTS.may_fill } && run.is_over(&plan.position(span)) {
            *rest = None;
        } else if span.len <= block || span.len / 2 < smallest {
            feed(run, rest, state, (at, false), &{ span });
        } else {
            let front;
            (front, span) = span.cut(block.min(span.len - smallest));
            let left = &mut divide(rest, front.len);
            let mut theft = Theft::new(plan, run.sink, rest, (span, 1));
            let (own, state) = (&mut *run, &mut *state);
            let first = &mut move |wanted: bool| match wanted {
                true => feed(own, left, state, (at, false), &front),
                false => own.acc = None,
            };
            erased::fork(first, &mut theft);
            lap.pass();
            if theft.has_happened() {
                theft.append_to(run);
            }
        }
    }
    span
}

/// Runs a loop, or what is left of it, on the thread that started it.
#[inline(never)]
fn own<P: Portion, S: Sink<P::Item>>(
    plan: &Plan<'_>,
    run: &mut Run<'_, P::Item, S>,
    portion: &mut Option<P>,
    span: Span,
) {
    let code = if span.offset == 0 { code::<P, S>() } else { 0 };
    Hand::new(plan, span.len, Role::Owner { code }).split(run, portion, span);
}
