//! Testing a block of up to 64 items into a bit mask, its *marks*. No item moves meanwhile.

use super::order::Order;
use super::partition::Front;
use super::prefetch::BLOCK_LEN;

/// The direction in which a pass reads memory. The CPU prefetches only while a pass keeps to one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Way {
    Up,
    Down,
}

/// Sets bit `i` if the item at `i`, of [`BLOCK_LEN`] at most, belongs in `front` of `pivot`.
#[inline(never)]
pub(super) fn of<T>(block: &[T], way: Way, pivot: &T, front: Front, order: &impl Order<T>) -> u64 {
    match front {
        Front::Less => accepted(block, way, |item| order.less(item, pivot)),
        Front::LessOrEqual => {
            all(block.len()) ^ accepted(block, way, |item| order.less(pivot, item))
        }
    }
}

/// The marks of a block of `len` items that are all accepted.
#[inline]
pub(super) fn all(len: usize) -> u64 {
    u64::MAX.unbounded_shr((BLOCK_LEN - len) as u32)
}

/// Sets bit `i` if `accepts` takes the item at `i`.
#[inline(always)]
pub(super) fn accepted<T>(block: &[T], way: Way, accepts: impl Fn(&T) -> bool) -> u64 {
    let push = |marks: u64, item: &T| 2 * marks + u64::from(accepts(item));
    let (groups, rest) = block.as_chunks::<8>();
    let mut marks = rest.iter().rev().fold(0, push).unbounded_shl(8 * groups.len() as u32);
    for turn in 0..groups.len() {
        let group = if way == Way::Up { turn } else { groups.len() - 1 - turn };
        let mut byte = 0;
        for index in (0..8).rev() {
            byte = push(byte, &groups[group][index]);
        }
        marks |= byte << (8 * group);
    }
    marks
}
