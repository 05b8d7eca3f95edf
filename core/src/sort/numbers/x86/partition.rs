//! Partitioning in place, a vector at a time.
//!
//! A batch from each end is set aside, which opens two gaps. Each further batch is read next to the
//! smaller gap, so both have room for it: its low words fill the front gap and the rest the back.

use super::vector::Vector;
use crate::sort::numbers::word::Below;
use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};

/// Vectors read for each choice of a side, a branch that cannot be predicted.
const BATCH: usize = 8;

/// How far ahead of each side's reads its memory is requested, in bytes. The hardware loses track
/// of two streams that take turns at random.
const PREFETCH_DISTANCE: usize = 4096;

const CACHE_LINE: usize = 64;

/// Moves the words that `below` accepts to the front, and counts them.
///
/// # Safety
/// The CPU has the features of `V`.
#[inline(always)]
pub(super) unsafe fn partition<V: Vector>(words: &mut [V::Word], below: Below<V::Word>) -> usize {
    assert!(words.len() >= 2 * BATCH * V::LANES);
    let std::ops::Range { start, end } = words.as_mut_ptr_range();
    // SAFETY: the caller vouches for the CPU. Between reads the gaps add up to two batches, so
    // after one both have room for all that was read. Once nothing is unread they are one gap,
    // which is a whole number of vectors after the ragged rest is placed.
    unsafe {
        let mut state = State::<V> {
            front: start,
            unread: start.add(BATCH * V::LANES),
            unread_end: end.sub(BATCH * V::LANES),
            back: end,
            flip: V::splat(below.flip),
            limit: V::splat(below.limit),
        };
        let aside = [load::<V, BATCH>(start), load::<V, BATCH>(state.unread_end)];
        state.drain::<BATCH>();
        state.drain::<1>();
        // The load runs on into the back batch's old place; those lanes are ignored.
        state.place(V::load(state.unread), state.unread_len());
        for batch in aside {
            for vector in batch {
                state.place(vector, V::LANES);
            }
        }
        state.front.offset_from_unsigned(start)
    }
}

/// In address order: low words, `front`, a gap, the unread words, a gap, `back`, high words.
struct State<V: Vector> {
    front: *mut V::Word,
    unread: *mut V::Word,
    unread_end: *mut V::Word,
    back: *mut V::Word,
    flip: V,
    limit: V,
}

impl<V: Vector> State<V> {
    #[inline(always)]
    fn unread_len(&self) -> usize {
        (self.unread_end.addr() - self.unread.addr()) / size_of::<V::Word>()
    }

    /// Places `COUNT` vectors at a time, while there are as many.
    ///
    /// # Safety
    /// The gaps add up to `2 * COUNT` vectors or more.
    #[inline(always)]
    unsafe fn drain<const COUNT: usize>(&mut self) {
        while self.unread_len() >= COUNT * V::LANES {
            // SAFETY: the words are unread, and reading widens the smaller gap to fit them.
            unsafe {
                let (from, ahead);
                if self.unread.offset_from(self.front) <= self.back.offset_from(self.unread_end) {
                    from = self.unread;
                    self.unread = from.add(COUNT * V::LANES);
                    ahead = from.wrapping_byte_add(PREFETCH_DISTANCE);
                } else {
                    from = self.unread_end.sub(COUNT * V::LANES);
                    self.unread_end = from;
                    ahead = from.wrapping_byte_sub(PREFETCH_DISTANCE);
                }
                for line in 0..COUNT * size_of::<V>() / CACHE_LINE {
                    _mm_prefetch::<_MM_HINT_T0>(ahead.wrapping_byte_add(line * CACHE_LINE).cast());
                }
                for vector in load::<V, COUNT>(from) {
                    self.place(vector, V::LANES);
                }
            }
        }
    }

    /// Places the first `count` lanes of `vector`.
    ///
    /// # Safety
    /// There is a free vector at `front` and one before `back`, the same one or disjoint.
    #[inline(always)]
    unsafe fn place(&mut self, vector: V, count: usize) {
        let (all, used) = ((1u32 << V::LANES) - 1, (1u32 << count) - 1);
        // SAFETY: the caller's contract.
        unsafe {
            let lows = vector.xor(self.flip).less(self.limit) & used;
            // Unused lanes land after the low ones, in what stays a gap.
            vector.store_split(lows | (all & !used), self.front, self.back);
            let low_count = lows.count_ones() as usize;
            self.front = self.front.add(low_count);
            self.back = self.back.sub(count).add(low_count);
        }
    }
}

/// # Safety
/// `from` is valid for `COUNT` vectors.
#[inline(always)]
unsafe fn load<V: Vector, const COUNT: usize>(from: *const V::Word) -> [V; COUNT] {
    // SAFETY: the caller's contract.
    unsafe {
        let mut vectors = [V::load(from); COUNT];
        for (index, vector) in vectors.iter_mut().enumerate() {
            *vector = V::load(from.add(index * V::LANES));
        }
        vectors
    }
}
