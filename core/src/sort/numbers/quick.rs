//! Quicksort of words. Threads may share a pivot here, so the partitions are parallel too.

use super::kernel::{Kernel, Kernels};
use super::word::{self, Coding};
use crate::simd::Level;
use crate::sort::{few_runs, monotonic, partition, pivot, strays, tasks};

/// Shorter slices are sorted by one thread, with no call into the pool.
const MIN_FORK_LEN: usize = tasks::threshold(1 << 13);

/// The most runs that are merged in place. With more, sorting from scratch is faster.
const MAX_RUNS: usize = 4;

/// The most threads for which `strays` handles nearly sorted words. More threads are faster at
/// sorting them from scratch.
const MAX_THREADS_FOR_STRAYS: usize = 2;

/// Sorting takes a kernel this many times less work than a sort by comparisons.
const KERNEL_GAIN: usize = 4;

/// Sorts `items` if they are numbers, and tells whether they were.
#[inline]
pub(in crate::sort) fn try_sort<T>(items: &mut [T]) -> bool {
    fn narrow(words: &mut [i32], coding: Coding<i32>) {
        sort(words, coding, Kernel::new(Level::detect()));
    }
    fn wide(words: &mut [i64], coding: Coding<i64>) {
        sort(words, coding, Kernel::new(Level::detect()));
    }

    word::view_mut(items).map(|(words, coding)| narrow(words, coding)).is_some()
        || word::view_mut(items).map(|(words, coding)| wide(words, coding)).is_some()
}

pub(super) fn sort<W: Kernels>(words: &mut [W], coding: Coding<W>, kernel: Kernel<W>) {
    let len = words.len();
    let [first, .., last] = *words else { return };
    let rises = |part: &[W]| kernel.is_sorted(part, coding);
    let falls = |part: &[W]| kernel.is_sorted(part, coding.reversed());
    let (keys, depth) = ((W::MIN, W::MAX), 2 * len.ilog2() + 4);

    if len < MIN_FORK_LEN {
        let goes_down = coding.key(last) < coding.key(first);
        if goes_down && falls(words) {
            words.reverse();
        } else if goes_down || !rises(words) {
            Sorter { coding, kernel, share: len, chunk_len: len }.sort(words, keys, depth);
        }
        return;
    }
    tasks::in_pool(&mut || {
        if monotonic::settle_by(words, &coding, &rises, &falls) {
            return;
        }
        let threads = crate::current_num_threads();
        let share = partition::longest_unshared(len, threads);
        let sorter =
            Sorter { coding, kernel, share, chunk_len: partition::chunk_len(len, threads) };
        let sort_part = |part: &mut [W]| sorter.sort(part, keys, depth);
        if few_runs::try_sort(words, MAX_RUNS, &coding, [&rises, &falls], &sort_part) {
            return;
        }
        if threads <= MAX_THREADS_FOR_STRAYS && strays::are_rare(words, &coding) {
            strays::sort(words, threads, &coding, &sort_part);
        } else {
            sort_part(words);
        }
    });
}

pub(super) struct Sorter<W: 'static> {
    pub(super) coding: Coding<W>,
    pub(super) kernel: Kernel<W>,
    /// The threads share the partition of a longer part.
    pub(super) share: usize,
    pub(super) chunk_len: usize,
}

impl<W: Kernels> Sorter<W> {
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
            return coding.sort_unstable(words);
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
