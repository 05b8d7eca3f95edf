//! Parallel iterators over `BTreeSet`.

use crate::iter::sources::declare::wrapper;
use crate::iter::sources::vec;
use std::collections::BTreeSet;

wrapper! {
    /// A parallel iterator that moves the items out of a set.
    pub struct IntoIter[T](vec::IntoIter<T>);
    impl[T: Send] Item = T;
    from[] |set: BTreeSet<T>| vec::IntoIter::gather(set);
}

wrapper! {
    /// A parallel iterator over references to the items of a set.
    pub struct Iter['a, T](vec::IntoIter<&'a T>);
    impl['a, T: Sync] Item = &'a T;
    is Clone;
    from[] |set: &'a BTreeSet<T>| vec::IntoIter::gather(set);
}
