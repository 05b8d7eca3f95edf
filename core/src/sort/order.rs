//! What the algorithms need of an order, and the two plain ways to give one.

use std::cmp::Ordering;

/// A comparison. If it is not a total order, the result's order is unspecified, but nothing else
/// goes wrong.
pub(crate) trait Order<T>: Sync {
    fn less(&self, a: &T, b: &T) -> bool;

    /// The length up to which [`sort_fast`](Self::sort_fast) works, if it ever does.
    fn fast_len(&self) -> Option<usize> {
        None
    }

    /// Sorts stably if it knows a faster way than comparisons, and tells whether it did.
    fn sort_fast(&self, _items: &mut [T]) -> bool {
        false
    }
}

/// The items' own order.
pub(crate) struct Natural;

impl<T: Ord> Order<T> for Natural {
    #[inline(always)]
    fn less(&self, a: &T, b: &T) -> bool {
        a < b
    }
}

/// The order of a comparison function.
pub(crate) struct By<F>(pub(crate) F);

impl<T, F: Fn(&T, &T) -> Ordering + Sync> Order<T> for By<F> {
    #[inline(always)]
    fn less(&self, a: &T, b: &T) -> bool {
        self.0(a, b) == Ordering::Less
    }
}
