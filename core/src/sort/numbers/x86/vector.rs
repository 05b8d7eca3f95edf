//! What the kernels need of a vector register.

use crate::sort::numbers::word::{Coding, Word};

/// A register of signed words.
///
/// # Safety
/// Every method needs the CPU features of its instruction set. Those that take a pointer also need
/// it to be valid for the lanes that they say they touch, which is all of them by default.
pub(super) trait Vector: Copy {
    type Word: Word;
    const LANES: usize;

    unsafe fn splat(word: Self::Word) -> Self;
    unsafe fn load(from: *const Self::Word) -> Self;
    unsafe fn store(self, to: *mut Self::Word);
    /// Loads `count` lanes at most, and takes the others from `self`.
    unsafe fn load_first(self, from: *const Self::Word, count: usize) -> Self;
    /// Stores `count` lanes at most.
    unsafe fn store_first(self, to: *mut Self::Word, count: usize);
    /// Stores the lanes in `lows`, in order, from `front` on, and the others so that they end at
    /// `back`. It overwrites a whole vector at each place; the two must be the same or not overlap.
    unsafe fn store_split(self, lows: u32, front: *mut Self::Word, back: *mut Self::Word);

    unsafe fn xor(self, other: Self) -> Self;
    /// [`Coding::key`] of each lane.
    unsafe fn keys(self, coding: Coding<Self::Word>) -> Self;
    /// A bit for each lane in which `self` is less.
    unsafe fn less(self, other: Self) -> u32;
    unsafe fn min_max(self, other: Self) -> (Self, Self);
    /// Moves lane `i` to lane `i ^ bits`.
    unsafe fn swap_lanes(self, bits: usize) -> Self;
    /// Takes the lanes whose number has `bit` set from `other`.
    unsafe fn blend(self, other: Self, bit: usize) -> Self;
    /// Alternates the lanes of both, over two vectors.
    unsafe fn zip(self, other: Self) -> (Self, Self);

    /// [`sort_rows`](super::network::sort_rows), compiled with the CPU features.
    unsafe fn sort_rows<const ROWS: usize>(words: &mut [Self::Word], coding: Coding<Self::Word>);
}
