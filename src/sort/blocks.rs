//! Hoare's partition, a block at a time and without a branch on any answer.
//!
//! The answers for a block are gathered as bits before anything moves. So no comparison waits for
//! an earlier one. Few items move but the misplaced ones, which keeps nearly sorted input so.

use super::prefetch::{BLOCK_LEN, Prefetcher};

const _: () = assert!(BLOCK_LEN <= u64::BITS as usize, "a block's answers fit one word");

/// Answers are gathered in groups, which do not wait for each other either.
const GROUP_LEN: usize = 8;

/// Moves the items that `is_low` accepts to the front, and counts them. Each is tested once.
pub(super) fn partition<T>(items: &mut [T], is_low: impl Fn(&T) -> bool) -> usize {
    let (mut unread, mut split, mut prefetcher) = (items, 0, Prefetcher::default());
    let (mut front, mut back) = (Block::<T, false>::empty(), Block::<T, true>::empty());
    while !unread.is_empty() {
        let len = unread.len().min(BLOCK_LEN);
        let items;
        if front.misplaced == 0 {
            (items, unread) = unread.split_at_mut(len);
            prefetcher.before(items);
            front = Block::test(items, |item| !is_low(item));
            split += len;
        } else {
            (unread, items) = unread.split_at_mut(unread.len() - len);
            prefetcher.before(items);
            back = Block::test(items, &is_low);
        }
        while front.misplaced != 0 && back.misplaced != 0 {
            std::mem::swap(front.take_outermost(), back.take_outermost());
        }
    }
    // At most one block has any left, and it touches the split.
    split - front.move_rest_inwards() + back.move_rest_inwards()
}

/// Tested items from one end of the slice.
struct Block<'a, T, const AT_BACK: bool> {
    items: &'a mut [T],
    /// A bit for each item that belongs at the other end, by its depth from this end.
    misplaced: u64,
}

impl<'a, T, const AT_BACK: bool> Block<'a, T, AT_BACK> {
    fn empty() -> Self {
        Self { items: &mut [], misplaced: 0 }
    }

    #[inline(always)]
    fn index(len: usize, depth: usize) -> usize {
        if AT_BACK { len - 1 - depth } else { depth }
    }

    #[inline(always)]
    fn test(items: &'a mut [T], is_misplaced: impl Fn(&T) -> bool) -> Self {
        let len = items.len();
        let bits = |len, first: usize, count: usize| {
            let answer = |offset| is_misplaced(&items[Self::index(len, first + offset)]);
            (0..count).rfold(0, |bits, offset| 2 * bits + u64::from(answer(offset))) << first
        };
        let misplaced = if len == BLOCK_LEN {
            let group = |number| bits(BLOCK_LEN, number * GROUP_LEN, GROUP_LEN);
            (0..BLOCK_LEN / GROUP_LEN).fold(0, |all, number| all | group(number))
        } else {
            bits(len, 0, len)
        };
        Self { items, misplaced }
    }

    #[inline(always)]
    fn take_outermost(&mut self) -> &mut T {
        let depth = self.misplaced.trailing_zeros() as usize;
        self.misplaced &= self.misplaced - 1;
        &mut self.items[Self::index(self.items.len(), depth)]
    }

    /// Gathers the misplaced items at the inner end, and counts them.
    fn move_rest_inwards(mut self) -> usize {
        let (len, mut moved) = (self.items.len(), 0);
        while let Some(depth) = self.misplaced.checked_ilog2() {
            self.misplaced ^= 1 << depth;
            moved += 1;
            self.items.swap(Self::index(len, depth as usize), Self::index(len, len - moved));
        }
        moved
    }
}
