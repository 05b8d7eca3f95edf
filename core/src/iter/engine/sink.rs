//! `Sink`: what consumes a loop's items. Unlike rayon's `Consumer`, it is shared by all threads and
//! never split.

use super::{Position, Runs};

/// Shared by every thread of a loop.
///
/// A *run* is a stretch of adjacent blocks that one thread feeds, left to right, into one
/// accumulator. A new run starts where work was stolen, or where the sink wants one, so accumulators
/// need not grow in number with splits.
pub trait Sink<T>: Sync {
    /// The state of a run. It stays on its thread.
    type Acc;
    /// What a finished run hands to the run on its left.
    type Out: Send;

    const WANTS: Wants = Wants::USUAL;

    /// Starts the run that covers `at`.
    fn start(&self, at: &Position<'_>) -> Self::Acc;

    /// Consumes the items of the block `at`. It may stop early once it is full.
    fn feed(&self, acc: Self::Acc, items: impl Iterator<Item = T>, at: &Position<'_>) -> Self::Acc;

    /// Ends the run that was started for `at`.
    fn finish(&self, acc: Self::Acc, at: &Position<'_>) -> Self::Out;

    /// Takes up a finished run again, so that others can be appended to it.
    fn reopen(&self, out: Self::Out) -> Self::Acc;

    /// Takes in the run that covered `at`, directly to the right. More blocks may follow it.
    fn append(&self, acc: Self::Acc, right: Self::Out, at: &Position<'_>) -> Self::Acc;

    /// Does now what appending the run at `at` would begin with, since that run may be long in coming.
    #[inline]
    fn flush(&self, acc: Self::Acc, _at: &Position<'_>) -> Self::Acc {
        acc
    }

    /// Whether the items from `at` on are of no use to this run, or with `None` to a new one.
    #[inline]
    fn is_full(&self, _acc: Option<&Self::Acc>, _at: &Position<'_>) -> bool {
        false
    }
}

/// What a sink asks of the source that feeds it.
#[derive(Clone, Copy, Debug)]
pub struct Wants {
    /// The answer probably lies near the front, so threads should stay there.
    pub(crate) front_first: bool,
    /// `is_full` can be true. Saying so is never wrong, only slow.
    pub(crate) may_fill: bool,
    /// `flush` may have work to do.
    pub(crate) flushes: bool,
    /// It reads the indices of positions.
    pub(crate) indices: bool,
    pub(crate) runs: Runs,
}

impl Wants {
    pub(crate) const USUAL: Self = Self {
        front_first: false,
        may_fill: true,
        flushes: false,
        indices: false,
        runs: Runs::Whole,
    };
    pub(crate) const INDICES: Self = Self { indices: true, ..Self::USUAL };

    /// What a sink wants that combines all its items into an `A`.
    pub(crate) const fn reducing<A>() -> Self {
        Self { may_fill: false, runs: Runs::reducing::<A>(), ..Self::USUAL }
    }
}

/// The part of a sink whose accumulator, of the given type, can leave its thread.
macro_rules! finished_as_it_is {
    ($acc:ty) => {
        type Acc = $acc;
        type Out = $acc;

        #[inline]
        fn finish(&self, acc: $acc, _: &Position<'_>) -> $acc {
            acc
        }

        fn reopen(&self, out: $acc) -> $acc {
            out
        }
    };
}
pub(crate) use finished_as_it_is;

/// Whether the items from `at` on can be left alone.
#[inline]
pub(crate) fn is_over<T, S: Sink<T>>(sink: &S, acc: &S::Acc, at: &Position<'_>) -> bool {
    at.is_abandoned() || sink.is_full(Some(acc), at)
}

/// Feeds one item that follows all that the range `at` has yielded.
pub(crate) fn yield_after<T, S: Sink<T>>(
    sink: &S,
    acc: S::Acc,
    item: T,
    at: &Position<'_>,
) -> S::Acc {
    if sink.is_full(Some(&acc), at) {
        return then_drop(acc, item);
    }
    sink.feed(acc, std::iter::once(item), &at.summary())
}

/// Returns `kept` after dropping `unused`. A value that is already being returned would leak if a
/// local's destructor panicked.
#[inline(always)]
pub(crate) fn then_drop<K, U>(kept: K, unused: U) -> K {
    drop(unused);
    kept
}
