//! The two slices of a ring buffer as one sequence.

use crate::iter::engine::{Piece, driven_as_piece};
use crate::iter::sources::delimited::Sequence;
use crate::iter::{IndexedParallelIterator, ParallelIterator};
use std::iter::Chain;

#[derive(Clone, Debug, Default)]
pub(super) struct Ring<S> {
    front: S,
    back: S,
}

impl<S> Ring<S> {
    pub(super) fn new((front, back): (S, S)) -> Self {
        Self { front, back }
    }
}

/// A shared or mutable slice.
pub(super) trait Half:
    Sequence + IntoIterator<Item: Send, IntoIter: DoubleEndedIterator + ExactSizeIterator>
{
}
impl<T: Sync> Half for &[T] {}
impl<T: Send> Half for &mut [T] {}

impl<S: Half> ParallelIterator for Ring<S> {
    type Item = S::Item;

    driven_as_piece!();
}

impl<S: Half> IndexedParallelIterator for Ring<S> {
    const RUNS_CLOSURES: bool = false;

    fn len(&self) -> usize {
        self.front.units() + self.back.units()
    }

    fn piece(&mut self) -> impl Piece<Item = S::Item> {
        std::mem::take(self)
    }
}

impl<S: Half> Piece for Ring<S> {
    type Item = S::Item;
    type State = ();

    #[inline]
    fn split_at(self, index: usize) -> (Self, Self) {
        let in_front = index.min(self.front.units());
        let (front, back) = (self.front.cut(in_front), self.back.cut(index - in_front));
        (Self::new((front.0, back.0)), Self::new((front.1, back.1)))
    }

    #[inline]
    fn items(self, _: &mut ()) -> impl DoubleEndedIterator<Item = S::Item> + ExactSizeIterator {
        Items(self.front.into_iter().chain(self.back))
    }
}

/// A chain whose length is known to fit a `usize`.
struct Items<I>(Chain<I, I>);

impl<I: Iterator> Iterator for Items<I> {
    type Item = I::Item;

    #[inline]
    fn next(&mut self) -> Option<I::Item> {
        self.0.next()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }

    #[inline]
    fn fold<A, F: FnMut(A, I::Item) -> A>(self, init: A, f: F) -> A {
        self.0.fold(init, f)
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Items<I> {
    #[inline]
    fn next_back(&mut self) -> Option<I::Item> {
        self.0.next_back()
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Items<I> {}
