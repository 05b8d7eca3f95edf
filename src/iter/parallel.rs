//! The methods of every parallel iterator.

use super::adaptors::*;
use super::engine::{self, Position, Sink};
use super::sinks::{Aggregate, FindFirst, Summing};
use super::{FromParallelIterator, IntoParallelIterator};
use std::cmp::Ordering;
use std::iter::Sum;

/// An iterator whose items are processed by many threads.
///
/// Closures run in no particular order, but results are combined in the order of the items:
/// `collect` keeps that order and `reduce` needs no commutativity. If a closure panics, no new
/// block of items starts, and the panic is resumed in the caller.
///
/// The trait cannot be implemented outside this crate.
pub trait ParallelIterator: Sized + Send {
    /// The type of the items.
    type Item: Send;

    /// Feeds every item to `sink`, continuing the run that `acc` belongs to.
    #[doc(hidden)]
    fn drive<S: Sink<Self::Item>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc;

    /// The number of items, if it is known without running the iterator.
    fn opt_len(&self) -> Option<usize> {
        None
    }

    /// Calls `op` on each item.
    fn for_each<OP>(self, op: OP)
    where
        OP: Fn(Self::Item) + Sync + Send,
    {
        engine::run(self, &Aggregate::new(|| (), |(), item| op(item), |(), ()| ()));
    }

    /// Replaces each item by `map_op`'s result.
    fn map<F, R>(self, map_op: F) -> Map<Self, F>
    where
        F: Fn(Self::Item) -> R + Sync + Send,
        R: Send,
    {
        Map::new(self, map_op)
    }

    /// Like [`map`](Self::map), with scratch state from `init`. A state is made at the start and
    /// each time that work is stolen, and never leaves its thread.
    fn map_init<F, INIT, T, R>(self, init: INIT, map_op: F) -> MapInit<Self, INIT, F>
    where
        F: Fn(&mut T, Self::Item) -> R + Sync + Send,
        INIT: Fn() -> T + Sync + Send,
        R: Send,
    {
        MapInit::new(self, init, map_op)
    }

    /// Keeps the items that `filter_op` accepts.
    fn filter<P>(self, filter_op: P) -> Filter<Self, P>
    where
        P: Fn(&Self::Item) -> bool + Sync + Send,
    {
        Filter::new(self, filter_op)
    }

    /// Replaces each item by the items of a parallel iterator, which can be shared out too.
    fn flat_map<F, PI>(self, map_op: F) -> FlatMap<Self, F>
    where
        F: Fn(Self::Item) -> PI + Sync + Send,
        PI: IntoParallelIterator,
    {
        FlatMap::new(self, map_op)
    }

    /// Folds stretches of adjacent items, and yields one value for each stretch.
    fn fold<T, ID, F>(self, identity: ID, fold_op: F) -> Fold<Self, ID, F>
    where
        F: Fn(T, Self::Item) -> T + Sync + Send,
        ID: Fn() -> T + Sync + Send,
        T: Send,
    {
        Fold::new(self, identity, fold_op)
    }

    /// Combines all items with an associative `op`, of which `identity()` is the neutral element.
    fn reduce<OP, ID>(self, identity: ID, op: OP) -> Self::Item
    where
        OP: Fn(Self::Item, Self::Item) -> Self::Item + Sync + Send,
        ID: Fn() -> Self::Item + Sync + Send,
    {
        engine::run(self, &Aggregate::new(identity, &op, &op))
    }

    /// Combines all items with an associative `op`. Returns `None` if there are none.
    fn reduce_with<OP>(self, op: OP) -> Option<Self::Item>
    where
        OP: Fn(Self::Item, Self::Item) -> Self::Item + Sync + Send,
    {
        engine::run(self, &super::sinks::Reducing(op))
    }

    /// Adds up the items. Floating-point sums depend on how the work was shared.
    fn sum<S>(self) -> S
    where
        S: Send + Sum<Self::Item> + Sum<S>,
    {
        engine::run(self, &Summing::new())
    }

    /// The least item, the first of equals.
    fn min(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.reduce_with(Ord::min)
    }

    /// The least item by `f`, the first of equals.
    fn min_by<F>(self, f: F) -> Option<Self::Item>
    where
        F: Sync + Send + Fn(&Self::Item, &Self::Item) -> Ordering,
    {
        self.reduce_with(|a, b| if f(&a, &b).is_gt() { b } else { a })
    }

    /// The greatest item, the last of equals.
    fn max(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.reduce_with(Ord::max)
    }

    /// The greatest item by `f`, the last of equals.
    fn max_by<F>(self, f: F) -> Option<Self::Item>
    where
        F: Sync + Send + Fn(&Self::Item, &Self::Item) -> Ordering,
    {
        self.reduce_with(|a, b| if f(&a, &b).is_gt() { a } else { b })
    }

    /// The number of items.
    fn count(self) -> usize {
        self.map(|_| 1usize).sum()
    }

    /// The first item that `predicate` accepts. Threads stay near the front, and stop once nothing
    /// before them is left to test.
    fn find_first<P>(self, predicate: P) -> Option<Self::Item>
    where
        P: Fn(&Self::Item) -> bool + Sync + Send,
    {
        engine::run(self, &FindFirst::new(predicate))
    }

    /// Gathers the items, in order, into a collection.
    fn collect<C>(self) -> C
    where
        C: FromParallelIterator<Self::Item>,
    {
        C::from_par_iter(self)
    }
}
