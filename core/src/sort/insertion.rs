//! Insertion sort. It shifts items into a gap instead of swapping them.

use super::order::Order;
use std::mem::ManuallyDrop;
use std::ptr;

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

/// Sorts stably, and fastest if `items` are few and nearly in order.
pub(super) fn sort<T>(items: &mut [T], order: &impl Order<T>) {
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
