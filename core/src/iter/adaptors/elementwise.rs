//! Adaptors that turn each item into exactly one item, such as `map` and `cloned`.

use super::{Template, stage};
use crate::iter::engine::{self, Mapping, Position, Sink};
use crate::iter::{IndexedParallelIterator, ParallelIterator};

/// The state of a stage that keeps none.
#[inline]
fn stateless() {}

stage! {
    /// The iterator of [`map`](ParallelIterator::map).
    pub struct Map<I, F> { map_op: F }
    impl[R] Item = R where [F: Fn(I::Item) -> R + Sync + Send, R: Send]
    => Mapping(stateless, move |_: &mut (), item| (*map_op)(item))
}

stage! {
    /// The iterator of [`map_init`](ParallelIterator::map_init).
    pub struct MapInit<I, INIT, F> { init: INIT, map_op: F }
    impl[T, R] Item = R
    where [INIT: Fn() -> T + Sync + Send, F: Fn(&mut T, I::Item) -> R + Sync + Send, R: Send]
    => Mapping(init, move |scratch: &mut T, item| (*map_op)(scratch, item))
}

stage! {
    /// The iterator of [`map_with`](ParallelIterator::map_with).
    pub struct MapWith<I, T, F> { init: Template<T>, map_op: F }
    impl[R] Item = R where [T: Send + Clone, F: Fn(&mut T, I::Item) -> R + Sync + Send, R: Send]
    => Mapping(move || init.instance(), move |scratch: &mut T, item| (*map_op)(scratch, item))
}

stage! {
    /// The iterator of [`cloned`](ParallelIterator::cloned).
    pub struct Cloned<I> {}
    impl['a, T] Item = T where [I: ParallelIterator<Item = &'a T>, T: 'a + Clone + Send + Sync]
    => Mapping(stateless, |_: &mut (), item: I::Item| item.clone())
}

stage! {
    /// The iterator of [`copied`](ParallelIterator::copied).
    pub struct Copied<I> {}
    impl['a, T] Item = T where [I: ParallelIterator<Item = &'a T>, T: 'a + Copy + Send + Sync]
    => Mapping(stateless, |_: &mut (), item: I::Item| *item)
}

stage! {
    /// The iterator of [`inspect`](ParallelIterator::inspect).
    pub struct Inspect<I, F> { inspect_op: F }
    impl[] Item = I::Item where [F: Fn(&I::Item) + Sync + Send]
    => Mapping(stateless, move |_: &mut (), item| {
        inspect_op(&item);
        item
    })
}

stage! {
    /// The iterator of [`update`](ParallelIterator::update).
    pub struct Update<I, F> { update_op: F }
    impl[] Item = I::Item where [F: Fn(&mut I::Item) + Sync + Send]
    => Mapping(stateless, move |_: &mut (), mut item| {
        update_op(&mut item);
        item
    })
}
