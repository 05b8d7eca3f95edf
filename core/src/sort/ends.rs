//! The partition of small items. It moves a block from each end of the slice to a buffer, which
//! leaves room at both ends. Then it moves every item once, to the front or the back.
//!
//! No branch depends on an item. Unlike in Lomuto's partition, no load depends on an earlier store.

use super::prefetch::{self, Prefetcher};
use std::hint::select_unpredictable;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::Range;
use std::{ptr, slice};

const BLOCK_LEN: usize = if cfg!(miri) { 5 } else { prefetch::BLOCK_LEN };

/// A slice of low items, room, items that are `unread`, room, and high items. The room is as much as
/// the `lifted` items need, and they fill it when this is dropped.
struct Ends<T> {
    start: *mut T,
    lows: usize,
    /// As far from `start` as there are items to place. The highs begin `lows` after it.
    top: *mut T,
    unread: Range<*mut T>,
    lifted: Range<*mut T>,
}

impl<T> Ends<T> {
    /// # Safety
    /// `item` has just been taken off `unread` or `lifted`, and both ends have room.
    #[inline(always)]
    unsafe fn place(&mut self, item: *const T, is_low: bool) {
        // SAFETY: these are the first and the last place between the lows and the highs.
        unsafe {
            self.top = self.top.sub(1);
            ptr::copy(item, select_unpredictable(is_low, self.start, self.top).add(self.lows), 1);
        }
        self.lows += usize::from(is_low);
    }
}

impl<T> Drop for Ends<T> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: the unread and the lifted items together fill what lies between lows and highs.
        unsafe {
            let (room, unread) = (self.start.add(self.lows), len_of(&self.unread));
            ptr::copy(self.unread.start, room, unread);
            ptr::copy_nonoverlapping(self.lifted.start, room.add(unread), len_of(&self.lifted));
        }
    }
}

#[inline(always)]
fn len_of<T>(range: &Range<*mut T>) -> usize {
    (range.end.addr() - range.start.addr()) / size_of::<T>()
}

/// Calls `step` that many times, four to a branch.
#[inline(always)]
fn times(count: usize, mut step: impl FnMut()) {
    for _ in 0..count / 4 {
        step();
        step();
        step();
        step();
    }
    (0..count % 4).for_each(|_| step());
}

/// Moves the items that `is_low` accepts to the front, and counts them. `T` must not be zero-sized.
/// Each item is tested once, before it is placed.
#[inline(always)]
pub(super) fn partition<T>(items: &mut [T], is_low: impl Fn(&T) -> bool) -> usize {
    let (len, Range { start, end }) = (items.len(), items.as_mut_ptr_range());
    let mut buffer = MaybeUninit::<[T; 2 * BLOCK_LEN]>::uninit();
    let (buffer, mut prefetcher) = (buffer.as_mut_ptr().cast::<T>(), Prefetcher::new(len));
    let [front, back] = if len > 2 * BLOCK_LEN { [BLOCK_LEN; 2] } else { [len, 0] };
    // SAFETY: while any item is unread the room is two blocks. A block is read at the end that has
    // less, so the other has a block's worth, and this one gains a place with each item. An item
    // stays unread or lifted until its test has returned, so `ends` can always put all back.
    unsafe {
        ptr::copy_nonoverlapping(start, buffer, front);
        if back > 0 {
            ptr::copy_nonoverlapping(end.sub(back), buffer.add(front), back);
        }
        let (unread, lifted) = (start.add(front)..end.sub(back), buffer..buffer.add(front + back));
        let mut ends = Ends { start, lows: 0, top: end, unread, lifted };
        while !ends.unread.is_empty() {
            let count = len_of(&ends.unread).min(BLOCK_LEN);
            if len_of(&(start.add(ends.lows)..ends.unread.start)) <= BLOCK_LEN {
                prefetcher.before(slice::from_raw_parts_mut(ends.unread.start, count));
                times(count, || {
                    let (item, is_low) = (ends.unread.start, is_low(&*ends.unread.start));
                    ends.unread.start = item.add(1);
                    ends.place(item, is_low);
                });
            } else {
                prefetcher.before(slice::from_raw_parts_mut(ends.unread.end.sub(count), count));
                times(count, || {
                    let (item, is_low) = (ends.unread.end.sub(1), is_low(&*ends.unread.end.sub(1)));
                    ends.unread.end = item;
                    ends.place(item, is_low);
                });
            }
        }
        times(len_of(&ends.lifted), || {
            let (item, is_low) = (ends.lifted.start, is_low(&*ends.lifted.start));
            ends.lifted.start = item.add(1);
            ends.place(item, is_low);
        });
        ManuallyDrop::new(ends).lows
    }
}
