//! Moving items out of a buffer that someone else will free.

use crate::iter::engine::{Piece, exact_iterator};
use std::mem::{self, MaybeUninit};
use std::ops::Range;
use std::{fmt, slice};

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

exact_iterator! {
    impl[T] Owned<'_, T>, Item = T;
    |self| len self.0.len();
    // SAFETY: each slot is initialised, and is yielded once.
    next self.0.next().map(|slot| unsafe { slot.assume_init_read() });
    // SAFETY: as in `next`.
    next_back self.0.next_back().map(|slot| unsafe { slot.assume_init_read() });
}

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

/// A range of a vector, which is gone from it once this is dropped.
#[derive(Debug)]
pub(super) struct Removal<'a, T> {
    vec: &'a mut Vec<T>,
    range: Range<usize>,
    /// Once the range is taken, the vector ends before it and this many items wait behind it.
    tail: Option<usize>,
}

impl<'a, T> Removal<'a, T> {
    pub(super) fn new(vec: &'a mut Vec<T>, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= vec.len());
        Self { vec, range, tail: None }
    }

    pub(super) fn len(&self) -> usize {
        if self.tail.is_none() { self.range.len() } else { 0 }
    }

    pub(super) fn take(&mut self) -> Owned<'_, T> {
        let len = self.len();
        self.tail.get_or_insert_with(|| self.vec.len() - self.range.end);
        // SAFETY: the range and the tail stay initialised in the spare capacity. The range is
        // handed out once, as `len` is zero from now on; `drop` gives the tail back.
        unsafe { self.vec.set_len(self.range.start) };
        Owned(self.vec.spare_capacity_mut()[..len].iter_mut())
    }
}

impl<T> Drop for Removal<'_, T> {
    fn drop(&mut self) {
        let Range { start, end } = self.range;
        let Some(tail) = self.tail else {
            self.vec.drain(start..end);
            return;
        };
        let base = self.vec.as_mut_ptr();
        // SAFETY: the vector has been borrowed since `take`, so its `tail` items still lie at `end`.
        // The `Owned` that held the range borrowed `self`, so it is gone and the range is free.
        unsafe {
            base.add(end).copy_to(base.add(start), tail);
            self.vec.set_len(start + tail);
        }
    }
}

/// An array whose items can be taken where they lie.
pub(super) struct Inline<T, const N: usize> {
    slots: [MaybeUninit<T>; N],
    /// How many slots are initialised and owned here: all, or none once they are taken.
    len: usize,
}

impl<T, const N: usize> Inline<T, N> {
    pub(super) fn new(array: [T; N]) -> Self {
        Self { slots: array.map(MaybeUninit::new), len: N }
    }

    pub(super) fn as_slice(&self) -> &[T] {
        // SAFETY: the first `len` slots are initialised.
        unsafe { slice::from_raw_parts(self.slots.as_ptr().cast(), self.len) }
    }

    pub(super) fn take(&mut self) -> Owned<'_, T> {
        Owned(self.slots[..mem::take(&mut self.len)].iter_mut())
    }
}

impl<T, const N: usize> Drop for Inline<T, N> {
    fn drop(&mut self) {
        self.take();
    }
}

impl<T: Clone, const N: usize> Clone for Inline<T, N> {
    fn clone(&self) -> Self {
        match <&[T; N]>::try_from(self.as_slice()) {
            Ok(array) => Self::new(array.clone()),
            Err(_) => Self { slots: [const { MaybeUninit::uninit() }; N], len: 0 },
        }
    }
}

impl<T: fmt::Debug, const N: usize> fmt::Debug for Inline<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_slice().fmt(f)
    }
}
