//! What consumes a loop's items.

use super::Position;

/// Shared by every thread of a loop.
///
/// A *run* is a stretch of adjacent blocks that one thread feeds, left to right, into one
/// accumulator. A new run starts only where work was stolen, so accumulators grow in number with
/// steals, not with splits.
pub trait Sink<T>: Sync {
    /// The state of a run. It stays on its thread.
    type Acc;
    /// What a finished run hands to the run on its left.
    type Out: Send;

    /// Whether the answer probably lies near the front, so that threads should stay there.
    const FRONT_FIRST: bool = false;

    /// Starts the run that covers `at`.
    fn start(&self, at: &Position<'_>) -> Self::Acc;

    /// Consumes the items of the block `at`. It may stop early once it is full.
    fn feed(&self, acc: Self::Acc, items: impl Iterator<Item = T>, at: &Position<'_>) -> Self::Acc;

    /// Ends the run that was started for `at`.
    fn finish(&self, acc: Self::Acc, at: &Position<'_>) -> Self::Out;

    /// Takes in the run that covered `at`, directly to the right. More blocks may follow it.
    fn append(&self, acc: Self::Acc, right: Self::Out, at: &Position<'_>) -> Self::Acc;

    /// Whether the items from `at` on are of no use to this run.
    #[inline]
    fn is_full(&self, _acc: &Self::Acc, _at: &Position<'_>) -> bool {
        false
    }
}
