//! Parallel iterators over `BTreeMap`.

use crate::iter::sources::declare::wrapper;
use crate::iter::sources::vec;
use std::collections::BTreeMap;

wrapper! {
    /// A parallel iterator that moves the entries out of a map.
    pub struct IntoIter[K, V](vec::IntoIter<(K, V)>);
    impl[K: Send, V: Send] Item = (K, V);
    from[] |map: BTreeMap<K, V>| vec::IntoIter::gather(map);
}

wrapper! {
    /// A parallel iterator over references to the entries of a map.
    pub struct Iter['a, K, V](vec::IntoIter<(&'a K, &'a V)>);
    impl['a, K: Sync, V: Sync] Item = (&'a K, &'a V);
    is Clone;
    from[] |map: &'a BTreeMap<K, V>| vec::IntoIter::gather(map);
}

wrapper! {
    /// A parallel iterator over the entries of a map, with mutable references to the values.
    pub struct IterMut['a, K, V](vec::IntoIter<(&'a K, &'a mut V)>);
    impl['a, K: Sync, V: Send] Item = (&'a K, &'a mut V);
    from[] |map: &'a mut BTreeMap<K, V>| vec::IntoIter::gather(map);
}
