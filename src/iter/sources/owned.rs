//! Moving items out of a buffer that someone else will free.

use crate::iter::engine::Piece;
use std::mem::{self, MaybeUninit};
use std::slice;

/// Owns the items of a borrowed buffer, and drops those that are not taken.
pub(crate) struct Owned<'a, T>(slice::IterMut<'a, MaybeUninit<T>>);

impl<'a, T> Owned<'a, T> {
    /// Takes the items of `vec` from `start` on. The vector keeps the memory.
    pub(crate) fn tail_of(vec: &'a mut Vec<T>, start: usize) -> Self {
        let len = vec.len().checked_sub(start).expect("the tail starts inside the vector");
        // SAFETY: shortening leaves the items initialised in the spare capacity, owned by nobody.
        unsafe { vec.set_len(start) };
        Self(vec.spare_capacity_mut()[..len].iter_mut())
    }

    fn release(&mut self) -> &'a mut [MaybeUninit<T>] {
        mem::take(&mut self.0).into_slice()
    }
}

impl<T> Drop for Owned<'_, T> {
    fn drop(&mut self) {
        // SAFETY: the slots that were not yielded are initialised, and owned here alone.
        unsafe { (std::ptr::from_mut(self.release()) as *mut [T]).drop_in_place() }
    }
}

impl<T> Iterator for Owned<'_, T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        // SAFETY: each slot is initialised, and is yielded once.
        self.0.next().map(|slot| unsafe { slot.assume_init_read() })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<T> DoubleEndedIterator for Owned<'_, T> {
    #[inline]
    fn next_back(&mut self) -> Option<T> {
        // SAFETY: as in `next`.
        self.0.next_back().map(|slot| unsafe { slot.assume_init_read() })
    }
}

impl<T> ExactSizeIterator for Owned<'_, T> {}

impl<T: Send> Piece for Owned<'_, T> {
    type Item = T;
    type State = ();

    #[inline]
    fn split_at(mut self, index: usize) -> (Self, Self) {
        assert!(index <= self.0.len());
        let (left, right) = self.release().split_at_mut(index);
        (Self(left.iter_mut()), Self(right.iter_mut()))
    }

    #[inline]
    fn items(self, _: &mut ()) -> impl DoubleEndedIterator<Item = T> + ExactSizeIterator {
        self
    }
}
