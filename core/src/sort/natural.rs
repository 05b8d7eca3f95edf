//! Sorting and selecting by `Ord`: primitive integers go to `numbers`, and other types to the
//! comparison sorts.

use super::comparing::{stable, unstable};
use super::order::Natural;
use super::{indirect, numbers, runs, select};

pub(crate) fn stable_natural<T: Ord + Send>(items: &mut [T]) {
    // Equal numbers cannot be told apart, so any sort of them is stable. But `numbers` works in
    // place, so it is slower at merging long runs than the stable sort is.
    if numbers::is_number::<T>() && runs::are_several(items, &Natural) || !numbers::try_sort(items)
    {
        stable(items, &Natural);
    }
}

pub(crate) fn unstable_natural<T: Ord + Send>(items: &mut [T]) {
    if !numbers::try_sort(items) {
        unstable(items, &Natural);
    }
}

pub(crate) fn argsort<T: Ord + Sync>(items: &[T]) -> Vec<usize> {
    numbers::try_argsort(items).unwrap_or_else(|| indirect::argsort_by(items, T::cmp))
}

#[track_caller]
pub(crate) fn select_nth_natural<T: Ord + Send + Sync>(
    items: &mut [T],
    index: usize,
) -> select::Parts<'_, T> {
    select::check(index, items.len());
    if items.len() >= select::MIN_LEN && numbers::try_select(items, index) {
        return select::split(items, index);
    }
    select::select_nth(items, index, &Natural)
}
