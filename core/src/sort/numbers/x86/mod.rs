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
mod vector;

use super::word::Coding;
use vector::Vector;

const fn is_wide<W>() -> bool {
    size_of::<W>() == 8
}

/// For each mask of eight lanes, a shuffle: the numbers of the lanes in the mask, then of the
/// others.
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
