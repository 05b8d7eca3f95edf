//! Merging a few sorted items into the long run that they follow, which moves each item once.

use super::buffer::Buffer;
use super::gallop::gallop;
use super::order::Order;
use std::ptr;

/// Merges the runs before and from `middle` on this thread. Nothing moves until the last comparison.
pub(super) fn merge<T>(items: &mut [T], middle: usize, order: &impl Order<T>) {
    let ((run, tail), mut place) = (items.split_at(middle), 0);
    let place_of = |item| {
        place += gallop(middle - place, |index| !order.less(item, &run[place + index]));
        place
    };
    let places: Vec<usize> = tail.iter().map(place_of).collect();
    let mut buffer = Buffer::<T>::new(places.len());
    let (items, parked) = (items.as_mut_ptr(), buffer.slots().as_mut_ptr().cast::<T>());
    let mut end = middle;
    // SAFETY: whatever the order answered, the places rise and are at most `middle`. Before each
    // step there is a gap from `end` on for the parked items that are left, and nothing unwinds.
    unsafe {
        ptr::copy_nonoverlapping(items.add(middle), parked, places.len());
        for (index, &place) in places.iter().enumerate().rev() {
            ptr::copy(items.add(place), items.add(place + index + 1), end - place);
            ptr::copy_nonoverlapping(parked.add(index), items.add(place + index), 1);
            end = place;
        }
    }
}
