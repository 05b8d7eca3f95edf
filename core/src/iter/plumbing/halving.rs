//! Another crate's unindexed producer on the driver.
//!
//! It has no length, so it is given one: a number of units, of which each split leaves half on
//! either side. How many items a unit holds is unknown until a block has been timed.

use super::UnindexedProducer;
use super::sink_folder::SinkFolder;
use crate::iter::engine::{
    Pace, Policy, Portion, Portions, Position, Sink, Source, Units, is_over, new_run, then_drop,
};
use crate::scheduler::{self, Second, clock::Moment};
use std::cell::Cell;

/// The units for each thread. It bounds the splits of a producer that never refuses one.
const UNITS_PER_THREAD: usize = 1 << 12;

/// The first block of a loop that may be long.
const FIRST_BLOCK: usize = 1 << 4;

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
        // A measurement of work and span must split alike each time that it is repeated.
        let is_free = !at.is_fixed() && scheduler::trace::cores().is_none();
        let threads =
            if at.is_fixed() { 1 } else { crate::current_num_threads().next_power_of_two() };
        if is_free && Pace::is_in_cheap_items() {
            self.feed_untimed(2 * threads, sink, acc, at)
        } else {
            self.feed_timed(threads, is_free, sink, acc, at)
        }
    }
}

impl<P: UnindexedProducer> Unindexed<P> {
    /// Runs a loop that is probably too short to be worth timing, in equal blocks.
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
            (whole, None) => return at.guard(|| Self(whole).fold(sink, acc, at)),
        };
        let run = |half: Self, acc, side| match (blocks, &at.part(side, 1)) {
            (2, at) => at.guard(|| half.fold(sink, acc, at)),
            (_, at) => half.feed_untimed(blocks / 2, sink, acc, at),
        };
        let steal = |right: Self| {
            let at = &at.part(1, 1);
            new_run(sink, at, |acc| right.feed_to(sink, acc, at))
        };
        // The engine's own fork is quicker to compile, but here it would take most of the time.
        match scheduler::fork(right, steal, || run(left, acc, 0)) {
            (acc, Second::Untouched(right)) => run(right, acc, 1),
            (acc, Second::Stolen(out)) => at.guard(|| sink.append(acc, out, &at.part(1, 1))),
        }
    }

    #[inline(always)]
    fn fold<S: Sink<P::Item>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        self.0.fold_with(SinkFolder::<_, _, _, false>::new(sink, acc, at)).into_acc()
    }

    #[inline(never)]
    fn feed_timed<S: Sink<P::Item>>(
        self,
        threads: usize,
        may_remember: bool,
        sink: &S,
        acc: S::Acc,
        at: &Position<'_>,
    ) -> S::Acc {
        let name = std::any::type_name::<(P, S)>().as_ptr().addr();
        let was_short = SHORT_LOOPS.with(|loops| loops[name % loops.len()].get() == name);
        let first_block = if was_short && may_remember { usize::MAX } else { FIRST_BLOCK };
        let policy = Policy { units: Units::Halvings, first_block, ..Policy::ADAPTIVE };
        let (len, began) = (UNITS_PER_THREAD * threads, Moment::now());
        let acc = Portions { portion: self, len, policy }.feed_to(sink, acc, at);
        if was_short != (began.elapsed_nanos() < SHORT_NANOS) {
            SHORT_LOOPS
                .with(|loops| loops[name % loops.len()].set(if was_short { 0 } else { name }));
        }
        acc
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

    /// Not inlined, so that the producer's loop is optimised apart from the driver's recursion.
    #[inline(never)]
    fn feed<S: Sink<P::Item>>(
        self,
        (): &mut (),
        sink: &S,
        acc: S::Acc,
        at: &Position<'_>,
    ) -> S::Acc {
        self.fold(sink, acc, at)
    }
}
