//! Adaptors that look at one item at a time.

use crate::iter::engine::stage;

stage! {
    /// The iterator of [`map`](crate::iter::ParallelIterator::map).
    pub struct Map<I, F> { map_op: F }
    impl[R] Item = R
    where [F: Fn(I::Item) -> R + Sync + Send, R: Send]
    => each |item| map_op(item)
}

stage! {
    /// The iterator of [`map_init`](crate::iter::ParallelIterator::map_init).
    pub struct MapInit<I, INIT, F> { init: INIT, map_op: F }
    impl[T, R] Item = R
    where [INIT: Fn() -> T + Sync + Send, F: Fn(&mut T, I::Item) -> R + Sync + Send, R: Send]
    state scratch: T = init();
    => each |item| map_op(scratch, item)
}

stage! {
    /// The iterator of [`filter`](crate::iter::ParallelIterator::filter).
    pub struct Filter<I, P> { filter_op: P }
    impl[] Item = I::Item
    where [P: Fn(&I::Item) -> bool + Sync + Send]
    => block |items| items.filter(filter_op)
}
