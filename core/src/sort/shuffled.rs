//! The stable sort of a stretch that has no long runs. It partitions while many items tie, and
//! otherwise sorts short blocks and merges them.

use super::order::Order;
use super::partition::Front;
use super::sample::Sample;
use super::ties::Splitter;
use super::{merge, monotonic, short};

/// Fewer items are not worth a sample.
const MIN_SAMPLED_LEN: usize = if cfg!(miri) { 12 } else { 48 };

/// The most items that the short sort takes here.
const BLOCK_LEN: usize = if cfg!(miri) { 16 } else { short::MAX_LEN };

pub(super) fn sort<T: Send>(items: &mut [T], order: &impl Order<T>) {
    sort_part(items, &mut None, 2 * (items.len() | 1).ilog2(), order);
}

/// After `depth` more partitions it merges, which bounds the worst case.
fn sort_part<T: Send>(
    items: &mut [T],
    splitter: &mut Option<Splitter<T>>,
    depth: u32,
    order: &impl Order<T>,
) {
    let len = items.len();
    if len < MIN_SAMPLED_LEN {
        return short::sort(items, order);
    }
    let sample = Sample::of(items, order);
    if sample.is_monotonic && monotonic::never_falls(items, order) {
        return;
    }
    if !sample.has_ties || depth == 0 {
        return merge_blocks(items, order);
    }
    let space = splitter.get_or_insert_with(|| Splitter::new(len));
    let (lows, pivot) =
        space.split(items, sample.pivot, sample.front.unwrap_or(Front::Less), order);
    let (lows, mut highs) = items.split_at_mut(lows);
    if sample.front.is_none() {
        let (equals, _) = space.split(highs, pivot - lows.len(), Front::LessOrEqual, order);
        highs = &mut highs[equals..];
    }
    sort_part(lows, splitter, depth - 1, order);
    sort_part(highs, splitter, depth - 1, order);
}

fn merge_blocks<T: Send>(items: &mut [T], order: &impl Order<T>) {
    let (len, longest) = (items.len(), order.fast_len().unwrap_or(BLOCK_LEN));
    let sort_block = |block: &mut [T]| {
        if !order.sort_fast(block) {
            short::sort(block, order);
        }
    };
    if len <= longest {
        return sort_block(items);
    }
    // With a power of two of blocks, every item goes through as many merges.
    let block_len = len.div_ceil(len.div_ceil(longest).next_power_of_two());
    items.chunks_mut(block_len).for_each(sort_block);
    let bounds: Vec<_> = (0..len).step_by(block_len).chain([len]).collect();
    merge::runs(items, &bounds, order);
}
