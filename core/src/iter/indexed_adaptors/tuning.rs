//! Adaptors that change how a loop is split, and leave its items alone.

use super::indexed;
use crate::iter::IndexedParallelIterator;
use crate::iter::engine::{Piece, Policy, adapt, adapted};
use crate::iter::plumbing::indexed_methods;

macro_rules! tuning {
    ($(#[$doc:meta])* $name:ident($($arg:ident)?) => $policy:expr, $affinity:literal) => {
        indexed! {
            $(#[$doc])*
            pub struct $name<I> { base: I $(, $arg: usize)? }
            impl[] Item = I::Item where [I: IndexedParallelIterator] {
                fn len(&self) -> usize {
                    self.base.len()
                }

                indexed_methods!(|this, callback| {
                    let Self { base $(, $arg)? } = this;
                    adapted(base, $policy, callback)
                });

                const __AFFINITY: bool = I::__AFFINITY || $affinity;
                const __RUNS_CLOSURES: bool = I::__RUNS_CLOSURES;
            }
        }
    };
}

tuning! {
    /// The iterator of [`with_min_len`](IndexedParallelIterator::with_min_len).
    MinLen(min) => Policy { min_len: min.max(1), ..Policy::ADAPTIVE }, false
}

tuning! {
    /// The iterator of [`with_max_len`](IndexedParallelIterator::with_max_len).
    MaxLen(max) => Policy { max_len: max.max(1), ..Policy::ADAPTIVE }, false
}

tuning! {
    /// The iterator of [`deterministic`](IndexedParallelIterator::deterministic).
    Deterministic() => Policy { fixed: true, ..Policy::ADAPTIVE }, false
}

tuning! {
    /// The iterator of [`with_affinity`](IndexedParallelIterator::with_affinity).
    WithAffinity() => Policy::ADAPTIVE, true
}

adapt!(impl[T] Policy, T => T: |this, base, policy| (base, policy.and(this)));
