//! The stable and the unstable sort by comparisons: which algorithm suits the input and the pool.

use super::monotonic::{self, Ties};
use super::order::Order;
use super::partition::is_bulky;
use super::tasks::MAX_SERIAL_LEN;
use super::{few_runs, insertion, quick, runs, strays, tasks};
use crate::scheduler::{self, clock::Moment};

/// The most runs that the unstable sort merges in place. With more, quicksort is faster.
const MAX_RUNS: usize = 12;
const MAX_BULKY_RUNS: usize = 3;

/// Fewer items are not searched for runs, nor sampled to see whether they are nearly sorted.
const MIN_SEARCHED_LEN: usize = tasks::threshold(8192);

pub(crate) fn stable<T: Send>(items: &mut [T], order: &impl Order<T>) {
    if is_done_at_once(items, order) {
        return;
    }
    if items.len() <= MAX_SERIAL_LEN {
        return runs::sort(items, order);
    }
    tasks::in_pool(&mut || {
        if monotonic::settle(items, order, Ties::Keep) {
            return;
        }
        announce_cost(items, order);
        // The leaves' scratch space is freed before the buffer is made, so the two never add up.
        let bounds = runs::form(items, order);
        runs::merge_all(items, &bounds, crate::current_num_threads(), order);
    });
}

pub(crate) fn unstable<T: Send>(items: &mut [T], order: &impl Order<T>) {
    if is_done_at_once(items, order) {
        return;
    }
    if items.len() <= MAX_SERIAL_LEN {
        if !monotonic::settle(items, order, Ties::Any) {
            mend_or_sort(items, order, &|part| quick::sort(part, 1, order));
        }
        return;
    }
    tasks::in_pool(&mut || {
        if monotonic::settle(items, order, Ties::Any) {
            return;
        }
        announce_cost(items, order);
        let threads = crate::current_num_threads();
        let sort_part = |part: &mut [T]| quick::sort(part, threads, order);
        if items.len() < MIN_SEARCHED_LEN {
            return mend_or_sort(items, order, &sort_part);
        }
        let rises = |part: &[T]| monotonic::never_falls(part, order);
        let falls = |part: &[T]| monotonic::never_rises(part, order);
        let max_runs = if is_bulky::<T>() { MAX_BULKY_RUNS } else { MAX_RUNS };
        if few_runs::try_sort(items, max_runs, order, [&rises, &falls], &sort_part) {
            return;
        }
        if !is_bulky::<T>() && strays::are_rare(items, order) {
            strays::sort(items, threads, order, &sort_part);
        } else {
            sort_part(items);
        }
    });
}

fn mend_or_sort<T>(items: &mut [T], order: &impl Order<T>, sort_part: &dyn Fn(&mut [T])) {
    if !(monotonic::starts_rising(items, order) && strays::try_mend(items, order, sort_part)) {
        sort_part(items);
    }
}

/// Sorts a few items stably, and tells whether there were so few.
#[inline(always)]
fn is_done_at_once<T>(items: &mut [T], order: &impl Order<T>) -> bool {
    const FEW: usize = 20;

    if size_of::<T>() != 0 && items.len() <= FEW {
        insertion::sort(items, order);
    }
    size_of::<T>() == 0 || items.len() <= FEW
}

/// Times a few comparisons, and wakes threads if they are slow: the estimates in `tasks` assume
/// cheap ones. The clock decides only that, never the order of equal items.
fn announce_cost<T>(items: &[T], order: &impl Order<T>) {
    const PAIRS: usize = 16;

    let time = |_| {
        let start = Moment::now();
        for pair in items.windows(2).take(PAIRS) {
            std::hint::black_box(order.less(&pair[0], &pair[1]));
        }
        start.elapsed_nanos()
    };
    // The first round may wait for memory.
    let nanos = (0..2).map(time).min().unwrap_or(0);
    let steps = tasks::steps_to_sort(items.len()) / PAIRS;
    scheduler::expect_work(nanos.saturating_mul(steps as u64));
}
