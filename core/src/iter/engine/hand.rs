//! `Hand`: one thread's part of a loop. It asks its `Pace` where to cut each block.

use super::pace::Role;
use super::plan::{Plan, Span};
use super::{Pace, Portion, Position, Run, Sink, erased};
use crate::parcel::Parcel;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// What one thread keeps from block to block.
pub(super) struct Hand<'a, State> {
    plan: &'a Plan<'a>,
    /// The plan's. That lies beside its owner's hand, so a thief does not read it for each block.
    at: &'a Position<'a>,
    is_fixed: bool,
    state: State,
    pace: Pace,
}

impl<'a, State: Default> Hand<'a, State> {
    /// Starts a thread on `len` units: the whole loop, or a stolen part.
    #[inline(always)]
    pub(super) fn new(plan: &'a Plan<'a>, len: usize, role: Role) -> Self {
        let (state, pace) = (State::default(), Pace::start(len, &plan.policy, role));
        Self { plan, at: plan.at, is_fixed: plan.policy.fixed, state, pace }
    }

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
            let (part, hand) = ((span, self.pace.bequest), &mut *self);
            Theft::new(plan, run.sink, rest, part).offer(run, move |run| {
                match hand.pace.is_one_block(front.len) {
                    true => hand.block(run, left, front),
                    false => hand.split(run, left, front),
                }
            });
            if const { size_of::<(S::Acc, State)>() > 0 }
                && self.pace.separates(len)
                && rest.is_some()
            {
                return self.separately(run, rest, span, self.pace.exceeds_max_len(len));
            }
        }
    }

    #[inline]
    fn block<P: Portion<State = State>, S: Sink<P::Item>>(
        &mut self,
        run: &mut Run<'_, P::Item, S>,
        portion: &mut Option<P>,
        span: Span,
    ) {
        self.pace.before_block();
        feed(run, portion, &mut self.state, (self.at, self.is_fixed), &span);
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

/// Runs a loop, or what is left of it, on the thread that started it. `code` is as in [`Role::Owner`].
#[inline(never)]
pub(super) fn run_paced<P: Portion, S: Sink<P::Item>>(
    plan: &Plan<'_>,
    run: &mut Run<'_, P::Item, S>,
    portion: &mut Option<P>,
    span: Span,
    code: usize,
) {
    Hand::new(plan, span.len, Role::Owner { code }).split(run, portion, span);
}

/// The part of a loop that is on offer, and what a thief needs to run it.
pub(super) struct Theft<'a, P: Portion, S: Sink<P::Item>> {
    plan: &'a Plan<'a>,
    sink: &'a S,
    portion: &'a mut Option<P>,
    /// Where it lies, and the block to start with.
    part: (Span, usize),
    out: Option<Parcel<Option<S::Out>>>,
}

impl<'a, P: Portion, S: Sink<P::Item>> Theft<'a, P, S> {
    #[inline(always)]
    pub(super) fn new(
        plan: &'a Plan<'a>,
        sink: &'a S,
        portion: &'a mut Option<P>,
        part: (Span, usize),
    ) -> Self {
        Self { plan, sink, portion, part, out: None }
    }

    /// Runs `front` while this part is on offer. If a thief takes it, its result is appended.
    #[inline(always)]
    pub(super) fn offer(
        &mut self,
        run: &mut Run<'_, P::Item, S>,
        mut front: impl FnMut(&mut Run<'_, P::Item, S>),
    ) {
        let own = &mut *run;
        if const { S::WANTS.flushes } {
            // Only a hint, which spares the two runs' ends from coming one after the other.
            let (is_stolen, plan, span) = (&AtomicBool::new(false), self.plan, self.part.0);
            let first = &mut move |wanted: bool| {
                if wanted {
                    front(own)
                } else {
                    own.acc = None
                }
                if wanted && is_stolen.load(Relaxed) {
                    let at = &plan.position(span);
                    own.advance(at, |sink, acc| sink.flush(acc, at));
                }
            };
            erased::fork(first, &mut |wanted| {
                is_stolen.store(wanted, Relaxed);
                erased::Call::call(self, wanted);
            });
        } else {
            erased::fork(&mut move |wanted| if wanted { front(own) } else { own.acc = None }, self);
        }
        if self.out.is_some() {
            self.append_to(run);
        }
    }

    /// Gives the thief's result to the run on its left.
    #[inline(never)]
    fn append_to(&mut self, run: &mut Run<'_, P::Item, S>) {
        if let Some(out) = &mut self.out {
            run.append(out, &self.plan.position(self.part.0));
        }
    }
}

impl<P: Portion, S: Sink<P::Item>> erased::Call<bool> for Theft<'_, P, S> {
    fn call(&mut self, wanted: bool) {
        let (plan, sink, part @ (span, block)) = (self.plan, self.sink, self.part);
        if !wanted {
            self.out = None;
        } else if const { P::HALVED } {
            steal_halvings(plan, sink, self.portion, part, self.out.insert(Parcel::default()));
        } else {
            let mut hand = Hand::new(plan, span.len, Role::Thief { block });
            hand.apart(sink, self.portion, span, self.out.insert(Parcel::default()));
        }
        *self.portion = None;
    }
}

/// Runs a stolen part of an input that can only be halved, with more units if it is short.
/// Halves may be far from equal, so it may still hold most of the work. But an input that has
/// never refused a halving may have no end of them.
fn steal_halvings<P: Portion, S: Sink<P::Item>>(
    plan: &Plan<'_>,
    sink: &S,
    portion: &mut Option<P>,
    (span, block): (Span, usize),
    out: &mut Option<S::Out>,
) {
    let len = 2 * crate::current_num_threads().next_power_of_two();
    if span.len >= len || plan.policy.fixed || !plan.has_floor.load(Relaxed) {
        return Hand::new(plan, span.len, Role::Thief { block }).apart(sink, portion, span, out);
    }
    let at = plan.position(span);
    let mut plan = Plan::new(&at, plan.policy, plan.policy.runs);
    let mut hand = Hand::new(plan.fit(len), len, Role::Thief { block: 1 });
    hand.apart(sink, portion, Span { offset: 0, len }, out);
}

/// Feeds a portion whole. Only this frame holds copies of the accumulator.
#[inline(never)]
pub(super) fn feed<P: Portion, S: Sink<P::Item>>(
    run: &mut Run<'_, P::Item, S>,
    portion: &mut Option<P>,
    state: &mut P::State,
    (whole, is_fixed): (&Position<'_>, bool),
    span: &Span,
) {
    let guard = whole.signals.enter();
    let Some(portion) = portion.take() else { erased::gone() };
    let at = &whole.part(span.offset, span.len).fixed_if(is_fixed);
    run.acc = Some(portion.feed(state, run.sink, run.take(), at));
    guard.leave();
}

/// Takes the first `units` out of a slot. It is compiled once for all loops over one kind of input.
#[inline]
pub(super) fn divide<P: Portion>(rest: &mut Option<P>, units: usize) -> Option<P> {
    let (front, back) = rest.take()?.divide(units);
    *rest = back;
    Some(front)
}
