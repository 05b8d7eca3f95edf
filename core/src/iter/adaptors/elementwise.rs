//! Adaptors that look at one item at a time.

use super::Template;
use crate::iter::ParallelIterator;
use crate::iter::engine::stage;

stage! {
    /// The iterator of [`map`](ParallelIterator::map).
    pub struct Map<I, F> { map_op: F }
    impl[R] Item = R
    where [F: Fn(I::Item) -> R + Sync + Send, R: Send]
    => each |item| map_op(item)
}

stage! {
    /// The iterator of [`map_init`](ParallelIterator::map_init).
    pub struct MapInit<I, INIT, F> { init: INIT, map_op: F }
    impl[T, R] Item = R
    where [INIT: Fn() -> T + Sync + Send, F: Fn(&mut T, I::Item) -> R + Sync + Send, R: Send]
    state scratch: T = init();
    => each |item| map_op(scratch, item)
}

stage! {
    /// The iterator of [`filter_map`](ParallelIterator::filter_map).
    pub struct FilterMap<I, P> { filter_op: P }
    impl[R] Item = R
    where [P: Fn(I::Item) -> Option<R> + Sync + Send, R: Send]
    => block |items| items.filter_map(filter_op)
}

stage! {
    /// The iterator of [`map_with`](ParallelIterator::map_with).
    pub struct MapWith<I, T, F> { init: Template<T>, map_op: F }
    impl[R] Item = R
    where [T: Send + Clone, F: Fn(&mut T, I::Item) -> R + Sync + Send, R: Send]
    state scratch: T = init.instance();
    => each |item| map_op(scratch, item)
}

stage! {
    /// The iterator of [`cloned`](ParallelIterator::cloned).
    pub struct Cloned<I> {}
    impl['a, T] Item = T
    where [I: ParallelIterator<Item = &'a T>, T: 'a + Clone + Send + Sync]
    => each |item| item.clone()
}

stage! {
    /// The iterator of [`copied`](ParallelIterator::copied).
    pub struct Copied<I> {}
    impl['a, T] Item = T
    where [I: ParallelIterator<Item = &'a T>, T: 'a + Copy + Send + Sync]
    => each |item| *item
}

stage! {
    /// The iterator of [`inspect`](ParallelIterator::inspect).
    pub struct Inspect<I, F> { inspect_op: F }
    impl[] Item = I::Item
    where [F: Fn(&I::Item) + Sync + Send]
    => each |item| {
        inspect_op(&item);
        item
    }
}

stage! {
    /// The iterator of [`update`](ParallelIterator::update).
    pub struct Update<I, F> { update_op: F }
    impl[] Item = I::Item
    where [F: Fn(&mut I::Item) + Sync + Send]
    => each |item| {
        let mut item = item;
        update_op(&mut item);
        item
    }
}
