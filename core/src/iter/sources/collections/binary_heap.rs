//! Parallel iterators over `BinaryHeap`.

use crate::iter::sources::declare::{drained, wrapper};
use crate::iter::sources::{slice, vec};
use std::collections::BinaryHeap;

wrapper! {
    /// A parallel iterator that moves the items out of a heap, in no particular order.
    #[derive(Clone)]
    pub struct IntoIter[T](vec::IntoIter<T>);
    impl[T: Send] Item = T;
    is Indexed;
    from[] |heap: BinaryHeap<T>| heap.into_vec().into_par_iter();
}

wrapper! {
    /// A parallel iterator over references to the items of a heap, in no particular order.
    pub struct Iter['a, T](slice::Iter<'a, T>);
    impl['a, T: Sync] Item = &'a T;
    is Clone, Indexed;
    from[] |heap: &'a BinaryHeap<T>| heap.as_slice().into_par_iter();
}

wrapper! {
    /// A parallel iterator that empties a heap, in no particular order.
    pub struct Drain['a, T](vec::IntoIter<T>, borrows &'a mut BinaryHeap<T>);
    impl['a, T: Ord + Send] Item = T;
    is Indexed;
}

// Rayon's only borrows the items, and so is `Unpin` whatever they are.
impl<T> Unpin for Drain<'_, T> {}

drained!(impl['a, T: Ord + Send] &'a mut BinaryHeap<T> => Drain<'a, T>, Item = T);
