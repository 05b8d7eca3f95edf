//! Runs a loop that is probably short in the largest blocks allowed, with no trial blocks. A thread
//! that steals a part times its blocks as usual.

use super::hand::{Theft, divide, feed, run_paced};
use super::plan::{Plan, Span};
use super::{Lap, Portion, Run, Sink};

/// What the thread that starts a short loop keeps from block to block.
pub(super) struct Sprint<'a, State> {
    plan: &'a Plan<'a>,
    lap: &'a mut Lap,
    state: State,
}

impl<'a, State: Default> Sprint<'a, State> {
    #[inline]
    pub(super) fn new(plan: &'a Plan<'a>, lap: &'a mut Lap) -> Self {
        Self { plan, lap, state: State::default() }
    }

    /// Runs a portion in the largest blocks, unless the loop turns out to be long.
    pub(super) fn split<P: Portion<State = State>, S: Sink<P::Item>>(
        &mut self,
        run: &mut Run<'_, P::Item, S>,
        rest: &mut Option<P>,
        mut span: Span,
    ) {
        let plan = self.plan;
        while rest.is_some() {
            let block = plan.policy.whole_block();
            if plan.at.is_abandoned()
                || const { S::WANTS.may_fill } && run.is_over(&plan.position(span))
            {
                return *rest = None;
            } else if self.lap.is_overdue() {
                // A state may hold a lock that the next one needs.
                self.state = State::default();
                return run_paced(plan, run, rest, span, 0);
            } else if span.len <= block || span.len / 2 < plan.policy.min_len {
                return feed(run, rest, &mut self.state, (plan.at, false), &{ span });
            }
            // A thief should get half, but the last few blocks are peeled off, which takes less stack.
            let blocks = if span.len / 4 <= block { 1 } else { span.len / block / 2 };
            let front;
            (front, span) = span.cut((blocks * block).min(span.len - plan.policy.min_len));
            let left = &mut divide(rest, front.len);
            let this = &mut *self;
            Theft::new(plan, run.sink, rest, (span, 1)).offer(run, move |run| {
                match front.len <= this.plan.policy.whole_block() {
                    true => feed(run, left, &mut this.state, (this.plan.at, false), &front),
                    false => this.split(run, left, front),
                }
            });
            self.lap.pass();
            if const { S::WANTS.runs.are_a_tree() } && self.lap.separates() && rest.is_some() {
                return self.separately(run, rest, span);
            }
        }
    }

    /// Runs a portion with an accumulator of its own.
    #[inline(never)]
    fn separately<P: Portion<State = State>, S: Sink<P::Item>>(
        &mut self,
        run: &mut Run<'_, P::Item, S>,
        portion: &mut Option<P>,
        span: Span,
    ) {
        // `Run::separately` makes an indirect call, which a tiny sum would notice.
        let (guard, at) = (self.plan.at.signals.enter(), &self.plan.position(span));
        let (mut part, mut out) = (Run::start(run.sink, at), None);
        self.split(&mut part, portion, span);
        part.finish(at, &mut out);
        guard.leave();
        run.append(&mut out, at);
    }
}
