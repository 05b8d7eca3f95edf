//! The stable merge sort. It cuts a slice into *leaves*, turns each into sorted runs in parallel,
//! and chooses how to merge those.

use super::order::Order;
use super::sample::Sample;
use super::{appended, merge, monotonic, pivot, shuffled, tasks};

const MIN_LEAF_LEN: usize = tasks::threshold(512);

/// A leaf this large, and its scratch space, stay in a core's cache.
const CACHED_BYTES: usize = 256 << 10;

/// Runs that are this long on average, and hold this many bytes, are merged as they come.
const MIN_RUN_LEN: usize = 24;
const MIN_RUN_BYTES: usize = 192;

/// A leaf with more runs merges them while they are in the cache.
const MAX_RUNS_IN_LEAF: usize = 2;

/// Neighbouring items that are sorted, or will be once reversed.
pub(super) struct Leaf<'a, T> {
    pub(super) items: &'a mut [T],
    pub(super) falls: bool,
}

/// Where a run starts, and whether it has yet to be reversed.
pub(super) type Start = (usize, bool);

/// Sorts stably. Only its merges can use other threads.
pub(super) fn sort<T: Send>(items: &mut [T], order: &impl Order<T>) {
    let mut bounds = Vec::new();
    carve(items, &mut bounds, order);
    if !bounds.is_empty() {
        merge_all(items, &bounds, 1, order);
    }
}

/// Merges the runs between neighbouring `bounds`, which go from 0 to the length.
pub(super) fn merge_all<T: Send>(
    items: &mut [T],
    bounds: &[usize],
    threads: usize,
    order: &impl Order<T>,
) {
    let (len, middle) = (items.len(), bounds[1]);
    // The first run is nearly the whole. One thread shifts it faster than all threads could move it
    // to a buffer and back.
    if middle < len && len - middle <= len / (8 * threads) {
        let later: Vec<_> = bounds[1..].iter().map(|bound| bound - middle).collect();
        merge::runs(&mut items[middle..], &later, order);
        return appended::merge(items, middle, order);
    }
    merge::runs(items, bounds, order);
}

/// Tells from a sample whether `items` are several long runs, none of them nearly the whole.
pub(super) fn are_several<T>(items: &[T], order: &impl Order<T>) -> bool {
    const PLACES: usize = 16;
    const WINDOW: usize = 9;

    let is_monotonic =
        |part| monotonic::never_falls(part, order) || monotonic::never_rises(part, order);
    let places = || pivot::spread(items.len() - WINDOW, PLACES);
    let early = || places().take(PLACES - 2).map(|place| &items[place]);
    items.len() >= 2 * PLACES * WINDOW
        && places().all(|place| is_monotonic(&items[place..][..WINDOW]))
        && !early().is_sorted_by(|a, b| !order.less(b, a))
        && !early().is_sorted_by(|a, b| !order.less(a, b))
}

/// Sorts `items` stably into runs, and returns their bounds from 0 to the length.
pub(super) fn form<T: Send>(items: &mut [T], order: &impl Order<T>) -> Vec<usize> {
    let (len, leaf_len) = (items.len(), leaf_len(items, order));
    let mut leaves: Vec<_> = items
        .chunks_mut(leaf_len)
        .map(|items| (Leaf { items, falls: false }, Vec::new()))
        .collect();
    tasks::each(&mut leaves, tasks::steps_to_sort(len), &|(leaf, bounds)| {
        leaf.falls = prepare_to_reverse(leaf.items, order);
        if !leaf.falls {
            carve(leaf.items, bounds, order);
        }
        if bounds.len() > MAX_RUNS_IN_LEAF + 1 {
            merge::runs(leaf.items, &std::mem::take(bounds), order);
        }
    });
    let mut pieces = Vec::with_capacity(leaves.len());
    for (Leaf { mut items, falls }, bounds) in leaves {
        for pair in bounds.windows(2) {
            let items = items.split_off_mut(..pair[1] - pair[0]).expect("the runs tile the leaf");
            pieces.push(Leaf { items, falls });
        }
        pieces.extend((!items.is_empty()).then_some(Leaf { items, falls }));
    }
    let starts = link(&pieces, order);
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

/// Keeps the long runs of `items`, and sorts each stretch between them. Unless that leaves one run,
/// it puts the bounds of all from 0 to the length in `bounds`, which is empty.
fn carve<T: Send>(items: &mut [T], bounds: &mut Vec<usize>, order: &impl Order<T>) {
    /// A long run pays for this many short ones after it, at most.
    const GRACE: usize = 8;

    let (len, run_len) = (items.len(), MIN_RUN_LEN.max(MIN_RUN_BYTES / size_of::<T>()));
    // The items before `done` are in runs, and those from there to `next` have no long ones.
    let (mut done, mut next, mut credit) = (0, 0, 0);
    let close = |end: usize, bounds: &mut Vec<usize>| {
        if end < len || !bounds.is_empty() {
            bounds.extend(bounds.is_empty().then_some(0));
            bounds.push(end);
        }
    };
    while next < len {
        let run = straighten_first_run(&mut items[next..], order);
        if credit + run < run_len {
            // The further it has come in vain, the less often it looks.
            let skip = (next - done).max(2 * run_len).min(run_len.max(len / 8));
            (next, credit) = (len.min(next + skip), 0);
            continue;
        }
        if done < next {
            shuffled::sort(&mut items[done..next], order);
            close(next, bounds);
        }
        credit = (credit + run - run_len).min(GRACE * run_len);
        (done, next) = (next + run, next + run);
        close(done, bounds);
    }
    if done < len {
        shuffled::sort(&mut items[done..], order);
        close(len, bounds);
    }
}

/// Returns the length of the run that starts `items`, having reversed it if it falls strictly.
fn straighten_first_run<T>(items: &mut [T], order: &impl Order<T>) -> usize {
    let [first, second, ..] = &*items else { return items.len() };
    let (falls, mut len) = (order.less(second, first), 2);
    if falls {
        while len < items.len() && order.less(&items[len], &items[len - 1]) {
            len += 1;
        }
        items[..len].reverse();
    } else {
        while len < items.len() && !order.less(&items[len], &items[len - 1]) {
            len += 1;
        }
    }
    len
}

/// Aims at a power of two of leaves, so that every item goes through as many merges.
fn leaf_len<T>(items: &[T], order: &impl Order<T>) -> usize {
    let (len, threads) = (items.len(), crate::current_num_threads());
    // Spare leaves even out the threads' loads, but each doubling adds a merge.
    let wanted = (threads * threads.clamp(2, 4)).next_power_of_two();
    let possible = 1 << (len / MIN_LEAF_LEN).max(1).ilog2();
    let leaves = wanted.min(possible);

    // Short leaves are sorted in the cache, but only long ones let partitions drop equal items early.
    let short_len = order.fast_len().unwrap_or((CACHED_BYTES / size_of::<T>()).max(MIN_LEAF_LEN));
    if len.div_ceil(leaves) <= short_len || Sample::of(items, order).has_ties {
        len.div_ceil(leaves)
    } else {
        len.div_ceil(len.div_ceil(short_len).next_power_of_two())
    }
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
