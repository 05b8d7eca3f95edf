//! Partitioning in place, on one thread or on many.

use super::marks::{self, Way};
use super::order::Order;
use super::prefetch::{BLOCK_LEN, Prefetcher};
use super::{ends, tasks};

/// What a partition moves to the front.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Front {
    Less,
    LessOrEqual,
}

/// Whether moving an item costs more than a few comparisons.
pub(super) const fn is_bulky<T>() -> bool {
    size_of::<T>() > 48
}

/// Moves the items that `mark` [marks](marks) to the front, and counts them.
///
/// Blocks are marked from both ends, and then the misplaced items of two are swapped. So no branch
/// depends on one item, and nearly sorted input stays so.
#[inline(always)]
pub(super) fn serial<T>(items: &mut [T], mark: impl Fn(&[T], Way) -> u64) -> usize {
    let mut prefetcher = Prefetcher::new(items.len());
    let mut mark = |block: &mut [T], way| {
        prefetcher.before(block);
        mark(block, way)
    };
    let (mut start, mut end) = (0, items.len());
    // Bit `i` stands for the misplaced item at `first + i`, and for that at `last - i`.
    let (mut highs, mut first, mut lows, mut last) = (0_u64, 0, 0_u64, 0);
    while start < end {
        if highs == 0 {
            let len = BLOCK_LEN.min(end - start);
            highs = marks::all(len) ^ mark(&mut items[start..start + len], Way::Up);
            (first, start) = (start, start + len);
        }
        if lows == 0 && start < end {
            let len = BLOCK_LEN.min(end - start);
            lows = mark(&mut items[end - len..end], Way::Down).reverse_bits() >> (BLOCK_LEN - len);
            (last, end) = (end - 1, end - len);
        }
        while highs != 0 && lows != 0 {
            items.swap(first + pop(&mut highs), last - pop(&mut lows));
        }
    }
    // One block may have misplaced items left. They go to its inner end, the innermost first.
    let (mut highs, mut lows) = (highs.reverse_bits(), lows.reverse_bits());
    while highs != 0 {
        start -= 1;
        items.swap(first + (BLOCK_LEN - 1 - pop(&mut highs)), start);
    }
    while lows != 0 {
        items.swap(last - (BLOCK_LEN - 1 - pop(&mut lows)), start);
        start += 1;
    }
    start
}

/// Clears the lowest bit that is set, and returns its number.
#[inline(always)]
fn pop(bits: &mut u64) -> usize {
    let lowest = bits.trailing_zeros();
    *bits &= *bits - 1;
    lowest as usize
}

/// Moves the `front` items, as compared with `pivot`, to the front, and counts them.
#[inline(never)]
pub(super) fn round<T>(items: &mut [T], pivot: &T, front: Front, order: &impl Order<T>) -> usize {
    // A constant, so that no frame has room for blocks of bulky items.
    if const { is_bulky::<T>() || size_of::<T>() < 4 } {
        gently(items, pivot, front, order)
    } else if front == Front::Less {
        ends::partition(items, |item| order.less(item, pivot))
    } else {
        ends::partition(items, |item| !order.less(pivot, item))
    }
}

/// Like [`round`], but it moves only the items that are on the wrong side.
#[inline(never)]
pub(super) fn gently<T>(items: &mut [T], pivot: &T, front: Front, order: &impl Order<T>) -> usize {
    serial(items, |block, way| marks::of(block, way, pivot, front, order))
}

/// Has `partition` split the other items round the first, and puts that one between the sides.
/// Returns its new index.
#[inline(always)]
pub(super) fn round_first<T>(items: &mut [T], partition: impl Fn(&mut [T], &T) -> usize) -> usize {
    let (pivot, rest) = items.split_first_mut().expect("there is a pivot");
    let split = partition(rest, pivot);
    items.swap(0, split);
    split
}

/// Partitions chunks of `chunk_len` items side by side with `partition_chunk`, then swaps the high
/// items that lie before the overall split with the low ones after it. Returns the split.
pub(super) fn parallel<T: Send>(
    items: &mut [T],
    chunk_len: usize,
    partition_chunk: &(dyn Fn(&mut [T]) -> usize + Sync),
) -> usize {
    let len = items.len();
    if len <= chunk_len {
        return partition_chunk(items);
    }
    let mut chunks: Vec<_> = items.chunks_mut(chunk_len).map(|chunk| (chunk, 0)).collect();
    tasks::each(&mut chunks, len, &|(chunk, lows)| *lows = partition_chunk(chunk));
    let split: usize = chunks.iter().map(|(_, lows)| lows).sum();

    let (mut early_highs, mut late_lows) = (Vec::new(), Vec::new());
    for (index, (chunk, lows)) in chunks.into_iter().enumerate() {
        let before_split = split.saturating_sub(index * chunk_len).min(chunk.len());
        if lows < before_split {
            early_highs.push(&mut chunk[lows..before_split]);
        } else if before_split < lows {
            late_lows.push(&mut chunk[before_split..lows]);
        }
    }
    let mut swaps = pair_up(early_highs, late_lows);
    let steps = swaps.iter().map(|(highs, _)| 2 * highs.len()).sum();
    tasks::each(&mut swaps, steps, &|(highs, lows)| highs.swap_with_slice(lows));
    split
}

/// Cuts two lists that hold as many items into pairs of equally long slices.
fn pair_up<'a, T>(
    mut these: Vec<&'a mut [T]>,
    mut those: Vec<&'a mut [T]>,
) -> Vec<(&'a mut [T], &'a mut [T])> {
    let mut pairs = Vec::with_capacity(these.len() + those.len());
    while let (Some(this), Some(that)) = (these.pop(), those.pop()) {
        let len = this.len().min(that.len());
        let ((this, this_rest), (that, that_rest)) =
            (this.split_at_mut(len), that.split_at_mut(len));
        pairs.push((this, that));
        these.extend((!this_rest.is_empty()).then_some(this_rest));
        those.extend((!that_rest.is_empty()).then_some(that_rest));
    }
    pairs
}

/// The chunk length that lets every thread help to partition `len` items.
pub(super) fn chunk_len(len: usize, threads: usize) -> usize {
    const CHUNKS_PER_THREAD: usize = 8;
    const MIN_CHUNK_LEN: usize = tasks::threshold(1 << 14);

    if threads == 1 { len } else { len.div_ceil(threads * CHUNKS_PER_THREAD).max(MIN_CHUNK_LEN) }
}

/// The longest part that one thread partitions alone, in a sort of `len` items. While parts are
/// longer there are too few for all threads, so the threads share each partition.
pub(super) fn longest_unshared(len: usize, threads: usize) -> usize {
    /// One thread finishes partitioning a shorter slice before others could help.
    const MIN_LEN: usize = tasks::threshold(1 << 17);

    // The margin keeps the halves of an uneven split from being shared out again.
    (len / threads + len / threads / 4).max(MIN_LEN)
}
