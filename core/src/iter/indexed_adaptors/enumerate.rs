//! Items with their indices.

use super::indexed;
use super::zip::Zipped;
use crate::iter::IndexedParallelIterator;
use crate::iter::adaptors::splits_as;
use crate::iter::engine::Piece;
use crate::iter::sources::steps::Counting;

indexed! {
    /// The iterator of [`enumerate`](IndexedParallelIterator::enumerate).
    pub struct Enumerate<I> { base: I }
    impl[] Item = (usize, I::Item) where [I: IndexedParallelIterator] {
        fn len(&self) -> usize {
            self.base.len()
        }

        fn piece(&mut self) -> impl Piece<Item = Self::Item> {
            Zipped(Counting { first: 0usize, len: self.len() }, self.base.piece())
        }

        splits_as!(base: I);
    }
}
