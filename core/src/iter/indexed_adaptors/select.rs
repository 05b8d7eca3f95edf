//! `take`, `skip` and `step_by`, which keep items by their index.

use super::chunks::{Gather, Grouped};
use super::indexed;
use crate::iter::IndexedParallelIterator;
use crate::iter::adaptors::splits_as;
use crate::iter::engine::{Piece, Portions, adapt, adapted, run, then_drop};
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

        indexed_methods!(|this, callback| {
            let taking = Taking(this.len());
            adapted(this.base, taking, callback)
        });

        splits_as!(I);
    }
}

struct Taking(usize);

adapt!(impl[T] Taking, T => T: |this, base, policy| (front(base, this.0), policy));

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
            let skipping = Skipping::<I>(this.base.len().min(this.n), PhantomData);
            adapted(this.base, skipping, callback)
        });

        splits_as!(I);
    }
}

/// Leaves out that many items of an `I`.
struct Skipping<I>(usize, PhantomData<fn() -> I>);

adapt! {
    impl[I: IndexedParallelIterator] Skipping<I>, I::Item => I::Item:
    |this, base, policy| {
        let (portion, rest) = base.split_at(this.0);
        if const { I::__RUNS_CLOSURES } {
            let discard = Aggregate::new(|| (), |(), item| drop(item), |(), ()| ());
            run(Portions { portion, len: this.0, policy }, &discard);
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
            let groups = Grouped { base: (), len: this.base.len(), size: this.step, gather: First };
            if const { I::__RUNS_CLOSURES } {
                adapted(this.base, Stepping(groups), callback)
            } else {
                adapted(this.base, groups, callback)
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

/// `step_by` over a base that runs closures. It steps through one iterator for each block, so that
/// the closures can also run on the items that are left out.
struct Stepping<P>(Grouped<P, First>);

adapt! {
    impl[T] Stepping<()>, T => T:
    |this, base, policy| {
        let Grouped { len, size, gather, .. } = this.0;
        (Stepping(Grouped { base, len, size, gather }), policy.per_group(size))
    }
}

impl<P: Piece> Piece for Stepping<P> {
    type Item = P::Item;
    type State = P::State;

    #[inline]
    fn split_at(self, index: usize) -> (Self, Self) {
        let (left, right) = self.0.split_at(index);
        (Self(left), Self(right))
    }

    #[inline]
    fn items(
        self,
        state: &mut P::State,
    ) -> impl DoubleEndedIterator<Item = P::Item> + ExactSizeIterator {
        self.0.base.items(state).step_by(self.0.size)
    }
}
