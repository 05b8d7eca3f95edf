//! What the algorithms need of an order, and the two plain ways to give one.

use std::cmp::Ordering;

/// A comparison, and the serial algorithms under it, which are mostly std's.
pub(crate) trait Order<T>: Sync {
    fn less(&self, a: &T, b: &T) -> bool;
    fn sort(&self, items: &mut [T]);
    fn sort_unstable(&self, items: &mut [T]);
    fn select_nth(&self, items: &mut [T], index: usize);

    /// The length up to which the two sorts are much faster than std's, if they ever are.
    fn fast_len(&self) -> Option<usize> {
        None
    }
}

/// The items' own order.
pub(crate) struct Natural;

impl<T: Ord> Order<T> for Natural {
    #[inline]
    fn less(&self, a: &T, b: &T) -> bool {
        a < b
    }

    fn sort(&self, items: &mut [T]) {
        items.sort();
    }

    fn sort_unstable(&self, items: &mut [T]) {
        items.sort_unstable();
    }

    fn select_nth(&self, items: &mut [T], index: usize) {
        items.select_nth_unstable(index);
    }
}

/// The order of a comparison function.
pub(crate) struct By<F>(pub(crate) F);

impl<T, F: Fn(&T, &T) -> Ordering + Sync> Order<T> for By<F> {
    #[inline]
    fn less(&self, a: &T, b: &T) -> bool {
        self.0(a, b) == Ordering::Less
    }

    fn sort(&self, items: &mut [T]) {
        items.sort_by(&self.0);
    }

    fn sort_unstable(&self, items: &mut [T]) {
        items.sort_unstable_by(&self.0);
    }

    fn select_nth(&self, items: &mut [T], index: usize) {
        items.select_nth_unstable_by(index, &self.0);
    }
}
