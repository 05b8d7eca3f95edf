//! Taking samples, and choosing a pivot by nested medians of three. The sample grows with the
//! slice.

use super::order::Order;
use std::hint::select_unpredictable;

/// A slice this long is worth a sample three times as large.
const MIN_LEN_TO_DEEPEN: usize = 1024;

/// A pseudo-random index below `len`. It keeps samples out of step with periodic input.
#[inline]
fn scatter(seed: usize, len: usize) -> usize {
    let noise = (seed as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((u128::from(noise) * len as u128) >> 64) as usize
}

/// `count` rising indices, one from each equal stretch of `len`, which is `count` or more.
#[inline]
pub(super) fn spread(len: usize, count: usize) -> impl Iterator<Item = usize> {
    let step = len / count;
    (0..count).map(move |place| place * step + scatter(len + place, step))
}

/// Swaps a sample of `count` items to the front, and returns it.
pub(super) fn gather<T>(items: &mut [T], count: usize) -> &mut [T] {
    spread(items.len(), count).enumerate().for_each(|(place, index)| items.swap(place, index));
    &mut items[..count]
}

/// The index of an item near the median of 9 or more.
#[inline]
pub(super) fn near_median<T>(items: &[T], order: &impl Order<T>) -> usize {
    /// Fewer items do not repay more than three samples.
    const MIN_LEN_FOR_NINE: usize = 128;

    let (len, less) = (items.len(), |a: usize, b: usize| order.less(&items[a], &items[b]));
    if len < MIN_LEN_FOR_NINE {
        return median(len / 8, len / 2, len - 1 - len / 4, &less);
    }
    choose(len, &|index| index, &less)
}

/// Returns one of the samples at indices below `len`, which is 9 or more, that is near the median.
#[inline]
pub(super) fn choose<S: Copy>(
    len: usize,
    sample: &impl Fn(usize) -> S,
    less: &impl Fn(S, S) -> bool,
) -> S {
    within(0, len, len, sample, less)
}

/// `weight` falls ninefold as the sample triples, so the sample is near the root of the length.
fn within<S: Copy>(
    start: usize,
    len: usize,
    weight: usize,
    sample: &impl Fn(usize) -> S,
    less: &impl Fn(S, S) -> bool,
) -> S {
    if weight >= MIN_LEN_TO_DEEPEN {
        let third = |part| within(start + part * (len / 3), len / 3, weight / 9, sample, less);
        return median(third(0), third(1), third(2), less);
    }
    let step = len / 9;
    let triple = |first: usize| {
        let index = start + first * step + scatter(start + len + first, step);
        median(sample(index), sample(index + 3 * step), sample(index + 6 * step), less)
    };
    median(triple(0), triple(1), triple(2), less)
}

#[inline(always)]
fn median<S: Copy>(a: S, b: S, c: S, less: &impl Fn(S, S) -> bool) -> S {
    let swapped = less(b, a);
    let (low, high) = (select_unpredictable(swapped, b, a), select_unpredictable(swapped, a, b));
    let capped = select_unpredictable(less(c, high), c, high);
    select_unpredictable(less(capped, low), low, capped)
}
