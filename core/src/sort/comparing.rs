//! The stable and the unstable sort by comparisons: which algorithm suits the input and the pool.

use super::buffer::Buffer;
use super::monotonic::{self, Ties};
use super::order::Order;
use super::{few_runs, merge, quick, runs, strays, tasks};

/// Shorter slices are sorted before a sleeping thread could help.
const MIN_PARALLEL_LEN: usize = tasks::threshold(8192);

/// From this many threads on, waiting for serial partitions costs more than merging does.
const MIN_THREADS_TO_MERGE: usize = 8;

/// More runs are partitioned sooner than they are merged in place.
const MAX_RUNS: usize = 12;

/// Whether sorting `items` can gain from the pool.
fn is_worth_sharing<T>(items: &[T]) -> bool {
    size_of::<T>() != 0 && items.len() >= MIN_PARALLEL_LEN && crate::current_num_threads() > 1
}

pub(crate) fn stable<T: Send>(items: &mut [T], order: &impl Order<T>) {
    if !is_worth_sharing(items) {
        return order.sort(items);
    }
    tasks::in_pool(&mut || {
        if monotonic::settle(items, order, Ties::Keep) {
            return;
        }
        // The leaves' scratch space is freed before the buffer is made, so the two never add up.
        let bounds = runs::form(items, order, &|leaf| runs::sort_leaf(leaf, order));
        merge::runs(items, &bounds, None, order);
    });
}

pub(crate) fn unstable<T: Send>(items: &mut [T], order: &impl Order<T>) {
    let has_fast_leaves = || order.fast_len().is_some_and(|fast_len| items.len() > fast_len);
    if !is_worth_sharing(items) && !has_fast_leaves() {
        return order.sort_unstable(items);
    }
    tasks::in_pool(&mut || {
        if monotonic::settle(items, order, Ties::Any) {
            return;
        }
        let threads = crate::current_num_threads();
        if threads >= MIN_THREADS_TO_MERGE
            && let Some(buffer) = Buffer::try_new(merge::room(items.len()))
        {
            let sort_part = |part: &mut [T]| order.sort_unstable(part);
            let bounds = runs::form(items, order, &|leaf| strays::sort(leaf, 1, order, &sort_part));
            return merge::runs(items, &bounds, Some(buffer), order);
        }
        let sort_part = |part: &mut [T]| quick::sort(part, order);
        let rises = |part: &[T]| monotonic::never_falls(part, order);
        let falls = |part: &[T]| monotonic::never_rises(part, order);
        if few_runs::try_sort(items, MAX_RUNS, order, [&rises, &falls], &sort_part) {
            return;
        }
        if strays::are_rare(items, order) {
            strays::sort(items, threads, order, &sort_part);
        } else {
            sort_part(items);
        }
    });
}
