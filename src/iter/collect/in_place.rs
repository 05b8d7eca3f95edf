//! Collecting a known number of items straight into their places.

use crate::iter::ParallelIterator;
use crate::iter::engine::{self, Position, Sink};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::{ptr, slice};

/// Appends the `len` items of an iterator whose `opt_len` is `len`.
pub(super) fn extend<I: ParallelIterator>(vec: &mut Vec<I::Item>, len: usize, iter: I) {
    vec.reserve(len);
    let slots = Slots::new(&mut vec.spare_capacity_mut()[..len]);
    let filled = engine::run(iter, &slots);
    assert!(
        filled.start == 0 && filled.len == len,
        "a parallel iterator promised {len} items but yielded {}",
        filled.len
    );
    std::mem::forget(filled);
    // SAFETY: the first `len` spare slots are initialised, and their last owner was just forgotten.
    unsafe { vec.set_len(vec.len() + len) };
}

/// Uninitialised memory. Each block writes only to the indices that the driver gave it, and the
/// driver gives no index twice.
struct Slots<'a, T> {
    base: *mut T,
    len: usize,
    buffer: PhantomData<&'a mut [MaybeUninit<T>]>,
}

// SAFETY: threads use it only to move items into slots that are theirs alone.
unsafe impl<T: Send> Sync for Slots<'_, T> {}

impl<'a, T> Slots<'a, T> {
    fn new(buffer: &'a mut [MaybeUninit<T>]) -> Self {
        Self { base: buffer.as_mut_ptr().cast(), len: buffer.len(), buffer: PhantomData }
    }
}

/// Owns the initialised items `start..start + len` of the buffer.
struct Filled<'a, T> {
    base: *mut T,
    start: usize,
    len: usize,
    buffer: PhantomData<&'a mut [T]>,
}

// SAFETY: it owns its items, as a `Vec` would.
unsafe impl<T: Send> Send for Filled<'_, T> {}

impl<T> Drop for Filled<'_, T> {
    fn drop(&mut self) {
        // SAFETY: the range is in bounds and initialised, and nothing else owns it.
        unsafe {
            ptr::slice_from_raw_parts_mut(self.base.add(self.start), self.len).drop_in_place()
        }
    }
}

impl<'a, T: Send> Sink<T> for Slots<'a, T> {
    type Acc = Filled<'a, T>;
    type Out = Filled<'a, T>;

    fn start(&self, at: &Position<'_>) -> Self::Acc {
        let start = at.indices().start.min(self.len);
        Filled { base: self.base, start, len: 0, buffer: PhantomData }
    }

    #[inline]
    fn feed(
        &self,
        mut acc: Self::Acc,
        items: impl Iterator<Item = T>,
        at: &Position<'_>,
    ) -> Self::Acc {
        let (next, block) = (acc.start + acc.len, at.indices());
        // A gap is left where the loop was stopped, and `extend` will refuse the result.
        if block.start <= next && next <= block.end && block.end <= self.len {
            // SAFETY: the range is in bounds, belongs to this block, and lies past what is filled.
            let free: &mut [MaybeUninit<T>] =
                unsafe { slice::from_raw_parts_mut(self.base.add(next).cast(), block.end - next) };
            free.iter_mut().zip(items).for_each(|(slot, item)| {
                slot.write(item);
                acc.len += 1;
            });
        }
        acc
    }

    fn finish(&self, acc: Self::Acc, _: &Position<'_>) -> Self::Out {
        acc
    }

    fn append(&self, mut acc: Self::Acc, mut right: Self::Out, _: &Position<'_>) -> Self::Acc {
        if acc.start + acc.len == right.start {
            acc.len += std::mem::take(&mut right.len);
        }
        acc
    }
}
