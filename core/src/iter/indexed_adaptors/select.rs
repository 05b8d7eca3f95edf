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
            let (len, size, gather) = (this.base.len(), this.step, First::<I>(PhantomData));
            adapted(this.base, Grouped { base: (), len, size, gather }, callback)
        });

        splits_as!(I);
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
        if I::__RUNS_CLOSURES {
            // Another crate's iterator may jump where ours must count.
            items.nth(items.len().saturating_sub(1));
        }
        then_drop(first, items)
    }
}
