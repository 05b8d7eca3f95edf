//! Items from last to first.

use super::indexed;
use crate::iter::IndexedParallelIterator;
use crate::iter::adaptors::splits_as;
use crate::iter::engine::{Piece, adapt, adapted};
use crate::iter::plumbing::indexed_methods;

indexed! {
    /// The iterator of [`rev`](IndexedParallelIterator::rev).
    pub struct Rev<I> { base: I }
    impl[] Item = I::Item where [I: IndexedParallelIterator] {
        fn len(&self) -> usize {
            self.base.len()
        }

        indexed_methods!(|this, callback| {
            let len = this.len();
            adapted(this.base, Reversed { base: (), len }, callback)
        });

        splits_as!(I);
    }
}

struct Reversed<P> {
    base: P,
    len: usize,
}

adapt! {
    impl[T] Reversed<()>, T => T:
    |this, base, policy| (Reversed { base, len: this.len }, policy)
}

impl<P: Piece> Piece for Reversed<P> {
    type Item = P::Item;
    type State = P::State;

    #[inline]
    fn split_at(self, index: usize) -> (Self, Self) {
        let rest = self.len - index;
        let (front, back) = self.base.split_at(rest);
        (Self { base: back, len: index }, Self { base: front, len: rest })
    }

    #[inline]
    fn items(
        self,
        state: &mut P::State,
    ) -> impl DoubleEndedIterator<Item = P::Item> + ExactSizeIterator {
        self.base.items(state).rev()
    }
}
