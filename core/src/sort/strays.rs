//! The unstable sort of nearly sorted input. It works in place, and takes linear time apart from
//! sorting the *strays*: the items that are out of order.
//!
//! One pass sets aside both items of each neighbouring pair that is out of order (Cook and Kim's
//! method), which leaves a sorted run. Those items are sorted and merged back in by swaps. Both
//! steps are serial, so the slice is first partitioned into a part for each thread.

use super::gallop::gallop;
use super::order::Order;
use super::partition::Front;
use super::tasks::{self, PASS_LEN};
use super::{partition, pivot};

/// The pass gives up once more than one item in this many is a stray.
const RARITY: usize = 10;

/// The strays that the pass allows beyond that share, so that a few near the start do not end it.
const GRACE: usize = 32;

/// Tells from a sample whether nearly all `items`, of some hundreds or more, are in order. Items that
/// mostly tie do not count, since a partition or two sorts them.
pub(super) fn are_rare<T>(items: &[T], order: &impl Order<T>) -> bool {
    const SAMPLE_LEN: usize = 64;

    let (mut before, mut rises, mut descents) = (0, 0, 0);
    for index in pivot::spread(items.len() - 2, SAMPLE_LEN) {
        let (far, item) = (&items[std::mem::replace(&mut before, index + 1)], &items[index + 1]);
        rises += usize::from(order.less(far, item));
        descents += usize::from(order.less(item, far) || order.less(&items[index + 2], item));
        if descents > 2 * SAMPLE_LEN / RARITY {
            return false;
        }
    }
    rises > SAMPLE_LEN / 4
}

/// Sorts `items` on about `threads` threads. `sort_part` gets the strays, and any part with many.
pub(super) fn sort<T: Send>(
    items: &mut [T],
    threads: usize,
    order: &impl Order<T>,
    sort_part: &(dyn Fn(&mut [T]) + Sync),
) {
    let len = items.len();
    if threads == 1 || len <= 4 * PASS_LEN {
        if !try_mend(items, order, sort_part) {
            sort_part(items);
        }
        return;
    }
    items.swap(0, pivot::near_median(items, order));
    let split = partition::round_first(items, |rest, pivot| {
        partition::gently(rest, pivot, Front::Less, order)
    });
    let (lows, highs) = items.split_at_mut(split);
    tasks::each(&mut [lows, highs], 4 * len, &|side| {
        sort(side, threads.div_ceil(2), order, sort_part);
    });
}

/// Sorts `items` if few are out of place, and tells whether it did. If not, it has permuted some.
pub(super) fn try_mend<T>(
    items: &mut [T],
    order: &impl Order<T>,
    sort_part: &dyn Fn(&mut [T]),
) -> bool {
    let Some(kept) = set_aside(items, order) else { return false };
    let strays = items.len() - kept;
    if strays >= kept {
        return false;
    }
    let (run, tail) = items.split_at_mut(kept);
    sort_part(tail);
    // The head of the run becomes the filler that the merge swaps through the slice.
    let among_head = tail.partition_point(|stray| order.less(stray, &run[strays]));
    run[..strays].swap_with_slice(tail);
    merge_from_back(items, strays, order);
    sort_part(&mut items[..strays + among_head]);
    true
}

/// Gathers a sorted run at the front and returns its length, unless too much is left over.
fn set_aside<T>(items: &mut [T], order: &impl Order<T>) -> Option<usize> {
    let (mut kept, mut next) = (0, 0);
    while next < items.len() {
        if kept == 0 || !order.less(&items[next], &items[kept - 1]) {
            let rising = items[next..].windows(2).take_while(|two| !order.less(&two[1], &two[0]));
            let run_len = 1 + rising.count();
            pull_forward(&mut items[kept..next + run_len], next - kept);
            (kept, next) = (kept + run_len, next + run_len);
        } else if next - kept > next / RARITY + GRACE.min(items.len() / RARITY) {
            return None;
        } else {
            (kept, next) = (kept - 1, next + 1);
        }
    }
    Some(kept)
}

/// Moves the run that follows `loose` items, whose order is of no account, in front of them.
fn pull_forward<T>(items: &mut [T], loose: usize) {
    let (front, run) = items.split_at_mut(loose);
    match front.get_mut(..run.len()) {
        Some(front) => front.swap_with_slice(run),
        None => items.rotate_left(loose),
    }
}

/// Moves the run that `loose` items follow behind them.
fn push_back<T>(items: &mut [T], loose: usize) {
    let (run, back) = items.split_at_mut(items.len() - loose);
    match loose.checked_sub(run.len()) {
        Some(skipped) => back[skipped..].swap_with_slice(run),
        None => items.rotate_right(loose),
    }
}

/// Turns `count` sorted strays, a run and `count` fillers into the fillers and then one run.
fn merge_from_back<T>(items: &mut [T], count: usize, order: &impl Order<T>) {
    let (strays, rest) = items.split_at_mut(count);
    let mut run_len = rest.len() - count;
    for (before, stray) in strays.iter_mut().enumerate().rev() {
        let greater = gallop(run_len, |back| order.less(stray, &rest[run_len - 1 - back]));
        push_back(&mut rest[run_len - greater..=run_len + before], before + 1);
        run_len -= greater;
        std::mem::swap(stray, &mut rest[run_len + before]);
    }
}
