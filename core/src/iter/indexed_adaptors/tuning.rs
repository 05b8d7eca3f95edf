//! Adaptors that change how a loop is split, and leave its items alone.

use crate::iter::engine::{Piece, Policy, driven_as_piece};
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

            fn piece(&mut self) -> impl Piece<Item = I::Item> {
                self.base.piece()
            }

            const AFFINITY: bool = I::AFFINITY || $affinity;
            const RUNS_CLOSURES: bool = I::RUNS_CLOSURES;

            fn policy(&self) -> Policy {
                self.base.policy().and(self.policy)
            }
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

impl Policy {
    /// The same limits, for an adaptor that makes one item of every `size`.
    pub(super) fn per_group(self, size: usize) -> Self {
        Self { min_len: self.min_len.div_ceil(size), max_len: (self.max_len / size).max(1), ..self }
    }
}
