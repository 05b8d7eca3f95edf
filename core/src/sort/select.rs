//! Selection: parallel partitions round pivots that a sample puts close to the wanted rank.

use super::order::Order;
use super::partition::Front;
use super::sample::Sample;
use super::{partition, pivot, short, tasks};

/// Among fewer items, one thread finishes before a second could help.
pub(super) const MIN_LEN: usize = tasks::threshold(1 << 15);

/// Partitions may visit this many times the length before pivots are chosen for the worst case.
const PASSES: usize = 5;

/// The items before the selected one, that one, and those after it.
pub(super) type Parts<'a, T> = (&'a mut [T], &'a mut T, &'a mut [T]);

#[track_caller]
pub(crate) fn select_nth<'a, T: Send + Sync>(
    items: &'a mut [T],
    index: usize,
    order: &impl Order<T>,
) -> Parts<'a, T> {
    check(index, items.len());
    if size_of::<T>() == 0 {
        // There is nothing to move.
    } else if items.len() < MIN_LEN {
        serial(items, index, order);
    } else {
        with_partition(items, index, order, &|chunk, pivot, front| {
            partition::round(chunk, pivot, front, order)
        });
    }
    split(items, index)
}

#[track_caller]
pub(super) fn check(index: usize, len: usize) {
    assert!(index < len, "index {index} is out of range for a slice of length {len}");
}

pub(super) fn split<T>(items: &mut [T], index: usize) -> Parts<'_, T> {
    let (before, rest) = items.split_at_mut(index);
    let (selected, after) = rest.split_first_mut().expect("the index was checked");
    (before, selected, after)
}

/// Puts the item of rank `index` in its place. Threads share the pivots, hence `T: Sync`.
pub(super) fn with_partition<T: Send + Sync>(
    items: &mut [T],
    index: usize,
    order: &impl Order<T>,
    partition_chunk: &(impl Fn(&mut [T], &T, Front) -> usize + Sync),
) {
    tasks::in_pool(&mut || {
        let (mut items, mut index) = (&mut *items, index);
        let mut allowance = items.len().saturating_mul(PASSES);
        while items.len() >= MIN_LEN && items.len() <= allowance {
            allowance -= items.len();
            bring_pivot_to_front(items, index, order);
            let (pivot, rest) = items.split_first_mut().expect("it is not empty");
            let chunk_len = partition::chunk_len(rest.len(), crate::current_num_threads());
            let mut count = |front| {
                partition::parallel(rest, chunk_len, &|chunk| partition_chunk(chunk, pivot, front))
            };
            let lows = count(Front::Less);
            // A least pivot may have many equals, which would all stay in play.
            let equals = if lows == 0 { count(Front::LessOrEqual) } else { 0 };
            items.swap(0, lows);
            let highs_start = lows + 1 + equals;
            if index < lows {
                items = &mut items[..lows];
            } else if index >= highs_start {
                (items, index) = (&mut items[highs_start..], index - highs_start);
            } else {
                return;
            }
        }
        serial(items, index, order);
    });
}

/// Picks a pivot a little nearer the middle than rank `index`, so that the wanted item nearly
/// always falls on the shorter side, and close to its end.
fn bring_pivot_to_front<T>(items: &mut [T], index: usize, order: &impl Order<T>) {
    let len = items.len();
    let sample_len = len.isqrt();
    let sample = pivot::gather(items, sample_len);
    // Twice the largest standard deviation of a rank in the sample.
    let margin = sample_len.isqrt();
    let expected = index / (len / sample_len);
    let rank = if index < len / 2 { expected + margin } else { expected - margin };
    serial(sample, rank, order);
    items.swap(0, rank);
}

fn serial<T>(mut items: &mut [T], mut index: usize, order: &impl Order<T>) {
    /// Up to this many items, `short::sort` is faster than another partition.
    const SHORT_LEN: usize = 24;

    let mut allowance = items.len().saturating_mul(PASSES);
    while items.len() > SHORT_LEN {
        let len = items.len();
        // A little nearer the middle, for the same reason as above.
        let mut sample = Sample::near(items, index - index / 4 + len / 8, order);
        let is_late = len > allowance;
        if is_late {
            (sample.pivot, sample.front) = (median_of_medians(items, order), None);
        }
        allowance = allowance.saturating_sub(len);
        items.swap(0, sample.pivot);
        let round_first = |items: &mut [T], front| {
            partition::round_first(items, |rest, pivot| partition::round(rest, pivot, front, order))
        };
        let split = round_first(items, sample.front.unwrap_or(Front::Less));
        let equals = match sample.front {
            Some(_) => 0,
            None => round_first(&mut items[split..], Front::LessOrEqual),
        };
        let settled = split..split + 1 + equals;
        if index < settled.start {
            items = &mut items[..settled.start];
        } else if index >= settled.end {
            (items, index) = (&mut items[settled.end..], index - settled.end);
        } else {
            return;
        }
        // Only an order that is not total leaves more, and then any result will do.
        if is_late && items.len() > len - len / 5 {
            return;
        }
    }
    short::sort(items, order);
}

/// Finds an item with about three tenths of all on each side, its equals included.
#[cold]
fn median_of_medians<T>(items: &mut [T], order: &impl Order<T>) -> usize {
    let groups = items.len() / 5;
    for group in 0..groups {
        short::sort(&mut items[5 * group..][..5], order);
        items.swap(group, 5 * group + 2);
    }
    serial(&mut items[..groups], groups / 2, order);
    groups / 2
}
