//! Items in their own order: numbers take their tuned path, and all others are compared.

use super::comparing::{stable, unstable};
use super::order::Natural;
use super::{indirect, numbers, runs, select};

pub(crate) fn stable_natural<T: Ord + Send>(items: &mut [T]) {
    // Equal numbers cannot be told apart, so any sort of them is stable. But theirs works in place,
    // where merging long runs takes longer.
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
