//! The unstable sort in place: a quicksort with parallel halves.
//!
//! Items need not be `Sync`, so threads cannot share a pivot. But they can share a partition: each
//! chunk gets a pivot of its own, and these are neighbours in a sorted sample. The two sides then
//! overlap in the few items that lie between the pivots, which a short merge puts right once both
//! are sorted.

use super::monotonic::{self, Ties};
use super::order::Order;
use super::partition::{self, Front, is_bulky};
use super::sample::Sample;
use super::{pivot, rotating, short, tasks};
use crate::simd::Level;

/// Up to this many items, `short::sort` is faster than another partition.
const SHORT_LEN: usize = if cfg!(miri) { 12 } else { 64 };

/// That sort moves each item only once, so its limit is higher for large items.
const BULKY_SHORT_LEN: usize = 2 * SHORT_LEN;

/// Many small tasks let the threads finish together.
const TASKS_PER_THREAD: usize = 64;

const MIN_TASK_LEN: usize = tasks::threshold(512);

/// About one item in this many lies between the pivots of a shared partition.
const SAMPLES_PER_PIVOT: usize = 64;

/// Only this many levels share their partitions, since at worst each merge moves O(n log n) items.
const SHARED_LEVELS: u32 = 4;

/// The items that are compared with a pivot to see whether it is a least one, or ties with most.
const PROBES: usize = 12;

/// Fewer items are not probed.
const MIN_PROBED_LEN: usize = if cfg!(miri) { 16 } else { 256 };

/// With one thread, and a slice that [is not worth sharing](tasks::MAX_SERIAL_LEN), it stays out of
/// the pool.
pub(super) fn sort<T: Send>(items: &mut [T], threads: usize, order: &impl Order<T>) {
    let len = items.len();
    let unshared_depth = 2 * (len | 1).ilog2();
    let mut sorter = Sorter { order, task_len: len, share: len, unshared_depth, chunk_len: len };
    if threads > 1 {
        sorter.task_len = (len / (threads * TASKS_PER_THREAD)).max(MIN_TASK_LEN);
        sorter.share = partition::longest_unshared(len, threads);
        sorter.chunk_len = partition::chunk_len(len, threads);
    }
    sorter.sort(items, None, unshared_depth + SHARED_LEVELS);
}

struct Sorter<'a, O> {
    order: &'a O,
    /// One thread sorts this many items.
    task_len: usize,
    /// The threads share the partition of a longer part, while its `depth` is above the next field.
    share: usize,
    unshared_depth: u32,
    chunk_len: usize,
}

impl<O> Sorter<'_, O> {
    /// `floor` is an earlier pivot that no item is less than; it is borrowed mutably because only
    /// one thread may see it. After `depth` more partitions heapsort takes over, which bounds the
    /// worst case.
    fn sort<T: Send>(&self, items: &mut [T], floor: Option<&mut T>, depth: u32)
    where
        O: Order<T>,
    {
        let (order, len) = (self.order, items.len());
        if len <= if is_bulky::<T>() { BULKY_SHORT_LEN } else { SHORT_LEN } {
            return short::sort(items, order);
        }
        if depth == 0 {
            return heapsort(items, &|a, b| order.less(a, b));
        }
        // Their partitions leave sorted stretches sorted.
        if is_bulky::<T>()
            && monotonic::starts_rising(items, order)
            && monotonic::settle(items, order, Ties::Any)
        {
            return;
        }
        if len > self.share
            && depth > self.unshared_depth
            && let Some(split) = self.split_roughly(items)
        {
            let (lows, highs) = items.split_at_mut(split);
            self.sort_both([(lows, floor), (highs, None)], depth - 1);
            return rotating::merge_two(items, split, order);
        }

        items.swap(0, pivot::near_median(items, order));
        let is_least = floor.as_deref().is_some_and(|floor| !order.less(floor, &items[0]));
        let front = if len < MIN_PROBED_LEN { Some(Front::Less) } else { probe(items, order) };
        if front.is_none() && monotonic::settle(items, order, Ties::Any) {
            return;
        }
        if is_least {
            // The pivot's equals are in place once they are at the front.
            let last_equal = self.round_first(items, Front::LessOrEqual, front.is_none());
            return self.sort(&mut items[last_equal + 1..], None, depth - 1);
        }
        // Without AVX-512, `sort_fast` is faster than merging but not than partitioning.
        let may_be_fast = order.fast_len().is_some_and(|fast_len| len <= fast_len)
            && Level::detect() == Level::Avx512;
        if may_be_fast && !Sample::of(items, order).has_ties && order.sort_fast(items) {
            return;
        }
        let split = self.round_first(items, front.unwrap_or(Front::Less), front.is_none());
        let (lows, rest) = items.split_at_mut(split);
        let (pivot, highs) = rest.split_first_mut().expect("the pivot is there");
        if len <= self.task_len {
            self.sort(lows, floor, depth - 1);
            return self.sort(highs, Some(pivot), depth - 1);
        }
        self.sort_both([(lows, floor), (highs, Some(pivot))], depth - 1);
    }

    #[inline(never)]
    fn sort_both<T: Send>(&self, mut sides: [(&mut [T], Option<&mut T>); 2], depth: u32)
    where
        O: Order<T>,
    {
        let steps = tasks::steps_to_sort(sides[0].0.len() + sides[1].0.len());
        tasks::each(&mut sides, steps, &|(side, floor)| self.sort(side, floor.take(), depth));
    }

    /// If items `mostly_tie` with the first, few need to move.
    #[inline(always)]
    fn round_first<T>(&self, items: &mut [T], front: Front, mostly_tie: bool) -> usize
    where
        O: Order<T>,
    {
        partition::round_first(items, |rest, pivot| match mostly_tie {
            true => partition::gently(rest, pivot, front, self.order),
            false => partition::round(rest, pivot, front, self.order),
        })
    }

    /// The shared partition. It declines if its whole sample ties.
    fn split_roughly<T: Send>(&self, items: &mut [T]) -> Option<usize>
    where
        O: Order<T>,
    {
        let (order, chunks) = (self.order, items.len().div_ceil(self.chunk_len));
        let sample = pivot::gather(items, chunks * SAMPLES_PER_PIVOT);
        self.sort(sample, None, self.unshared_depth);
        // Pivots on both sides of a common key would leave all its items between them.
        let tie = |low: usize| !order.less(&sample[low], &sample[low + chunks]);
        let central = (sample.len() - chunks) / 2;
        let tied =
            [central, central - chunks, central + chunks - 1].into_iter().find(|&low| tie(low));
        let first_pivot = tied.unwrap_or(central);
        let (least, median, greatest) =
            (&sample[0], &sample[first_pivot], &sample[sample.len() - 1]);
        let front = if order.less(least, median) {
            Front::Less
        } else if order.less(median, greatest) {
            Front::LessOrEqual
        } else {
            return None;
        };
        let mostly_tie = !order.less(&sample[sample.len() / 8], &sample[sample.len() * 7 / 8]);
        (0..chunks).for_each(|chunk| items.swap(chunk * self.chunk_len, first_pivot + chunk));
        Some(partition::parallel(items, self.chunk_len, &|chunk| {
            // The pivot goes with its equals.
            self.round_first(chunk, front, mostly_tie) + usize::from(front == Front::LessOrEqual)
        }))
    }
}

/// The partition that splits a few of `items` round the first, unless they all tie with it.
fn probe<T>(items: &[T], order: &impl Order<T>) -> Option<Front> {
    let (pivot, rest) = items.split_first()?;
    let probes = || pivot::spread(rest.len(), PROBES).map(|index| &rest[index]);
    if probes().any(|item| order.less(item, pivot)) {
        return Some(Front::Less);
    }
    probes().any(|item| order.less(pivot, item)).then_some(Front::LessOrEqual)
}

#[cold]
fn heapsort<T>(items: &mut [T], less: &dyn Fn(&T, &T) -> bool) {
    let sift_down = |heap: &mut [T], mut parent: usize| {
        while parent < heap.len() / 2 {
            let mut child = 2 * parent + 1;
            child += usize::from(child + 1 < heap.len() && less(&heap[child], &heap[child + 1]));
            if !less(&heap[parent], &heap[child]) {
                break;
            }
            heap.swap(parent, child);
            parent = child;
        }
    };
    for parent in (0..items.len() / 2).rev() {
        sift_down(items, parent);
    }
    for last in (1..items.len()).rev() {
        items.swap(0, last);
        sift_down(&mut items[..last], 0);
    }
}
