//! Selection among numbers, which partitions with the kernels.

use super::kernel::{Kernel, Kernels};
use super::word::{self, Coding};
use crate::simd::Level;
use crate::sort::partition::Front;
use crate::sort::select;

/// Puts the item of rank `index` in its place if `items` are numbers, and tells whether they were.
pub(in crate::sort) fn try_select<T>(items: &mut [T], index: usize) -> bool {
    fn as_words<T, W: Kernels>(items: &mut [T], index: usize) -> Option<()> {
        let (words, coding) = word::view_mut::<T, W>(items)?;
        select_nth(words, index, coding, Kernel::new(Level::detect()));
        Some(())
    }

    as_words::<T, i32>(items, index).or_else(|| as_words::<T, i64>(items, index)).is_some()
}

pub(super) fn select_nth<W: Kernels>(
    words: &mut [W],
    index: usize,
    coding: Coding<W>,
    kernel: Kernel<W>,
) {
    select::with_partition(words, index, &coding, &|chunk, &pivot, front| {
        let pivot = coding.key(pivot);
        match front {
            Front::Less => kernel.partition(chunk, coding.below(pivot)),
            Front::LessOrEqual if pivot == W::MAX => chunk.len(),
            Front::LessOrEqual => kernel.partition(chunk, coding.below(pivot + W::from(1))),
        }
    });
}
