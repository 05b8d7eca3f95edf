//! The subviews along an axis, whose serial iterators ndarray can split.

use crate::iter::plumbing::{Consumer, ProducerCallback};
use ndarray::Dimension;
use ndarray::iter::{AxisChunksIter, AxisChunksIterMut, AxisIter, AxisIterMut};
use nearfork_core::__internal::{Piece, drive_piece, offer_piece};
use std::fmt;

pub(super) trait Divisible:
    DoubleEndedIterator<Item: Send> + ExactSizeIterator + Send + Sized
{
    fn divide(self, index: usize) -> (Self, Self);
}

macro_rules! divisible {
    ($($serial:ident: $bound:ident),*) => {$(
        impl<A: $bound, D: Dimension> Divisible for $serial<'_, A, D> {
            #[inline]
            fn divide(self, index: usize) -> (Self, Self) {
                self.split_at(index)
            }
        }
    )*};
}

divisible!(AxisIter: Sync, AxisIterMut: Send, AxisChunksIter: Sync, AxisChunksIterMut: Send);

#[derive(Clone)]
pub(super) struct Subviews<I>(pub(super) I);

impl<I> fmt::Debug for Subviews<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Subviews").finish_non_exhaustive()
    }
}

impl<I: Divisible> Subviews<I> {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub(super) fn drive<C: Consumer<I::Item>>(self, consumer: C) -> C::Result {
        let len = self.len();
        drive_piece(self, len, consumer)
    }

    #[inline]
    pub(super) fn with_producer<CB: ProducerCallback<I::Item>>(self, callback: CB) -> CB::Output {
        let len = self.len();
        offer_piece(self, len, callback)
    }
}

impl<I: Divisible> Piece for Subviews<I> {
    type Item = I::Item;
    type State = ();

    #[inline]
    fn split_at(self, index: usize) -> (Self, Self) {
        let (left, right) = self.0.divide(index);
        (Self(left), Self(right))
    }

    #[inline]
    fn items(self, _: &mut ()) -> impl DoubleEndedIterator<Item = I::Item> + ExactSizeIterator {
        self.0
    }
}
