//! Runs another crate's unindexed producer on the engine's driver.
//!
//! The producer has no length, so the driver pretends that it has a fixed number of *units*, and
//! that each split halves them. Only timing a block shows how much work a unit is.

use super::UnindexedProducer;
use super::sink_folder::SinkFolder;
use crate::iter::engine::{
    Lap, Policy, Portion, Portions, Position, Sink, Source, is_over, then_drop,
};
use crate::scheduler::{self, Second};

/// A larger accumulator and result are left to the driver, which keeps them out of its frames.
const SMALL_RUN_BYTES: usize = 256;

pub(super) struct Unindexed<P>(pub(super) P);

/// The half that a fork leaves pending. Dropping the slot drops the half, so that after a panic the
/// fork drops it, and catches any second panic.
struct Slot<'a, P>(&'a mut Option<P>);

impl<P> Drop for Slot<'_, P> {
    fn drop(&mut self) {
        *self.0 = None;
    }
}

impl<P: UnindexedProducer> Source<P::Item> for Unindexed<P> {
    #[inline]
    fn feed_to<S: Sink<P::Item>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        if const { size_of::<(S::Acc, S::Out)>() <= SMALL_RUN_BYTES }
            && !at.is_fixed()
            && scheduler::trace::cores().is_none()
        {
            let blocks = 2 * crate::current_num_threads().next_power_of_two();
            let name = || Portions::<Self>::name::<S>(Policy::halvings(false, false).1);
            if let Some(lap) = &mut Lap::if_short(name, None, || blocks) {
                return Self::feed_short(&mut Some(self.0), blocks, lap, sink, acc, at);
            }
        }
        self.feed_paced(false, sink, acc, at)
    }
}

impl<P: UnindexedProducer> Unindexed<P> {
    /// Runs a loop that is probably tiny, in equal blocks. Such a producer is dear to move, so each
    /// half stays where `split` has put it.
    fn feed_short<S: Sink<P::Item>>(
        whole: &mut Option<P>,
        blocks: usize,
        lap: &mut Lap,
        sink: &S,
        acc: S::Acc,
        at: &Position<'_>,
    ) -> S::Acc {
        if is_over(sink, &acc, at) {
            return then_drop(acc, whole.take());
        }
        let Some(whole) = whole.take() else { return acc };
        if lap.is_overdue() {
            return Self(whole).feed_paced(true, sink, acc, at);
        }
        if blocks == 1 {
            let acc = at.guard(|| Self(whole).feed(&mut (), sink, acc, at));
            lap.pass();
            return acc;
        }
        let (left, mut right) = whole.split();
        let left = &mut Some(left);
        if right.is_none() {
            return Self::feed_short(left, 1, lap, sink, acc, at);
        }
        let steal = |right: Slot<'_, P>| {
            let (right, at) = (Self(right.0.take().expect("it is there")), &at.part(1, 1));
            at.guard(|| sink.finish(right.feed_paced(true, sink, sink.start(at), at), at))
        };
        let first = || Self::feed_short(left, blocks / 2, lap, sink, acc, &at.part(0, 1));
        match scheduler::fork(Slot(&mut right), steal, first) {
            (acc, Second::Untouched(right))
                if const { S::WANTS.runs.are_a_tree() } && lap.separates() =>
            {
                let at = &at.part(1, 1);
                at.guard(|| {
                    let part = Self::feed_short(right.0, blocks / 2, lap, sink, sink.start(at), at);
                    let out = sink.finish(part, at);
                    sink.append(acc, out, at)
                })
            }
            (acc, Second::Untouched(right)) => {
                Self::feed_short(right.0, blocks / 2, lap, sink, acc, &at.part(1, 1))
            }
            (acc, Second::Stolen(out)) => at.guard(|| sink.append(acc, out, &at.part(1, 1))),
        }
    }

    #[inline(never)]
    fn feed_paced<S: Sink<P::Item>>(
        self,
        is_part: bool,
        sink: &S,
        acc: S::Acc,
        at: &Position<'_>,
    ) -> S::Acc {
        let (policy, len) = Policy::halvings(false, at.is_fixed());
        Portions { portion: self, len, policy: Policy { is_part, ..policy } }.feed_to(sink, acc, at)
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
