//! Sinks that combine every item.

use crate::iter::engine::{Position, Sink, Wants, finished_as_it_is};
use std::iter::{self, Product, Sum};
use std::marker::PhantomData;

/// Folds each run from an identity, and merges adjacent runs.
pub(crate) struct Aggregate<ID, F, M> {
    identity: ID,
    fold: F,
    merge: M,
}

impl<ID, F, M> Aggregate<ID, F, M> {
    #[inline]
    pub(crate) fn new<T, A>(identity: ID, fold: F, merge: M) -> Self
    where
        ID: Fn() -> A,
        F: Fn(A, T) -> A,
        M: Fn(A, A) -> A,
    {
        Self { identity, fold, merge }
    }
}

impl<T, A: Send, ID, F, M> Sink<T> for Aggregate<ID, F, M>
where
    ID: Fn() -> A + Sync,
    F: Fn(A, T) -> A + Sync,
    M: Fn(A, A) -> A + Sync,
{
    finished_as_it_is!(A);

    const WANTS: Wants = Wants::reducing::<A>();

    fn start(&self, _: &Position<'_>) -> A {
        (self.identity)()
    }

    #[inline]
    fn feed(&self, acc: A, items: impl Iterator<Item = T>, _: &Position<'_>) -> A {
        items.fold(acc, &self.fold)
    }

    fn append(&self, acc: A, right: A, _: &Position<'_>) -> A {
        (self.merge)(acc, right)
    }
}

/// Reduces without an identity. The loop over a block never tests the `Option`.
pub(crate) struct Reducing<OP>(pub(crate) OP);

impl<T: Send, OP: Fn(T, T) -> T + Sync> Sink<T> for Reducing<OP> {
    finished_as_it_is!(Option<T>);

    const WANTS: Wants = Wants::reducing::<T>();

    fn start(&self, _: &Position<'_>) -> Option<T> {
        None
    }

    #[inline]
    fn feed(
        &self,
        acc: Option<T>,
        mut items: impl Iterator<Item = T>,
        _: &Position<'_>,
    ) -> Option<T> {
        let first = acc.or_else(|| items.next())?;
        Some(items.fold(first, &self.0))
    }

    fn append(&self, acc: Option<T>, right: Option<T>, at: &Position<'_>) -> Option<T> {
        self.feed(acc, right.into_iter(), at)
    }
}

/// Declares the sink that combines items by one of std's arithmetic traits.
macro_rules! arithmetic {
    ($name:ident, $trait:ident, $method:ident) => {
        pub(crate) struct $name<S>(pub(crate) PhantomData<fn() -> S>);

        impl<T, S: Send + $trait<T> + $trait<S>> Sink<T> for $name<S> {
            finished_as_it_is!(S);

            const WANTS: Wants = Wants::reducing::<S>();

            fn start(&self, _: &Position<'_>) -> S {
                iter::empty::<T>().$method()
            }

            #[inline]
            fn feed(&self, acc: S, items: impl Iterator<Item = T>, _: &Position<'_>) -> S {
                [acc, items.$method()].into_iter().$method()
            }

            fn append(&self, acc: S, right: S, _: &Position<'_>) -> S {
                [acc, right].into_iter().$method()
            }
        }
    };
}

arithmetic!(Summing, Sum, sum);
arithmetic!(Multiplying, Product, product);
