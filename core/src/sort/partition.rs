//! Partitioning in place, on one thread or on many.

use super::order::Order;
use super::{lomuto, tasks};

/// What a partition moves to the front.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Front {
    Less,
    LessOrEqual,
}

/// Moving a larger item costs more than a mispredicted branch.
const MAX_BRANCHLESS_SIZE: usize = 96;

/// Moves the items that `is_low` accepts to the front, and counts them.
pub(super) fn serial<T>(items: &mut [T], is_low: impl Fn(&T) -> bool) -> usize {
    if const { size_of::<T>() <= MAX_BRANCHLESS_SIZE } {
        lomuto::partition(items, is_low)
    } else {
        hoare(items, is_low)
    }
}

/// Like [`serial`], but it moves only misplaced items, which keeps nearly sorted input so.
pub(super) fn hoare<T>(items: &mut [T], is_low: impl Fn(&T) -> bool) -> usize {
    let (mut lows, mut rest) = (0, items.iter_mut());
    while let Some(item) = rest.next() {
        if !is_low(item) {
            let Some(low) = rest.rfind(|item| is_low(item)) else { break };
            std::mem::swap(item, low);
        }
        lows += 1;
    }
    lows
}

/// Moves the `front` items, as compared with `pivot`, to the front, and counts them.
pub(super) fn round<T>(items: &mut [T], pivot: &T, front: Front, order: &impl Order<T>) -> usize {
    match front {
        Front::Less => serial(items, |item| order.less(item, pivot)),
        Front::LessOrEqual => serial(items, |item| !order.less(pivot, item)),
    }
}

/// Lets `partition` split the other items round the first, and puts that one between the sides.
/// Returns its new index.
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

/// While parts of `len` items are longer than this there are too few for all threads, so they share
/// each partition.
pub(super) fn longest_unshared(len: usize, threads: usize) -> usize {
    /// A shorter slice is partitioned sooner than other threads could help.
    const MIN_LEN: usize = tasks::threshold(1 << 17);

    // The margin keeps the halves of an uneven split from being shared out again.
    (len / threads + len / threads / 4).max(MIN_LEN)
}
