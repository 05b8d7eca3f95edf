//! Merging in place. Rotations cut a merge into short ones, which need only a little scratch space.

use super::order::Order;
use super::tasks::{self, PASS_LEN};
use super::{merge, monotonic};

/// The most bytes of items in a short merge.
const SHORT_BYTES: usize = 128 << 10;

/// Threads share a rotation of this many items, though that moves each twice.
const MIN_SHARED_ROTATION_LEN: usize = 1 << 18;

/// Merges the runs of `items`, which lie between neighbouring `bounds` counted from the first.
pub(super) fn merge_runs<T: Send>(items: &mut [T], bounds: &[usize], order: &impl Order<T>) {
    if bounds.len() > 2 {
        let (len, cut) = (items.len(), merge::most_central(bounds));
        let middle = bounds[cut] - bounds[0];
        let (front, back) = items.split_at_mut(middle);
        let mut sides = [(front, &bounds[..=cut]), (back, &bounds[cut..])];
        tasks::each(&mut sides, len, &|(side, bounds)| merge_runs(side, bounds, order));
        merge_two(items, middle, order);
    }
}

/// Merges the runs before and from `middle`. Only the stretch in which they overlap is moved.
pub(super) fn merge_two<T: Send>(items: &mut [T], middle: usize, order: &impl Order<T>) {
    let (left, right) = items.split_at(middle);
    let (Some(left_last), Some(right_first)) = (left.last(), right.first()) else { return };
    let start = left.partition_point(|item| !order.less(right_first, item));
    let end = middle + right.partition_point(|item| order.less(item, left_last));
    if start == middle || end == middle {
        return;
    }
    let (items, middle, len) = (&mut items[start..end], middle - start, end - start);
    if len <= (SHORT_BYTES / size_of::<T>()).clamp(2, PASS_LEN) {
        return merge::runs(items, &[0, middle, len], order);
    }
    let (left_cut, right_cut) = merge::cuts(&items[..middle], &items[middle..], order);
    rotate(&mut items[left_cut..middle + right_cut], middle - left_cut);
    let (front, back) = items.split_at_mut(left_cut + right_cut);
    let mut sides = [(front, left_cut), (back, middle - left_cut)];
    tasks::each(&mut sides, 4 * len, &|(side, middle)| merge_two(side, *middle, order));
}

/// Moves the first `count` items to the end.
fn rotate<T: Send>(items: &mut [T], count: usize) {
    let len = items.len();
    if len < MIN_SHARED_ROTATION_LEN || count == 0 || count == len {
        return items.rotate_left(count);
    }
    let (front, back) = items.split_at_mut(count);
    tasks::each(&mut [front, back], len, &|side| monotonic::reverse(side));
    monotonic::reverse(items);
}
