//! Lomuto's partition and insertion sort, which move items through a gap in place of swaps.

use super::order::Order;
use super::prefetch::{BLOCK_LEN, Prefetcher};
use std::mem::ManuallyDrop;
use std::{ptr, slice};

/// An item that was lifted out, and the gap that it fills when dropped.
struct Lifted<T> {
    item: ManuallyDrop<T>,
    gap: *mut T,
}

impl<T> Drop for Lifted<T> {
    fn drop(&mut self) {
        // SAFETY: the gap is a place in the slice that holds no item.
        unsafe { ptr::copy_nonoverlapping(&raw const *self.item, self.gap, 1) };
    }
}

/// Moves the items that `is_low` accepts to the front, and counts them. Each is tested once, before
/// it moves, and no branch depends on the answer.
#[inline(always)]
pub(super) fn partition<T>(items: &mut [T], is_low: impl Fn(&T) -> bool) -> usize {
    let Some(first_is_low) = items.first().map(&is_low) else { return 0 };
    let (start, len) = (items.as_mut_ptr(), items.len());
    let mut first_high = start;
    // SAFETY: before each step the slice is low items, high ones from `first_high` on, the gap, and
    // from `next` on items that have not moved; `next < len`. `lifted` closes the gap on return and
    // on unwinding.
    let lows = unsafe {
        let mut lifted = Lifted { item: ManuallyDrop::new(start.read()), gap: start };
        let mut step = |next: usize, is_low: bool| {
            let item = start.add(next);
            ptr::copy(first_high, lifted.gap, 1);
            ptr::copy_nonoverlapping(item, first_high, 1);
            lifted.gap = item;
            first_high = first_high.add(is_low.into());
        };
        let (mut next, mut prefetcher) = (1, Prefetcher::new(len));
        while len - next >= 4 {
            if next % BLOCK_LEN == 1 && len - next >= BLOCK_LEN {
                prefetcher.before(slice::from_raw_parts_mut(start.add(next), BLOCK_LEN));
            }
            // Tests that come before the stores need not wait for them.
            let test = |offset| is_low(&*start.add(next + offset));
            let answers = [test(0), test(1), test(2), test(3)];
            (0..4).for_each(|offset| step(next + offset, answers[offset]));
            next += 4;
        }
        (next..len).for_each(|next| step(next, is_low(&*start.add(next))));
        first_high.offset_from_unsigned(start)
    };
    items.swap(lows, len - 1);
    lows + usize::from(first_is_low)
}

/// Sorts stably, and fastest if `items` are few and nearly in order.
pub(super) fn insertion_sort<T>(items: &mut [T], order: &impl Order<T>) {
    let start = items.as_mut_ptr();
    for next in 1..items.len() {
        // SAFETY: the gap stays between `start` and `next`, and `lifted` closes it on unwinding too.
        // Only items in the slice and the lifted one are compared, never what the gap held.
        unsafe {
            let item = start.add(next);
            if !order.less(&*item, &*item.sub(1)) {
                continue;
            }
            let mut lifted = Lifted { item: ManuallyDrop::new(item.read()), gap: item };
            loop {
                ptr::copy_nonoverlapping(lifted.gap.sub(1), lifted.gap, 1);
                lifted.gap = lifted.gap.sub(1);
                if lifted.gap == start || !order.less(&lifted.item, &*lifted.gap.sub(1)) {
                    break;
                }
            }
        }
    }
}
