//! The stable partition, which sorts items with many equals in few passes.
//!
//! All items are tested before any moves, so the pivot can stay in its place.

use super::buffer::Buffer;
use super::marks::{self, Way};
use super::order::Order;
use super::partition::Front;
use super::prefetch::BLOCK_LEN;
use std::hint::select_unpredictable;
use std::ptr;

/// The space for partitions of a slice and of its parts.
pub(super) struct Splitter<T> {
    highs: Buffer<T>,
    /// The marks of each block, and its length.
    blocks: Vec<(u64, usize)>,
}

impl<T> Splitter<T> {
    pub(super) fn new(len: usize) -> Self {
        Self { highs: Buffer::new(len), blocks: Vec::with_capacity(len / BLOCK_LEN + 3) }
    }

    /// Moves the `front` items, as compared with the one at `pivot`, to the front, and keeps the
    /// order on each side. Returns their number, and where the pivot is now.
    pub(super) fn split(
        &mut self,
        items: &mut [T],
        pivot: usize,
        front: Front,
        order: &impl Order<T>,
    ) -> (usize, usize) {
        self.blocks.clear();
        let mut mark = |part: &[T]| {
            let mut lows = 0;
            for block in part.chunks(BLOCK_LEN) {
                let marks = marks::of(block, Way::Up, &items[pivot], front, order);
                self.blocks.push((marks, block.len()));
                lows += marks.count_ones() as usize;
            }
            (lows, self.blocks.len())
        };
        let ((before, place), (after, _)) = (mark(&items[..pivot]), mark(&items[pivot + 1..]));
        let is_low = front == Front::LessOrEqual;
        self.blocks.insert(place, (is_low.into(), 1));
        let lows = before + after + usize::from(is_low);
        if 0 < lows && lows < items.len() {
            self.separate(items);
        }
        (lows, if is_low { before } else { lows + pivot - before })
    }

    /// The blocks tile `items`.
    fn separate(&mut self, items: &mut [T]) {
        let highs = self.highs.slots()[..items.len()].as_mut_ptr().cast::<T>();
        let mut next = items.as_mut_ptr();
        let (mut low, mut high) = (next, highs);
        // SAFETY: each item goes once to the end of the lows, which is not after its own place, or
        // to the buffer, which fits all. That leaves a gap for the highs, and nothing unwinds.
        unsafe {
            for &(mut marks, len) in &self.blocks {
                if marks == 0 || marks == marks::all(len) {
                    let end = if marks == 0 { &mut high } else { &mut low };
                    ptr::copy(next, *end, len);
                    (*end, next) = (end.add(len), next.add(len));
                    continue;
                }
                for _ in 0..len {
                    let is_low = marks & 1 == 1;
                    ptr::copy(next, select_unpredictable(is_low, low, high), 1);
                    (low, high) = (low.add(is_low.into()), high.add((!is_low).into()));
                    (next, marks) = (next.add(1), marks >> 1);
                }
            }
            ptr::copy_nonoverlapping(highs, low, high.offset_from_unsigned(highs));
        }
    }
}
