//! Another crate's unindexed producer on the driver.
//!
//! It has no length, so the driver pretends that it has a fixed number of *units*, and that each
//! split halves them. Only timing a block shows how much work a unit is.

use super::UnindexedProducer;
use super::sink_folder::SinkFolder;
use crate::iter::engine::{
    Pace, Policy, Portion, Portions, Position, Sink, Source, is_over, then_drop,
};
use crate::scheduler::{self, Second};

/// A larger accumulator and result are left to the driver, which keeps them out of its frames.
const SMALL_RUN_BYTES: usize = 256;

pub(super) struct Unindexed<P>(pub(super) P);

impl<P: UnindexedProducer> Source<P::Item> for Unindexed<P> {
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
        let (policy, len) = Policy::halvings(false, at.is_fixed());
        Portions { portion: self, len, policy }.feed_to(sink, acc, at)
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
