//! Adaptors that keep items by their index.

use super::chunks::{Gather, Grouped};
use super::indexed;
use crate::iter::IndexedParallelIterator;
use crate::iter::adaptors::splits_as;
use crate::iter::engine::{Adapt, Piece, Policy, Portions, adapted, run, then_drop};
use crate::iter::plumbing::indexed_methods;
use crate::iter::sinks::Aggregate;
use std::marker::PhantomData;

indexed! {
    /// The iterator of [`take`](IndexedParallelIterator::take).
    pub struct Take<I> { base: I, n: usize }
    impl[] Item = I::Item where [I: IndexedParallelIterator] {
        fn len(&self) -> usize {
            self.base.len().min(self.n)
        }

        indexed_methods!(|this, callback| { let len = this.len();
 adapted(this.base, Taking(len), callback) });

        splits_as!(I);
    }
}

struct Taking(usize);

impl<T> Adapt<T> for Taking {
    type Item = T;

    #[inline]
    fn adapt(
        self,
        base: impl Piece<Item = T>,
        policy: Policy,
    ) -> (impl Piece<Item = Self::Item>, Policy) {
        (front(base, self.0), policy)
    }
}

/// The first `len` items of a piece.
#[inline]
pub(super) fn front<P: Piece>(piece: P, len: usize) -> P {
    let (front, rest) = piece.split_at(len);
    then_drop(front, rest)
}

indexed! {
    /// The iterator of [`skip`](IndexedParallelIterator::skip).
    pub struct Skip<I> { base: I, n: usize }
    impl[] Item = I::Item where [I: IndexedParallelIterator] {
        fn len(&self) -> usize {
            self.base.len().saturating_sub(self.n)
        }

        indexed_methods!(|this, callback| {
            let len = this.base.len().min(this.n);
            adapted(this.base, Skipping::<I> { len, base: PhantomData }, callback)
        });

        splits_as!(I);
    }
}

/// Leaves out the first `len` items of an `I`.
struct Skipping<I> {
    len: usize,
    base: PhantomData<fn() -> I>,
}

impl<I: IndexedParallelIterator> Adapt<I::Item> for Skipping<I> {
    type Item = I::Item;

    #[inline]
    fn adapt(
        self,
        base: impl Piece<Item = I::Item>,
        policy: Policy,
    ) -> (impl Piece<Item = Self::Item>, Policy) {
        let (portion, rest) = base.split_at(self.len);
        if I::__RUNS_CLOSURES {
            let discard = Aggregate::new(|| (), |(), item| drop(item), |(), ()| ());
            run(Portions { portion, len: self.len, policy }, &discard);
        } else {
            drop(portion);
        }
        (rest, policy)
    }
}

indexed! {
    /// The iterator of [`step_by`](IndexedParallelIterator::step_by).
    pub struct StepBy<I> { base: I, step: usize }
    impl[] Item = I::Item where [I: IndexedParallelIterator] {
        fn len(&self) -> usize {
            self.base.len().div_ceil(self.step)
        }

        indexed_methods!(|this, callback| {
            let (len, size) = (this.base.len(), this.step);
            if const { I::__RUNS_CLOSURES } {
                adapted(this.base, Stepping { base: (), len, step: size }, callback)
            } else {
                adapted(this.base, Grouped { base: (), len, size, gather: First }, callback)
            }
        });

        splits_as!(I);
    }
}

/// Takes the first of a group. A long step over plain data costs no more than a short one.
#[derive(Clone)]
struct First;

impl<T> Gather<T> for First {
    type Out = T;

    #[inline]
    fn gather<P: Piece<Item = T>>(&self, group: P, state: &mut P::State) -> T {
        let mut items = group.items(state);
        then_drop(items.next().expect("no group is empty"), items)
    }
}

/// Steps through the `len` items of a piece, or of its iterator, and passes over each of the others.
struct Stepping<B> {
    base: B,
    len: usize,
    step: usize,
}

impl<T> Adapt<T> for Stepping<()> {
    type Item = T;

    fn adapt(self, base: impl Piece<Item = T>, policy: Policy) -> (impl Piece<Item = T>, Policy) {
        (Stepping { base, len: self.len, step: self.step }, policy.per_group(self.step))
    }
}

impl<P: Piece> Piece for Stepping<P> {
    type Item = P::Item;
    type State = P::State;

    #[inline]
    fn split_at(self, index: usize) -> (Self, Self) {
        let Self { base, len, step } = self;
        let cut = index.saturating_mul(step).min(len);
        let (left, right) = base.split_at(cut);
        (Self { base: left, len: cut, step }, Self { base: right, len: len - cut, step })
    }

    #[inline]
    fn items(
        self,
        state: &mut P::State,
    ) -> impl DoubleEndedIterator<Item = P::Item> + ExactSizeIterator {
        Stepping { base: self.base.items(state), len: self.len, step: self.step }
    }
}

impl<I: Iterator> Iterator for Stepping<I> {
    type Item = I::Item;

    #[inline]
    fn next(&mut self) -> Option<I::Item> {
        let (first, group) = (self.base.next()?, self.step.min(self.len));
        self.len -= group;
        if group > 1 {
            drop(self.base.nth(group - 2));
        }
        Some(first)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let groups = self.len.div_ceil(self.step);
        (groups, Some(groups))
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Stepping<I> {
    #[inline]
    fn next_back(&mut self) -> Option<I::Item> {
        let others = self.len.checked_sub(1)? % self.step;
        self.len -= others + 1;
        self.base.nth_back(others)
    }
}

impl<I: Iterator> ExactSizeIterator for Stepping<I> {}
