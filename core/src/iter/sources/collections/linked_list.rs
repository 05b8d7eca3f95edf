//! Parallel iterators over `LinkedList`.

use crate::iter::sources::declare::wrapper;
use crate::iter::sources::vec;
use std::collections::LinkedList;

wrapper! {
    /// A parallel iterator that moves the items out of a list.
    #[derive(Clone)]
    pub struct IntoIter[T](vec::IntoIter<T>);
    impl[T: Send] Item = T;
    from[] |list: LinkedList<T>| vec::IntoIter::gather(list);
}

wrapper! {
    /// A parallel iterator over references to the items of a list.
    pub struct Iter['a, T](vec::IntoIter<&'a T>);
    impl['a, T: Sync] Item = &'a T;
    is Clone;
    from[] |list: &'a LinkedList<T>| vec::IntoIter::gather(list);
}

wrapper! {
    /// A parallel iterator over mutable references to the items of a list.
    pub struct IterMut['a, T](vec::IntoIter<&'a mut T>);
    impl['a, T: Send] Item = &'a mut T;
    from[] |list: &'a mut LinkedList<T>| vec::IntoIter::gather(list);
}
