//! Parallel sorting and selection. The book's chapter on sorting gives each algorithm's costs.
//!
//! The sorts ask only for `T: Send`, so no item is ever in view of two threads: each thread that
//! partitions has a pivot of its own, and a merge is cut in two before it is shared.
//!
//! | Part | Modules |
//! |---|---|
//! | Stable sort | [`runs`], [`merge`], [`buffer`] |
//! | Unstable sort | [`quick`], [`few_runs`], [`strays`], [`rotating`] |
//! | Selection | [`select`] |
//! | Partitioning | [`pivot`], [`partition`], [`lomuto`], [`prefetch`] |
//! | Plain integers and floats | [`numbers`] |
//! | Sorting by way of indices | [`indirect`] |
//! | Shared by all | [`order`], [`monotonic`], [`gallop`], [`tasks`] |

#[allow(unsafe_code)]
mod buffer;
mod few_runs;
mod gallop;
#[allow(unsafe_code)]
mod indirect;
#[allow(unsafe_code)]
mod lomuto;
#[allow(unsafe_code)]
mod merge;
mod monotonic;
mod numbers;
mod order;
mod partition;
mod pivot;
#[allow(unsafe_code)]
mod prefetch;
mod quick;
mod rotating;
mod runs;
mod select;
mod strays;
mod tasks;

pub(crate) use indirect::{argsort, argsort_by, argsort_by_key, by_cached_key};
pub use numbers::Float;
pub(crate) use numbers::sort_floats;
pub(crate) use order::{By, ByKey, Natural};
pub(crate) use select::{select_nth, select_nth_natural};

use buffer::Buffer;
use monotonic::Ties;
use order::Order;

/// Shorter slices are sorted before a sleeping thread could help.
const MIN_PARALLEL_LEN: usize = 8192;

/// From this many threads on, waiting for serial partitions costs more than merging does.
const MIN_THREADS_TO_MERGE: usize = 8;

/// More runs are partitioned sooner than they are merged in place.
const MAX_RUNS: usize = 12;

/// Whether sorting `items` can gain from the pool.
fn is_worth_sharing<T>(items: &[T]) -> bool {
    size_of::<T>() != 0 && items.len() >= MIN_PARALLEL_LEN && crate::current_num_threads() > 1
}

pub(crate) fn stable_natural<T: Ord + Send>(items: &mut [T]) {
    // Equal numbers cannot be told apart, so any sort of them is stable.
    if !numbers::try_sort(items) {
        stable(items, &Natural);
    }
}

pub(crate) fn unstable_natural<T: Ord + Send>(items: &mut [T]) {
    if !numbers::try_sort(items) {
        unstable(items, &Natural);
    }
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
