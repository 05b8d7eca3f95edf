//! Starts a loop, and splits it so that all but its running block can be stolen.
//!
//! This code, `hand.rs` and `sprint.rs` are compiled again for every loop of a program. So they are kept
//! short, and leave what needs no types to the plan, the pace and `erased.rs`.

use super::hand::{feed, run_paced};
use super::plan::{Plan, Span};
use super::{Piece, PieceCallback, Policy, Portion, Position, Run, Sink, Source};
use super::{history, sprint::Sprint};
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
        let (plan, whole) = (plan.fit(len), Span { offset: 0, len });
        if const { !P::HALVED }
            && let Some(lap) = &mut plan.lap(len, code::<P, S>(), S::WANTS.front_first)
        {
            Sprint::new(plan, lap).split(&mut run, &mut portion, whole);
        } else {
            let code = if plan.policy.is_part { 0 } else { code::<P, S>() };
            run_paced(plan, &mut run, &mut portion, whole, code);
        }
        run.take()
    }
}
