//! Parallel iterators over `HashMap`.

use crate::iter::sources::declare::{drained, wrapper};
use crate::iter::sources::vec;
use std::collections::HashMap;

wrapper! {
    /// A parallel iterator that moves the entries out of a map.
    pub struct IntoIter[K, V](vec::IntoIter<(K, V)>);
    impl[K: Send, V: Send] Item = (K, V);
    from[S] |map: HashMap<K, V, S>| vec::IntoIter::gather(map);
}

wrapper! {
    /// A parallel iterator over references to the entries of a map.
    pub struct Iter['a, K, V](vec::IntoIter<(&'a K, &'a V)>);
    impl['a, K: Sync, V: Sync] Item = (&'a K, &'a V);
    is Clone;
    from[S] |map: &'a HashMap<K, V, S>| vec::IntoIter::gather(map);
}

wrapper! {
    /// A parallel iterator over the entries of a map, with mutable references to the values.
    pub struct IterMut['a, K, V](vec::IntoIter<(&'a K, &'a mut V)>);
    impl['a, K: Sync, V: Send] Item = (&'a K, &'a mut V);
    from[S] |map: &'a mut HashMap<K, V, S>| vec::IntoIter::gather(map);
}

wrapper! {
    /// A parallel iterator that empties a map.
    pub struct Drain['a, K, V](vec::IntoIter<(K, V)>, borrows &'a mut HashMap<K, V>);
    impl['a, K: Send, V: Send] Item = (K, V);
}

drained!(impl['a, K: Send, V: Send, S] &'a mut HashMap<K, V, S> => Drain<'a, K, V>, Item = (K, V));
