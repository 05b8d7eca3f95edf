//! The sorts behind `ParallelSliceMut`: halves in parallel, std's sorts at the leaves.

use crate::prelude::*;
use std::cmp::Ordering;

/// Shorter slices are sorted sooner than another thread could help.
const MIN_PARALLEL_LEN: usize = 4096;

/// The length at which halving stops. Every level costs a serial pass, so there are only as many
/// leaves as threads.
fn leaf_len(len: usize) -> usize {
    if len <= MIN_PARALLEL_LEN {
        return len;
    }
    len.div_ceil(crate::current_num_threads()).max(MIN_PARALLEL_LEN)
}

pub(crate) fn stable<T: Send>(items: &mut [T], compare: &(impl Fn(&T, &T) -> Ordering + Sync)) {
    merge_sort(items, leaf_len(items.len()), compare);
}

fn merge_sort<T: Send>(
    items: &mut [T],
    leaf: usize,
    compare: &(impl Fn(&T, &T) -> Ordering + Sync),
) {
    if items.len() > leaf {
        let (left, right) = items.split_at_mut(items.len() / 2);
        crate::join(|| merge_sort(left, leaf, compare), || merge_sort(right, leaf, compare));
    }
    // std's stable sort finds the two sorted runs and merges them.
    items.sort_by(compare);
}

pub(crate) fn unstable<T: Send>(items: &mut [T], compare: &(impl Fn(&T, &T) -> Ordering + Sync)) {
    median_sort(items, leaf_len(items.len()), compare);
}

fn median_sort<T: Send>(
    items: &mut [T],
    leaf: usize,
    compare: &(impl Fn(&T, &T) -> Ordering + Sync),
) {
    if items.len() <= leaf {
        return items.sort_unstable_by(compare);
    }
    let (left, _, right) = items.select_nth_unstable_by(items.len() / 2, compare);
    crate::join(|| median_sort(left, leaf, compare), || median_sort(right, leaf, compare));
}

pub(crate) fn by_cached_key<T: Send, K: Ord + Send>(
    items: &mut [T],
    key: &(impl Fn(&T) -> K + Sync),
) {
    // The index breaks ties, which makes the order stable.
    let mut order: Vec<(K, usize)> =
        items.par_iter_mut().enumerate().map(|(index, item)| (key(item), index)).collect();
    unstable(&mut order, &Ord::cmp);
    // Walks each cycle of the permutation once. A place that names itself is settled.
    for first in 0..items.len() {
        let mut place = first;
        loop {
            let source = std::mem::replace(&mut order[place].1, place);
            if source == first {
                break;
            }
            items.swap(place, source);
            place = source;
        }
    }
}
