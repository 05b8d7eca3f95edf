//! Parallel iterators over `HashSet`.

use crate::iter::sources::declare::{drained, wrapper};
use crate::iter::sources::vec;
use std::collections::HashSet;

wrapper! {
    /// A parallel iterator that moves the items out of a set.
    pub struct IntoIter[T](vec::IntoIter<T>);
    impl[T: Send] Item = T;
    from[S] |set: HashSet<T, S>| vec::IntoIter::gather(set);
}

wrapper! {
    /// A parallel iterator over references to the items of a set.
    pub struct Iter['a, T](vec::IntoIter<&'a T>);
    impl['a, T: Sync] Item = &'a T;
    is Clone;
    from[S] |set: &'a HashSet<T, S>| vec::IntoIter::gather(set);
}

wrapper! {
    /// A parallel iterator that empties a set.
    pub struct Drain['a, T](vec::IntoIter<T>, borrows &'a mut HashSet<T>);
    impl['a, T: Send] Item = T;
}

drained!(impl['a, T: Send, S] &'a mut HashSet<T, S> => Drain<'a, T>, Item = T);
