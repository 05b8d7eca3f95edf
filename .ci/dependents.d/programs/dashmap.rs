//! dashmap's parallel iterators, which hold a shard's lock while its items run.

use dashmap::{DashMap, DashSet};
use rayon::prelude::*;

const COUNT: u64 = 50_000;

#[test]
fn a_map_is_filled_changed_and_emptied() {
    let mut map: DashMap<u64, u64> = (0..COUNT).into_par_iter().map(|i| (i, i)).collect();
    map.par_extend((COUNT..2 * COUNT).into_par_iter().map(|i| (i, i)));
    map.par_iter_mut().for_each(|mut entry| *entry *= 3);
    assert_eq!(map.par_iter().map(|entry| *entry).sum::<u64>(), 3 * (0..2 * COUNT).sum::<u64>());
    let mut entries: Vec<_> = map.into_par_iter().collect();
    entries.sort();
    assert!(entries.into_iter().eq((0..2 * COUNT).map(|i| (i, 3 * i))));
}

#[test]
fn a_set_is_filled_and_searched() {
    let set: DashSet<u64> = (0..COUNT).into_par_iter().map(|i| i / 2).collect();
    assert_eq!(set.par_iter().count() as u64, COUNT / 2);
    assert_eq!(set.par_iter().find_any(|key| **key == 777).map(|key| *key), Some(777));
    assert_eq!(set.into_par_iter().max(), Some(COUNT / 2 - 1));
}
