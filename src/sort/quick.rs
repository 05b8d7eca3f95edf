//! The unstable sort in place: serial partitions, parallel halves and a serial sort at the leaves.

use super::order::Order;
use super::{partition, pivot, tasks};

/// Many small leaves let the threads finish together.
const LEAVES_PER_THREAD: usize = 64;

const MIN_LEAF_LEN: usize = 1024;

pub(super) fn sort<T: Send>(items: &mut [T], order: &impl Order<T>) {
    let leaves = crate::current_num_threads() * LEAVES_PER_THREAD;
    let leaf_len = order.fast_len().unwrap_or((items.len() / leaves).max(MIN_LEAF_LEN));
    let depth = 2 * (items.len() / leaf_len + 1).ilog2() + 4;
    sort_above(items, None, leaf_len, depth, order);
}

/// `floor` is an earlier pivot that no item is less than; it is borrowed mutably because only one
/// thread may see it. After `depth` more partitions std takes over, which bounds the worst case.
fn sort_above<T: Send>(
    items: &mut [T],
    mut floor: Option<&mut T>,
    leaf_len: usize,
    depth: u32,
    order: &impl Order<T>,
) {
    let len = items.len();
    if len <= leaf_len || depth == 0 {
        return order.sort_unstable(items);
    }
    let chosen = pivot::choose(len, &|index| index, &|a, b| order.less(&items[a], &items[b]));
    items.swap(0, chosen);
    let (pivot, rest) = items.split_first_mut().expect("it is longer than a leaf");

    if floor.as_deref().is_some_and(|floor| !order.less(floor, pivot)) {
        // The pivot is a least item, so its equals are in place once they are at the front.
        let equals = partition::serial(rest, |item| !order.less(pivot, item));
        return sort_above(&mut rest[equals..], None, leaf_len, depth - 1, order);
    }
    let split = partition::serial(rest, |item| order.less(item, pivot));
    items.swap(0, split);
    let (lows, rest) = items.split_at_mut(split);
    let (pivot, highs) = rest.split_first_mut().expect("the pivot is there");
    tasks::fork(
        tasks::steps_to_sort(len),
        &mut || sort_above(lows, floor.take(), leaf_len, depth - 1, order),
        &mut || sort_above(highs, Some(pivot), leaf_len, depth - 1, order),
    );
}
