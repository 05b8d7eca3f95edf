//! The unstable sort in place: a quicksort with parallel halves and a serial sort at the leaves.
//!
//! Threads cannot share a pivot, but they can share a partition: each chunk gets a pivot of its
//! own, and these are neighbours in a sorted sample. The two sides then overlap in the few items
//! that lie between the pivots, which a short merge puts right once both are sorted.

use super::order::Order;
use super::partition::{self, Front};
use super::{monotonic, pivot, rotating, tasks};

/// Many small leaves let the threads finish together.
const LEAVES_PER_THREAD: usize = 64;

const MIN_LEAF_LEN: usize = tasks::threshold(1024);

/// About one item in this many lies between the pivots of a shared partition.
const SAMPLES_PER_PIVOT: usize = 64;

/// Only this many levels share their partitions, since at worst each merge moves O(n log n) items.
const SHARED_LEVELS: u32 = 4;

/// The items that are compared with a pivot to see whether it is a least one.
const PROBES: usize = 12;

pub(super) fn sort<T: Send>(items: &mut [T], order: &impl Order<T>) {
    let (len, threads) = (items.len(), crate::current_num_threads());
    let leaf_len =
        order.fast_len().unwrap_or((len / (threads * LEAVES_PER_THREAD)).max(MIN_LEAF_LEN));
    let share = partition::longest_unshared(len, threads);
    let chunk_len = partition::chunk_len(len, threads);
    let unshared_depth = 2 * (len / leaf_len + 1).ilog2();
    let sorter = Sorter { order, leaf_len, share, unshared_depth, chunk_len };
    sorter.sort(items, None, unshared_depth + SHARED_LEVELS);
}

struct Sorter<'a, O> {
    order: &'a O,
    leaf_len: usize,
    /// The threads share the partition of a longer part, while its `depth` is above the next field.
    share: usize,
    unshared_depth: u32,
    chunk_len: usize,
}

impl<O> Sorter<'_, O> {
    /// `floor` is an earlier pivot that no item is less than; it is borrowed mutably because only
    /// one thread may see it. After `depth` more partitions std takes over, which bounds the worst
    /// case.
    fn sort<T: Send>(&self, items: &mut [T], floor: Option<&mut T>, depth: u32)
    where
        O: Order<T>,
    {
        let (order, len) = (self.order, items.len());
        if len <= self.leaf_len || depth == 0 {
            return order.sort_unstable(items);
        }
        let sort_sides = |mut sides: [(&mut [T], Option<&mut T>); 2]| {
            tasks::each(&mut sides, tasks::steps_to_sort(len), &|(side, floor)| {
                self.sort(side, floor.take(), depth - 1);
            });
        };
        if len > self.share
            && depth > self.unshared_depth
            && let Some(split) = self.split_roughly(items)
        {
            let (lows, highs) = items.split_at_mut(split);
            sort_sides([(lows, floor), (highs, None)]);
            return rotating::merge_two(items, split, order);
        }

        pivot::median_to_front(items, order);
        let (pivot, rest) = items.split_first_mut().expect("it is longer than a leaf");
        let probes = || pivot::spread(rest.len(), PROBES).map(|index| &rest[index]);
        let front = if probes().any(|item| order.less(item, pivot)) {
            Front::Less
        } else if probes().any(|item| order.less(pivot, item)) {
            Front::LessOrEqual
        } else if monotonic::settle(items, order, monotonic::Ties::Any) {
            return;
        } else {
            Front::Less
        };
        let (pivot, rest) = items.split_first_mut().expect("it is longer than a leaf");
        if floor.as_deref().is_some_and(|floor| !order.less(floor, pivot)) {
            // The pivot is a least item, so its equals are in place once they are at the front.
            let equals = partition::round(rest, pivot, Front::LessOrEqual, order);
            return self.sort(&mut rest[equals..], None, depth - 1);
        }
        let split = self.split_round_first(items, front);
        let (lows, rest) = items.split_at_mut(split);
        let (pivot, highs) = rest.split_first_mut().expect("the pivot is there");
        sort_sides([(lows, floor), (highs, Some(pivot))]);
    }

    fn split_round_first<T>(&self, items: &mut [T], front: Front) -> usize
    where
        O: Order<T>,
    {
        partition::round_first(items, |rest, pivot| {
            partition::round(rest, pivot, front, self.order)
        })
    }

    /// The shared partition. It declines if its whole sample ties.
    fn split_roughly<T: Send>(&self, items: &mut [T]) -> Option<usize>
    where
        O: Order<T>,
    {
        let chunks = items.len().div_ceil(self.chunk_len);
        let sample = pivot::gather(items, chunks * SAMPLES_PER_PIVOT);
        self.order.sort_unstable(sample);
        let (least, median, greatest) =
            (&sample[0], &sample[sample.len() / 2], &sample[sample.len() - 1]);
        let front = if self.order.less(least, median) {
            Front::Less
        } else if self.order.less(median, greatest) {
            Front::LessOrEqual
        } else {
            return None;
        };
        let first_pivot = (sample.len() - chunks) / 2;
        (0..chunks).for_each(|chunk| items.swap(chunk * self.chunk_len, first_pivot + chunk));
        Some(partition::parallel(items, self.chunk_len, &|chunk| {
            // The pivot goes with its equals.
            self.split_round_first(chunk, front) + usize::from(front == Front::LessOrEqual)
        }))
    }
}
