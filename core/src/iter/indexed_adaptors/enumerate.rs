//! Items with their indices.

use super::indexed;
use super::zip::Zipped;
use crate::iter::IndexedParallelIterator;
use crate::iter::adaptors::splits_as;
use crate::iter::engine::{Adapt, Piece, Policy, adapted};
use crate::iter::plumbing::indexed_methods;
use crate::iter::sources::steps::Counting;

indexed! {
    /// The iterator of [`enumerate`](IndexedParallelIterator::enumerate).
    pub struct Enumerate<I> { base: I }
    impl[] Item = (usize, I::Item) where [I: IndexedParallelIterator] {
        fn len(&self) -> usize {
            self.base.len()
        }

        indexed_methods!(|this, callback| { let indices = Counting { first: 0, len: this.len() };
 adapted(this.base, indices, callback) });

        splits_as!(I);
    }
}

impl<T> Adapt<T> for Counting<usize> {
    type Item = (usize, T);

    #[inline]
    fn adapt(
        self,
        base: impl Piece<Item = T>,
        policy: Policy,
    ) -> (impl Piece<Item = Self::Item>, Policy) {
        (Zipped(self, base), policy)
    }
}
