//! Quicksort of words. Threads may share a pivot here, so the partitions are parallel too.

use super::kernel::{self, Kernel};
use super::word::{Coding, Word};
use crate::sort::{ByKey, monotonic, partition, pivot, strays, tasks};

/// Shorter slices are sorted by one thread, with no call into the pool.
const MIN_FORK_LEN: usize = 1 << 13;

/// A shorter slice is partitioned sooner than other threads could help.
const MIN_SHARED_PARTITION_LEN: usize = 1 << 17;

/// More threads sort nearly sorted words from scratch sooner than one can mend them.
const MAX_THREADS_FOR_STRAYS: usize = 2;

/// Sorting takes a kernel this many times less work than a sort by comparisons.
const KERNEL_GAIN: usize = 4;

pub(super) fn sort<W: Word>(words: &mut [W], coding: Coding<W>, kernel: Kernel<W>) {
    let len = words.len();
    let [first, .., last] = *words else { return };
    let falls = coding.key(last) < coding.key(first);
    let direction = if falls { coding.reversed() } else { coding };
    let is_monotonic = |part: &[W]| kernel.is_sorted(part, direction);
    let (keys, depth) = ((W::MIN, W::MAX), 2 * len.ilog2() + 4);

    if len < MIN_FORK_LEN {
        if !is_monotonic(words) {
            Sorter { coding, kernel, share: len, chunk_len: len }.sort(words, keys, depth);
        } else if falls {
            words.reverse();
        }
        return;
    }
    tasks::in_pool(&mut || {
        if monotonic::holds_throughout(words, &is_monotonic) {
            if falls {
                monotonic::reverse(words);
            }
            return;
        }
        let threads = crate::current_num_threads();
        // The margin keeps the halves of an uneven split from being shared out again.
        let share = (len / threads + len / threads / 4).max(MIN_SHARED_PARTITION_LEN);
        let sorter =
            Sorter { coding, kernel, share, chunk_len: partition::chunk_len(len, threads) };
        let sort_part = |part: &mut [W]| sorter.sort(part, keys, depth);
        let order = ByKey(|&word: &W| coding.key(word));
        if threads > MAX_THREADS_FOR_STRAYS || !strays::try_sort(words, &order, &sort_part) {
            sort_part(words);
        }
    });
}

pub(super) struct Sorter<W: 'static> {
    pub(super) coding: Coding<W>,
    pub(super) kernel: Kernel<W>,
    /// While parts are longer than this there are too few for all threads, so they share each.
    pub(super) share: usize,
    pub(super) chunk_len: usize,
}

impl<W: Word> Sorter<W> {
    /// Sorts words whose keys lie in `least..=greatest`. After `depth` more partitions std takes
    /// over, which bounds the worst case.
    pub(super) fn sort(&self, words: &mut [W], (least, greatest): (W, W), depth: u32) {
        let (coding, kernel, len) = (self.coding, self.kernel, words.len());
        if least == greatest || len < 2 {
            return;
        }
        if len <= kernel.leaf_len() {
            return kernel.sort_leaf(words, coding);
        }
        if depth == 0 {
            return kernel::sort_with_std(words, coding);
        }
        let pivot = pivot::choose(len, &|index| coding.key(words[index]), &|a, b| a < b);
        // A least pivot splits off its equals, which then need no more work.
        let limit = if pivot == least { pivot + W::from(1) } else { pivot };
        let below = coding.below(limit);
        let split = if len > self.share {
            partition::parallel(words, self.chunk_len, &|chunk| kernel.partition(chunk, below))
        } else {
            kernel.partition(words, below)
        };
        let (lows, highs) = words.split_at_mut(split);
        let mut sort_lows = || self.sort(lows, (least, limit - W::from(1)), depth - 1);
        let mut sort_highs = || self.sort(highs, (limit, greatest), depth - 1);
        if len < MIN_FORK_LEN {
            sort_lows();
            sort_highs();
        } else {
            tasks::fork(tasks::steps_to_sort(len) / KERNEL_GAIN, &mut sort_lows, &mut sort_highs);
        }
    }
}
