//! Adaptors that keep items by their index.

use super::chunks::{Gather, Grouped};
use super::indexed;
use crate::iter::adaptors::splits_as;
use crate::iter::engine::{Piece, Policy, Position, Sink, drive_portion};
use crate::iter::{IndexedParallelIterator, ParallelIterator};
use std::marker::PhantomData;

indexed! {
    /// The iterator of [`take`](IndexedParallelIterator::take).
    pub struct Take<I> { base: I, n: usize }
    impl[] Item = I::Item where [I: IndexedParallelIterator] {
        fn len(&self) -> usize {
            self.base.len().min(self.n)
        }

        fn piece(&mut self) -> impl Piece<Item = I::Item> {
            let len = self.len();
            self.base.piece().split_at(len).0
        }

        splits_as!(base: I);
    }
}

indexed! {
    /// The iterator of [`skip`](IndexedParallelIterator::skip).
    pub struct Skip<I> { base: I, n: usize }
    impl[] Item = I::Item where [I: IndexedParallelIterator] {
        fn len(&self) -> usize {
            self.base.len().saturating_sub(self.n)
        }

        fn piece(&mut self) -> impl Piece<Item = I::Item> {
            let (len, policy) = (self.base.len().min(self.n), self.policy());
            let (piece, rest) = self.base.piece().split_at(len);
            if I::RUNS_CLOSURES {
                Skipped { piece, len, policy }.for_each(drop);
            }
            rest
        }

        splits_as!(base: I);
    }
}

/// The items that `skip` leaves out, as a loop of their own.
struct Skipped<P> {
    piece: P,
    len: usize,
    policy: Policy,
}

impl<P: Piece<Item: Send>> ParallelIterator for Skipped<P> {
    type Item = P::Item;

    fn drive<S: Sink<P::Item>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        drive_portion(self.piece, self.len, self.policy, sink, acc, at)
    }

    fn opt_len(&self) -> Option<usize> {
        Some(self.len)
    }
}

indexed! {
    /// The iterator of [`step_by`](IndexedParallelIterator::step_by).
    pub struct StepBy<I> { base: I, step: usize }
    impl[] Item = I::Item where [I: IndexedParallelIterator] {
        fn len(&self) -> usize {
            self.base.len().div_ceil(self.step)
        }

        fn piece(&mut self) -> impl Piece<Item = I::Item> {
            let (len, size) = (self.base.len(), self.step);
            Grouped { len, base: self.base.piece(), size, gather: First::<I>(PhantomData) }
        }

        const AFFINITY: bool = I::AFFINITY;
        const RUNS_CLOSURES: bool = I::RUNS_CLOSURES;

        fn policy(&self) -> Policy {
            self.base.policy().per_group(self.step)
        }
    }
}

/// Takes the first of a group of `I`'s items. A long step over plain data costs no more than a
/// short one.
struct First<I>(PhantomData<fn() -> I>);

impl<I> Clone for First<I> {
    fn clone(&self) -> Self {
        Self(PhantomData)
    }
}

impl<I: IndexedParallelIterator> Gather<I::Item> for First<I> {
    type Out = I::Item;

    #[inline]
    fn gather<P: Piece<Item = I::Item>>(&self, group: P, state: &mut P::State) -> I::Item {
        let mut items = group.items(state);
        let first = items.next().expect("no group is empty");
        if I::RUNS_CLOSURES {
            items.for_each(drop);
        }
        first
    }
}
