//! The first half of a merge sort: turning a slice into sorted runs.

use super::order::Order;
use super::{merge, monotonic, pivot, tasks};

const MIN_LEAF_LEN: usize = tasks::threshold(2048);

/// A leaf this large, and its scratch space, stay in a core's cache.
const CACHED_BYTES: usize = 256 << 10;

/// A leaf whose rising runs are this long on average, and hold this many bytes, is merged from them.
const MIN_RUN_LEN: usize = 24;
const MIN_RUN_BYTES: usize = 192;

/// Neighbouring items that are sorted, or will be once reversed.
pub(super) struct Leaf<'a, T> {
    pub(super) items: &'a mut [T],
    pub(super) falls: bool,
}

/// Where a run starts, and whether it has yet to be reversed.
pub(super) type Start = (usize, bool);

/// Sorts `items` into runs, and returns their bounds from 0 to the length. The outcome is stable
/// if `sort_leaf` is.
pub(super) fn form<T: Send>(
    items: &mut [T],
    order: &impl Order<T>,
    sort_leaf: &(dyn Fn(&mut [T]) + Sync),
) -> Vec<usize> {
    let (len, leaf_len) = (items.len(), leaf_len(items, order));
    let mut leaves: Vec<_> =
        items.chunks_mut(leaf_len).map(|items| Leaf { items, falls: false }).collect();
    tasks::each(&mut leaves, tasks::steps_to_sort(len), &|leaf| {
        leaf.falls = prepare_to_reverse(leaf.items, order);
        if !leaf.falls {
            sort_leaf(leaf.items);
        }
    });
    let starts = link(&leaves, order);
    make_rising(items, &starts)
}

/// Finds the runs of `leaves`, none of which is empty: leaves that continue one another make one.
pub(super) fn link<T>(leaves: &[Leaf<'_, T>], order: &impl Order<T>) -> Vec<Start> {
    let (mut starts, mut seam) = (vec![(0, leaves[0].falls)], 0);
    for (leaf, next) in leaves.iter().zip(&leaves[1..]) {
        seam += leaf.items.len();
        let steps_down = order.less(&next.items[0], &leaf.items[leaf.items.len() - 1]);
        if leaf.falls != steps_down || next.falls != steps_down {
            starts.push((seam, next.falls));
        }
    }
    starts
}

/// Reverses the falling runs, and returns the bounds of all from 0 to the length.
pub(super) fn make_rising<T: Send>(items: &mut [T], starts: &[Start]) -> Vec<usize> {
    let bounds: Vec<_> = starts.iter().map(|&(start, _)| start).chain([items.len()]).collect();
    let (mut rest, mut falling) = (items, Vec::new());
    for (&(start, falls), end) in starts.iter().zip(&bounds[1..]) {
        let run = rest.split_off_mut(..end - start).expect("the runs tile the slice");
        falling.extend(falls.then_some(run));
    }
    let steps = falling.iter().map(|run| run.len()).sum();
    tasks::each(&mut falling, steps, &|run| monotonic::reverse(run));
    bounds
}

/// Sorts stably. std ignores runs shorter than the root of the length, so nearly sorted input is
/// merged here.
pub(super) fn sort_leaf<T: Send>(items: &mut [T], order: &impl Order<T>) {
    const GRACE: usize = 8;

    let run_len = MIN_RUN_LEN.max(MIN_RUN_BYTES / size_of::<T>());
    let (mut bounds, mut end) = (vec![0], 0);
    for run in items.chunk_by(|a, b| !order.less(b, a)) {
        end += run.len();
        bounds.push(end);
        if bounds.len() > end / run_len + GRACE {
            return order.sort(items);
        }
    }
    merge::runs(items, &bounds, None, order);
}

/// Aims at a power of two of leaves, so that every item goes through as many merges.
fn leaf_len<T>(items: &[T], order: &impl Order<T>) -> usize {
    let (len, threads) = (items.len(), crate::current_num_threads());
    // Spare leaves even out the threads' loads, but each doubling adds a merge.
    let wanted = (threads * threads.clamp(2, 4)).next_power_of_two();
    let possible = 1 << (len / MIN_LEAF_LEN).max(1).ilog2();
    let leaves = wanted.min(possible);

    // Short leaves are sorted in the cache, but only long ones let std drop equal items early.
    let short_len = order.fast_len().unwrap_or((CACHED_BYTES / size_of::<T>()).max(MIN_LEAF_LEN));
    if len.div_ceil(leaves) <= short_len || has_many_ties(items, order) {
        len.div_ceil(leaves)
    } else {
        len.div_ceil(len.div_ceil(short_len).next_power_of_two())
    }
}

/// Looks at a sample, in which ties show if there are fewer than some hundreds of distinct items.
fn has_many_ties<T>(items: &[T], order: &impl Order<T>) -> bool {
    const SAMPLE_LEN: usize = 64;
    const MANY: usize = 4;

    let mut distinct: Vec<&T> = Vec::with_capacity(SAMPLE_LEN);
    for item in pivot::spread(items.len(), SAMPLE_LEN).map(|index| &items[index]) {
        let rank = distinct.partition_point(|seen| order.less(seen, item));
        if distinct.get(rank).is_none_or(|next| order.less(item, next)) {
            distinct.insert(rank, item);
        }
    }
    distinct.len() + MANY <= SAMPLE_LEN
}

/// Tells whether `items` fall. If so, reversing them is now a stable sort.
fn prepare_to_reverse<T>(items: &mut [T], order: &impl Order<T>) -> bool {
    if !order.less(&items[items.len() - 1], &items[0]) {
        return false;
    }
    if monotonic::falls_strictly(items, order) {
        return true;
    }
    let falls = monotonic::never_rises(items, order);
    if falls {
        items.chunk_by_mut(|a, b| !order.less(b, a)).for_each(<[T]>::reverse);
    }
    falls
}
