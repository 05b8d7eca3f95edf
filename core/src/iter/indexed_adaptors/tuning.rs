//! Adaptors that change how a loop is split, and leave its items alone.

use crate::iter::engine::{Adapt, Piece, Policy, adapted};
use crate::iter::plumbing::{driven_as_piece, indexed_methods};
use crate::iter::{IndexedParallelIterator, ParallelIterator};

macro_rules! tuning {
    ($(#[$doc:meta])* $name:ident($($arg:ident: $type:ty),*) => $policy:expr, $affinity:literal) => {
        $(#[$doc])*
        #[must_use = "iterator adaptors are lazy and do nothing unless consumed"]
        #[derive(Clone, Debug)]
        pub struct $name<I> {
            base: I,
            policy: Policy,
        }

        impl<I> $name<I> {
            pub(crate) fn new(base: I $(, $arg: $type)*) -> Self {
                Self { base, policy: $policy }
            }
        }

        impl<I: IndexedParallelIterator> ParallelIterator for $name<I> {
            type Item = I::Item;

            driven_as_piece!();
        }

        impl<I: IndexedParallelIterator> IndexedParallelIterator for $name<I> {
            fn len(&self) -> usize {
                self.base.len()
            }

            indexed_methods!(|this, callback| adapted(this.base, this.policy, callback));

            const __AFFINITY: bool = I::__AFFINITY || $affinity;
            const __RUNS_CLOSURES: bool = I::__RUNS_CLOSURES;
        }
    };
}

tuning! {
    /// The iterator of [`with_min_len`](IndexedParallelIterator::with_min_len).
    MinLen(min: usize) => Policy { min_len: min.max(1), ..Policy::ADAPTIVE }, false
}

tuning! {
    /// The iterator of [`with_max_len`](IndexedParallelIterator::with_max_len).
    MaxLen(max: usize) => Policy { max_len: max.max(1), ..Policy::ADAPTIVE }, false
}

tuning! {
    /// The iterator of [`deterministic`](IndexedParallelIterator::deterministic).
    Deterministic() => Policy { fixed: true, ..Policy::ADAPTIVE }, false
}

tuning! {
    /// The iterator of [`with_affinity`](IndexedParallelIterator::with_affinity).
    WithAffinity() => Policy::ADAPTIVE, true
}

impl<T> Adapt<T> for Policy {
    type Item = T;

    #[inline]
    fn adapt(
        self,
        base: impl Piece<Item = T>,
        policy: Policy,
    ) -> (impl Piece<Item = Self::Item>, Policy) {
        (base, policy.and(self))
    }
}
