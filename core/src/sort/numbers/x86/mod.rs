//! The kernels for x86-64: one [`partition`] and one sorting [`network`], over any [`Vector`].

/// Implements [`Vector`] for `$name` with `$features` enabled, and makes its kernel table.
macro_rules! instruction_set {
    ($name:ident, $features:literal, $bytes:literal, $(unsafe fn $method:ident $arguments:tt $(-> $result:ty)? $body:block)*) => {
        impl<W: Word> Vector for $name<W> {
            type Word = W;
            const LANES: usize = $bytes / size_of::<W>();
            $(
                #[inline]
                #[target_feature(enable = $features)]
                unsafe fn $method $arguments $(-> $result)? $body
            )*

            #[inline(never)]
            #[target_feature(enable = $features)]
            unsafe fn sort_rows<const ROWS: usize>(words: &mut [W], coding: Coding<W>) {
                // SAFETY: the caller vouches for the CPU.
                unsafe { super::network::sort_rows::<Self, ROWS>(words, coding) }
            }
        }

        pub(in crate::sort::numbers) const fn table<W: Word>() -> Table<W> {
            #[target_feature(enable = $features)]
            fn partition<W: Word>(words: &mut [W], below: Below<W>) -> usize {
                // SAFETY: this function has the features.
                unsafe { super::partition::partition::<$name<W>>(words, below) }
            }

            #[target_feature(enable = $features)]
            fn is_sorted<W: Word>(words: &[W], coding: Coding<W>) -> bool {
                // SAFETY: this function has the features.
                unsafe { super::is_sorted::<$name<W>>(words, coding) }
            }

            Table {
                leaf_len: super::network::MAX_ROWS * $name::<W>::LANES,
                sort_leaf: super::network::sort::<$name<W>>,
                partition: partition::<W>,
                is_sorted: is_sorted::<W>,
            }
        }
    };
}

pub(super) mod avx2;
pub(super) mod avx512;
mod network;
mod partition;

use super::word::{Coding, Word};

/// A register of signed words.
///
/// # Safety
/// Every method needs the CPU features of its instruction set. Those that take a pointer also need
/// it to be valid for the lanes that they say they touch, which is all of them by default.
trait Vector: Copy {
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

    /// [`network::sort_rows`], compiled with the CPU features.
    unsafe fn sort_rows<const ROWS: usize>(words: &mut [Self::Word], coding: Coding<Self::Word>);
}

const fn is_wide<W>() -> bool {
    size_of::<W>() == 8
}

/// For each set of eight lanes, their numbers and then those of the other lanes.
static SPLITS: [[u8; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut set = 0usize;
    while set < 256 {
        let (mut lane, mut inside, mut outside) = (0, 0, set.count_ones() as usize);
        while lane < 8 {
            let place = if set >> lane & 1 == 1 { &mut inside } else { &mut outside };
            table[set][*place] = lane;
            *place += 1;
            lane += 1;
        }
        set += 1;
    }
    table
};

/// # Safety
/// The CPU has the features of `V`.
#[inline(always)]
unsafe fn is_sorted<V: Vector>(mut words: &[V::Word], coding: Coding<V::Word>) -> bool {
    while words.len() > V::LANES {
        // SAFETY: the caller vouches for the CPU, and a vector and one more word are left.
        unsafe {
            let (these, next) = (V::load(words.as_ptr()), V::load(words.as_ptr().add(1)));
            if next.keys(coding).less(these.keys(coding)) != 0 {
                return false;
            }
        }
        words = &words[V::LANES..];
    }
    words.is_sorted_by_key(|&word| coding.key(word))
}
