//! Items from two iterators in turn.

use super::{Take, indexed};
use crate::iter::IndexedParallelIterator;
use crate::iter::adaptors::splits_as;
use crate::iter::engine::{Piece, adapt, combined, exact_iterator};
use crate::iter::plumbing::indexed_methods;
use std::ops::Range;

indexed! {
    /// The iterator of [`interleave`](IndexedParallelIterator::interleave).
    pub struct Interleave<I, J> { a: I, b: J }
    impl[] Item = I::Item
    where [I: IndexedParallelIterator, J: IndexedParallelIterator<Item = I::Item>] {
        fn len(&self) -> usize {
            let len = self.a.len().checked_add(self.b.len());
            len.expect("the interleaved iterators are longer than usize::MAX")
        }

        indexed_methods!(|this, callback| {
            let (turns, indices) = (Turns { a: this.a.len(), b: this.b.len() }, 0..this.len());
            combined(this.a, this.b, Alternating { a: (), b: (), turns, indices }, callback)
        });

        splits_as!(I, J);
    }
}

indexed! {
    /// The iterator of [`interleave_shortest`](IndexedParallelIterator::interleave_shortest).
    pub struct InterleaveShortest<I, J> { both: Interleave<Take<I>, Take<J>> }
    impl[] Item = I::Item
    where [I: IndexedParallelIterator, J: IndexedParallelIterator<Item = I::Item>] {
        fn len(&self) -> usize {
            self.both.len()
        }

        indexed_methods!(|this, callback| Interleave::__with_piece(this.both, callback));

        splits_as!(Interleave<Take<I>, Take<J>>);
    }
}

/// The whole lengths of the two sides, which decide whose turn each index is.
#[derive(Clone, Copy)]
struct Turns {
    a: usize,
    b: usize,
}

impl Turns {
    /// How many of the items before `index` come from `a`.
    #[inline]
    fn of_a_before(self, index: usize) -> usize {
        index.div_ceil(2).max(index.saturating_sub(self.b)).min(self.a)
    }

    #[inline]
    fn is_of_a(self, index: usize) -> bool {
        if index / 2 < self.a.min(self.b) { index.is_multiple_of(2) } else { self.a > self.b }
    }
}

/// A range of the interleaving, over two pieces or over their items.
struct Alternating<A, B> {
    a: A,
    b: B,
    turns: Turns,
    indices: Range<usize>,
}

adapt! {
    impl[T] Alternating<(), ()>, T, T => T:
    |this, a, b| Alternating { a, b, turns: this.turns, indices: this.indices }
}

impl<A: Piece, B: Piece<Item = A::Item>> Piece for Alternating<A, B> {
    type Item = A::Item;
    type State = (A::State, B::State);

    fn split_at(self, index: usize) -> (Self, Self) {
        let Self { a, b, turns, indices: Range { start, end } } = self;
        let cut = start + index;
        let of_a = turns.of_a_before(cut) - turns.of_a_before(start);
        let (a, b) = (a.split_at(of_a), b.split_at(index - of_a));
        (
            Self { a: a.0, b: b.0, turns, indices: start..cut },
            Self { a: a.1, b: b.1, turns, indices: cut..end },
        )
    }

    #[inline]
    fn items(
        self,
        state: &mut Self::State,
    ) -> impl DoubleEndedIterator<Item = A::Item> + ExactSizeIterator {
        let Self { a, b, turns, indices } = self;
        Alternating { a: a.items(&mut state.0), b: b.items(&mut state.1), turns, indices }
    }
}

exact_iterator! {
    impl[A: DoubleEndedIterator, B: DoubleEndedIterator<Item = A::Item>] Alternating<A, B>, Item = A::Item;
    |self| len self.indices.len();
    next if self.turns.is_of_a(self.indices.next()?) { self.a.next() } else { self.b.next() };
    next_back match self.turns.is_of_a(self.indices.next_back()?) {
        true => self.a.next_back(),
        false => self.b.next_back(),
    };
}
