//! Items with their indices.

use super::indexed;
use super::zip::Zipped;
use crate::iter::IndexedParallelIterator;
use crate::iter::adaptors::splits_as;
use crate::iter::engine::{Piece, adapt, adapted};
use crate::iter::plumbing::indexed_methods;
use crate::iter::sources::steps::Counting;

indexed! {
    /// The iterator of [`enumerate`](IndexedParallelIterator::enumerate).
    pub struct Enumerate<I> { base: I }
    impl[] Item = (usize, I::Item) where [I: IndexedParallelIterator] {
        fn len(&self) -> usize {
            self.base.len()
        }

        indexed_methods!(|this, callback| {
            let indices = Counting { first: 0, len: this.len() };
            adapted(this.base, indices, callback)
        });

        splits_as!(I);
    }
}

adapt!(impl[T] Counting<usize>, T => (usize, T): |this, base, policy| (Zipped(this, base), policy));
