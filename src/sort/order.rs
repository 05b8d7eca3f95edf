//! The three ways to give an order, each with the std methods that take it.

use std::cmp::Ordering;

/// A comparison, and std's serial algorithms under it.
pub(crate) trait Order<T>: Sync {
    fn less(&self, a: &T, b: &T) -> bool;
    fn sort(&self, items: &mut [T]);
    fn sort_unstable(&self, items: &mut [T]);
    fn select_nth(&self, items: &mut [T], index: usize);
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

/// The order of the keys that a function gives.
pub(crate) struct ByKey<F>(pub(crate) F);

impl<T, K: Ord, F: Fn(&T) -> K + Sync> Order<T> for ByKey<F> {
    #[inline]
    fn less(&self, a: &T, b: &T) -> bool {
        self.0(a) < self.0(b)
    }

    fn sort(&self, items: &mut [T]) {
        items.sort_by_key(&self.0);
    }

    fn sort_unstable(&self, items: &mut [T]) {
        items.sort_unstable_by_key(&self.0);
    }

    fn select_nth(&self, items: &mut [T], index: usize) {
        items.select_nth_unstable_by_key(index, &self.0);
    }
}
