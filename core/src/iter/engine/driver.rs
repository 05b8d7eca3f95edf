//! Splits a loop so that all but its running block can be stolen.
//!
//! This code is compiled again for every loop of a program, so it is kept short, and leaves what
//! needs no types to [`erased`].

use super::erased::{self, Arm};
use super::pace::{Pace, Policy};
use super::{Portion, Position, Sink};
use crate::iter::{IndexedParallelIterator, ParallelIterator};
use crate::scheduler::Site;
use std::mem::replace;

/// Runs a whole loop.
#[inline]
pub(crate) fn run<I: ParallelIterator, S: Sink<I::Item>>(iter: I, sink: &S) -> S::Out {
    let len = iter.opt_len();
    let mut call = Arm::Pending(iter);
    let mut whole = |at: &Position<'_>| {
        if let Arm::Pending(iter) = replace(&mut call, Arm::Gone) {
            call = Arm::Done(sink.finish(iter.drive(sink, sink.start(at), at), at));
        }
    };
    erased::enter(len, Site::of(&whole), &mut whole);
    let Arm::Done(out) = call else { erased::never_ran() };
    out
}

/// Feeds an indexed iterator to a sink.
#[inline]
pub fn drive_indexed<I: IndexedParallelIterator, S: Sink<I::Item>>(
    mut iter: I,
    sink: &S,
    acc: S::Acc,
    at: &Position<'_>,
) -> S::Acc {
    let (len, policy) = (iter.len(), iter.policy());
    // A constant, so that other loops are compiled without this branch.
    if I::AFFINITY {
        let whole = Span { portion: iter.piece(), offset: 0, len };
        Driver::new(sink, at, policy, len).scatter(whole, acc)
    } else {
        drive_portion(iter.piece(), len, policy, sink, acc, at)
    }
}

/// Feeds `len` units of input to a sink, continuing the run that `acc` belongs to.
#[inline]
pub fn drive_portion<P: Portion, S: Sink<P::Item>>(
    portion: P,
    len: usize,
    policy: Policy,
    sink: &S,
    acc: S::Acc,
    at: &Position<'_>,
) -> S::Acc {
    let driver = Driver::new(sink, at, policy, len);
    let mut pace = Pace::start(len, &driver.policy, !at.is_root());
    let whole = Span { portion, offset: 0, len };
    if S::FRONT_FIRST && !driver.policy.fixed {
        driver.sweep(whole, acc, &mut pace)
    } else {
        driver.split(whole, acc, &mut P::State::default(), &mut pace)
    }
}

/// A portion, and where it lies by the driver's own arithmetic.
pub(super) struct Span<P> {
    portion: P,
    offset: usize,
    pub(super) len: usize,
}

impl<P: Portion> Span<P> {
    #[inline]
    pub(super) fn divide(self, units: usize) -> (Self, Self) {
        let (left, right) = self.portion.divide(units);
        (
            Self { portion: left, offset: self.offset, len: units },
            Self { portion: right, offset: self.offset + units, len: self.len - units },
        )
    }
}

pub(super) struct Driver<'a, S> {
    pub(super) sink: &'a S,
    pub(super) at: Position<'a>,
    pub(super) policy: Policy,
}

impl<'a, S> Driver<'a, S> {
    #[inline]
    fn new(sink: &'a S, at: &Position<'a>, mut policy: Policy, len: usize) -> Self {
        let mut at = *at;
        at.fixed |= policy.fixed;
        policy.fixed = at.fixed;
        Self { sink, at, policy: policy.resolve(len, !at.is_root()) }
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
            if at.is_abandoned() || self.sink.is_full(&acc, &at) {
                return acc;
            }
            let separate = self.policy.must_separate(len);
            let Some(cut) = (if separate { Some(len / 2) } else { pace.cut(len) }) else {
                let guard = at.enter();
                // A constant, so that other loops are compiled without this branch.
                let acc = if P::SEAMS {
                    self.feed_between_seams(span, acc, state)
                } else {
                    self.sink.feed(acc, span.portion.into_block(state), &at)
                };
                guard.leave();
                pace.record(len);
                return acc;
            };
            let (left, right) = span.divide(cut);
            let right_at = self.at.part(right.offset, right.len);
            let (mut first, mut second) = (Arm::Pending((left, acc)), Arm::Pending(right));
            erased::fork(
                &mut |wanted| {
                    if let Arm::Pending((left, acc)) = replace(&mut first, Arm::Gone)
                        && wanted
                    {
                        first = Arm::Done(self.split(left, acc, state, pace));
                    }
                },
                &mut |wanted| {
                    if let Arm::Pending(right) = replace(&mut second, Arm::Gone)
                        && wanted
                    {
                        second = Arm::Done(self.new_run(right, None));
                    }
                },
            );
            let Arm::Done(left) = first else { erased::never_ran() };
            acc = left;
            let out = match second {
                Arm::Pending(right) if !separate => {
                    span = right;
                    continue;
                }
                Arm::Pending(right) => self.new_run(right, Some(pace)),
                Arm::Done(out) => out,
                Arm::Gone => erased::never_ran(),
            };
            let guard = at.enter();
            let acc = self.sink.append(acc, out, &right_at);
            guard.leave();
            return acc;
        }
    }

    /// Feeds a block in parts that end at its seams. Between those, a zip of arrays is one of slices.
    fn feed_between_seams<P: Portion>(
        &self,
        mut rest: Span<P>,
        mut acc: S::Acc,
        state: &mut P::State,
    ) -> S::Acc
    where
        S: Sink<P::Item>,
    {
        loop {
            // A sum is rounded where a part ends, which in a fixed loop only the length may decide.
            let seam = if self.policy.fixed { usize::MAX } else { rest.portion.units_to_seam() };
            let len = seam.min(rest.len);
            let front;
            (front, rest) = rest.divide(len);
            let at = self.at.part(front.offset, front.len);
            acc = self.sink.feed(acc, front.portion.into_block(state), &at);
            if rest.len == 0 || self.sink.is_full(&acc, &self.at.part(rest.offset, rest.len)) {
                return acc;
            }
        }
    }

    /// Runs a span with an accumulator of its own, at the given pace or a thief's.
    #[inline(never)]
    pub(super) fn new_run<P: Portion>(&self, span: Span<P>, pace: Option<&mut Pace>) -> S::Out
    where
        S: Sink<P::Item>,
    {
        let at = self.at.part(span.offset, span.len);
        let pace = match pace {
            Some(pace) => pace,
            None => &mut Pace::steal(span.len, &self.policy),
        };
        let guard = at.enter();
        let acc = self.split(span, self.sink.start(&at), &mut P::State::default(), pace);
        let out = self.sink.finish(acc, &at);
        guard.leave();
        out
    }

    /// Runs a span in windows, each as long as all before it, so that no thread gets far ahead.
    fn sweep<P: Portion>(&self, mut rest: Span<P>, mut acc: S::Acc, pace: &mut Pace) -> S::Acc
    where
        S: Sink<P::Item>,
    {
        let first_window = (64 * crate::current_num_threads()).saturating_mul(self.policy.min_len);
        let mut state = P::State::default();
        loop {
            let window = rest.offset.max(first_window);
            let at = self.at.part(rest.offset, rest.len);
            if rest.len / 2 < window || at.is_abandoned() || self.sink.is_full(&acc, &at) {
                pace.look_ahead(rest.len);
                return self.split(rest, acc, &mut state, pace);
            }
            let front;
            (front, rest) = rest.divide(window);
            pace.look_ahead(window);
            acc = self.split(front, acc, &mut state, pace);
        }
    }
}
