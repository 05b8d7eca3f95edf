//! Another crate's unindexed producer on the driver.
//!
//! It has no length, so the driver pretends that it has a fixed number of *units*, and that each
//! split halves them. Only timing a block shows how much work a unit is.

use super::UnindexedProducer;
use super::sink_folder::SinkFolder;
use crate::iter::engine::{
    Pace, Policy, Portion, Portions, Position, Sink, Source, is_over, then_drop,
};
use crate::scheduler::{self, Second, clock::Moment};
use std::cell::Cell;

/// A larger accumulator and result are left to the driver, which keeps them out of its frames.
const SMALL_RUN_BYTES: usize = 256;

/// A loop this short would spend much of its time on its way down to that block.
const SHORT_NANOS: u64 = 16_000;

thread_local! {
    /// Some loops that were short when this thread last ran them. They start with the largest block.
    static SHORT_LOOPS: [Cell<usize>; 13] = const { [const { Cell::new(0) }; 13] };
}

pub(super) struct Unindexed<P>(pub(super) P);

impl<P: UnindexedProducer> Source<P::Item> for Unindexed<P> {
    fn known_len(&self) -> Option<usize> {
        None
    }

    #[inline]
    fn feed_to<S: Sink<P::Item>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        if const { size_of::<(S::Acc, S::Out)>() <= SMALL_RUN_BYTES }
            && Pace::is_in_cheap_items()
            && !at.is_fixed()
            && scheduler::trace::cores().is_none()
        {
            let blocks = 2 * crate::current_num_threads().next_power_of_two();
            return self.feed_untimed(blocks, sink, acc, at);
        }
        self.feed_paced(sink, acc, at)
    }
}

impl<P: UnindexedProducer> Unindexed<P> {
    /// Runs a loop that is probably tiny, in equal blocks. Such a producer is dear to move, and the
    /// driver's slots would take most of the time.
    fn feed_untimed<S: Sink<P::Item>>(
        self,
        blocks: usize,
        sink: &S,
        acc: S::Acc,
        at: &Position<'_>,
    ) -> S::Acc {
        if is_over(sink, &acc, at) {
            return then_drop(acc, self);
        }
        let (left, right) = match self.0.split() {
            (left, Some(right)) => (Self(left), Self(right)),
            (whole, None) => return at.guard(|| Self(whole).feed(&mut (), sink, acc, at)),
        };
        let run = |half: Self, acc, side| match (blocks, &at.part(side, 1)) {
            (2, at) => at.guard(|| half.feed(&mut (), sink, acc, at)),
            (_, at) => half.feed_untimed(blocks / 2, sink, acc, at),
        };
        let steal = |right: Self| {
            let at = &at.part(1, 1);
            at.guard(|| sink.finish(right.feed_paced(sink, sink.start(at), at), at))
        };
        match scheduler::fork(right, steal, || run(left, acc, 0)) {
            (acc, Second::Untouched(right)) => run(right, acc, 1),
            (acc, Second::Stolen(out)) => at.guard(|| sink.append(acc, out, &at.part(1, 1))),
        }
    }

    #[inline(never)]
    fn feed_paced<S: Sink<P::Item>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        let trial = Trial::start(std::any::type_name::<(P, S)>().as_ptr().addr());
        let (policy, len) = Policy::halvings(trial.is_none_or(|it| it.was_short), at.is_fixed());
        let acc = Portions { portion: self, len, policy }.feed_to(sink, acc, at);
        if let Some(trial) = trial {
            trial.end();
        }
        acc
    }
}

/// One run of a loop, timed to see whether it is short.
#[derive(Clone, Copy)]
struct Trial {
    name: usize,
    was_short: bool,
    began: Moment,
}

impl Trial {
    /// `None` inside cheap items, where a loop is too short to be worth timing.
    fn start(name: usize) -> Option<Self> {
        // A measurement of work and span must split alike each time that it is repeated.
        let may_remember = scheduler::trace::cores().is_none();
        (!Pace::is_in_cheap_items()).then(|| {
            let was_short = SHORT_LOOPS.with(|loops| loops[name % loops.len()].get() == name);
            Self { name, was_short: was_short && may_remember, began: Moment::now() }
        })
    }

    fn end(self) {
        let (name, is_short) = (self.name, self.began.elapsed_nanos() < SHORT_NANOS);
        if is_short != self.was_short {
            SHORT_LOOPS
                .with(|loops| loops[name % loops.len()].set(if is_short { name } else { 0 }));
        }
    }
}

impl<P: UnindexedProducer> Portion for Unindexed<P> {
    type Item = P::Item;
    type State = ();

    const HALVED: bool = true;

    #[inline]
    fn divide(self, _: usize) -> (Self, Option<Self>) {
        let (left, right) = self.0.split();
        (Self(left), right.map(Self))
    }

    #[inline(always)]
    fn feed<S: Sink<P::Item>>(
        self,
        (): &mut (),
        sink: &S,
        acc: S::Acc,
        at: &Position<'_>,
    ) -> S::Acc {
        self.0.fold_with(SinkFolder::<_, _, _, false>::new(sink, acc, at)).into_acc()
    }
}
