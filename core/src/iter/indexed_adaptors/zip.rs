//! Two iterators in step.

use super::indexed;
use super::select::front;
use crate::iter::IndexedParallelIterator;
use crate::iter::adaptors::splits_as;
use crate::iter::engine::{Piece, adapt, combined};
use crate::iter::plumbing::indexed_methods;

indexed! {
    /// The iterator of [`zip`](IndexedParallelIterator::zip).
    pub struct Zip<A, B> { a: A, b: B }
    impl[] Item = (A::Item, B::Item)
    where [A: IndexedParallelIterator, B: IndexedParallelIterator] {
        fn len(&self) -> usize {
            self.a.len().min(self.b.len())
        }

        indexed_methods!(|this, callback| {
            let lens = Zipping(this.a.len(), this.b.len());
            combined(this.a, this.b, lens, callback)
        });

        splits_as!(A, B);
    }
}

indexed! {
    /// The iterator of [`zip_eq`](IndexedParallelIterator::zip_eq).
    pub struct ZipEq<A, B> { zip: Zip<A, B> }
    impl[] Item = (A::Item, B::Item)
    where [A: IndexedParallelIterator, B: IndexedParallelIterator] {
        fn len(&self) -> usize {
            self.zip.len()
        }

        indexed_methods!(|this, callback| Zip::__with_piece(this.zip, callback));

        splits_as!(Zip<A, B>);
    }
}

/// Two pieces of the same length.
pub(crate) struct Zipped<A, B>(pub(crate) A, pub(crate) B);

/// Zips pieces of these lengths.
struct Zipping(usize, usize);

adapt! {
    impl[A, B] Zipping, A, B => (A, B):
    |this, a, b| {
        // Some producers cannot be split at their very end.
        let a = if this.0 > this.1 { front(a, this.1) } else { a };
        let b = if this.1 > this.0 { front(b, this.0) } else { b };
        Zipped(a, b)
    }
}

impl<A: Piece, B: Piece> Piece for Zipped<A, B> {
    type Item = (A::Item, B::Item);
    type State = (A::State, B::State);

    const HAS_SEAMS: bool = A::HAS_SEAMS || B::HAS_SEAMS;

    #[inline]
    fn seam(&self) -> Option<usize> {
        Some(self.0.seam()?.min(self.1.seam()?))
    }

    #[inline]
    fn seamless(self, (a, b): &mut Self::State) -> impl Iterator<Item = Self::Item> {
        self.0.seamless(a).zip(self.1.seamless(b))
    }

    #[inline]
    fn split_at(self, index: usize) -> (Self, Self) {
        let (a, b) = (self.0.split_at(index), self.1.split_at(index));
        (Self(a.0, b.0), Self(a.1, b.1))
    }

    #[inline]
    fn items(
        self,
        (a, b): &mut Self::State,
    ) -> impl DoubleEndedIterator<Item = Self::Item> + ExactSizeIterator {
        self.0.items(a).zip(self.1.items(b))
    }
}
