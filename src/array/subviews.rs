//! The subviews along an axis, whose serial iterators ndarray can split.

use crate::iter::{IndexedParallelIterator, ParallelIterator};
use ndarray::Dimension;
use ndarray::iter::{AxisChunksIter, AxisChunksIterMut, AxisIter, AxisIterMut};
use nearfork_core::__internal::{Piece, Position, Sink, drive_indexed};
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

/// Holds a serial iterator until the loop takes it.
#[derive(Clone)]
pub(super) struct Subviews<I>(pub(super) Option<I>);

impl<I> fmt::Debug for Subviews<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Subviews").finish_non_exhaustive()
    }
}

impl<I: Divisible> ParallelIterator for Subviews<I> {
    type Item = I::Item;

    fn drive<S: Sink<I::Item>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        drive_indexed(self, sink, acc, at)
    }

    fn opt_len(&self) -> Option<usize> {
        Some(self.len())
    }
}

impl<I: Divisible> IndexedParallelIterator for Subviews<I> {
    const RUNS_CLOSURES: bool = false;

    fn len(&self) -> usize {
        self.0.as_ref().map_or(0, I::len)
    }

    fn piece(&mut self) -> impl Piece<Item = I::Item> {
        Taken(self.0.take().expect("the items are taken once"))
    }
}

struct Taken<I>(I);

impl<I: Divisible> Piece for Taken<I> {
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
