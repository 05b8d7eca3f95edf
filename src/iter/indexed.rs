//! The methods of parallel iterators that know where each item is.

use super::engine::{Piece, Policy};
use super::indexed_adaptors::*;
use super::{IntoParallelIterator, ParallelIterator};

/// A parallel iterator with a known length, which can be split at any index.
#[allow(clippy::len_without_is_empty)]
pub trait IndexedParallelIterator: ParallelIterator {
    /// The number of items.
    fn len(&self) -> usize;

    /// All the items, as a piece that borrows the closures and buffers. Called once, after `len`.
    #[doc(hidden)]
    fn piece(&mut self) -> impl Piece<Item = Self::Item>;

    #[doc(hidden)]
    fn policy(&self) -> Policy {
        Policy::ADAPTIVE
    }

    /// Pairs each item with the one at the same index of `zip_op`, up to the shorter length.
    fn zip<Z>(self, zip_op: Z) -> Zip<Self, Z::Iter>
    where
        Z: IntoParallelIterator<Iter: IndexedParallelIterator>,
    {
        Zip::new(self, zip_op.into_par_iter())
    }

    /// Pairs each item with its index.
    fn enumerate(self) -> Enumerate<Self> {
        Enumerate::new(self)
    }

    /// Never splits the input into pieces shorter than `min`.
    fn with_min_len(self, min: usize) -> MinLen<Self> {
        MinLen::new(self, min)
    }

    /// Splits the input into pieces of at most `max` items, each with its own accumulator.
    ///
    /// Loops size their blocks by time, so this is needed only where a few very slow items lie side
    /// by side among a great many that are nearly free.
    fn with_max_len(self, max: usize) -> MaxLen<Self> {
        MaxLen::new(self, max)
    }
}
