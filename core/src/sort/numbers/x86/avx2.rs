//! Vectors of 256 bits. Shuffles and masks work on 32-bit cells, of which a wide lane has two.

use super::vector::Vector;
use super::{SPLITS, is_wide};
use crate::sort::numbers::table::Table;
use crate::sort::numbers::word::{Below, Coding, Word};
use std::arch::x86_64::*;
use std::marker::PhantomData;

#[derive(Clone, Copy)]
struct Avx2<W>(__m256i, PhantomData<W>);

/// [`SPLITS`] for four wide lanes, by cell.
static WIDE_SPLITS: [[u32; 8]; 16] = {
    let mut table = [[0; 8]; 16];
    let mut entry = 0;
    while entry < 16 * 8 {
        let (set, cell) = (entry / 8, entry % 8);
        table[set][cell] = 2 * SPLITS[set][cell / 2] as u32 + cell as u32 % 2;
        entry += 1;
    }
    table
};

impl<W: Word> Avx2<W> {
    #[inline(always)]
    fn of(bits: __m256i) -> Self {
        Self(bits, PhantomData)
    }

    /// Each cell's own number, and in every cell the number of cells in `lanes`.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn cells(lanes: usize) -> (__m256i, __m256i) {
        let count = lanes * size_of::<W>() / 4;
        (_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32(count as i32))
    }

    /// The mask of the first `count` lanes, or of all.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn first(count: usize) -> __m256i {
        let (numbers, count) = Self::cells(count.min(Self::LANES));
        _mm256_cmpgt_epi32(count, numbers)
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn greater(a: __m256i, b: __m256i) -> __m256i {
        if is_wide::<W>() { _mm256_cmpgt_epi64(a, b) } else { _mm256_cmpgt_epi32(a, b) }
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn all(word: W) -> __m256i {
        let value: i64 = word.into();
        if is_wide::<W>() { _mm256_set1_epi64x(value) } else { _mm256_set1_epi32(value as i32) }
    }
}

instruction_set! {
    Avx2, "avx2,popcnt", 32,

    unsafe fn splat(word: W) -> Self {
        Self::of(Self::all(word))
    }

    unsafe fn load(from: *const W) -> Self {
        // SAFETY: the caller vouches for the pointer.
        Self::of(unsafe { _mm256_loadu_si256(from.cast()) })
    }

    unsafe fn store(self, to: *mut W) {
        // SAFETY: the caller vouches for the pointer.
        unsafe { _mm256_storeu_si256(to.cast(), self.0) }
    }

    unsafe fn load_first(self, from: *const W, count: usize) -> Self {
        let mask = Self::first(count);
        // SAFETY: the caller vouches for the lanes in the mask, and no others are touched.
        let loaded = unsafe { _mm256_maskload_epi32(from.cast(), mask) };
        Self::of(_mm256_blendv_epi8(self.0, loaded, mask))
    }

    unsafe fn store_first(self, to: *mut W, count: usize) {
        // SAFETY: the caller vouches for the lanes in the mask, and no others are touched.
        unsafe {
            if is_wide::<W>() {
                _mm256_maskstore_epi64(to.cast(), Self::first(count), self.0);
            } else {
                _mm256_maskstore_epi32(to.cast(), Self::first(count), self.0);
            }
        }
    }

    unsafe fn store_split(self, lows: u32, front: *mut W, back: *mut W) {
        // SAFETY: each load is of one table entry; the caller vouches for a vector at each place.
        unsafe {
            let order = if is_wide::<W>() {
                _mm256_loadu_si256(WIDE_SPLITS[lows as usize % 16].as_ptr().cast())
            } else {
                _mm256_cvtepu8_epi32(_mm_loadl_epi64(SPLITS[lows as usize % 256].as_ptr().cast()))
            };
            let split = Self::of(_mm256_permutevar8x32_epi32(self.0, order));
            split.store(front);
            split.store(back.sub(Self::LANES));
        }
    }

    unsafe fn xor(self, other: Self) -> Self {
        Self::of(_mm256_xor_si256(self.0, other.0))
    }

    unsafe fn keys(self, coding: Coding<W>) -> Self {
        let signs = Self::greater(_mm256_setzero_si256(), self.0);
        let extra = _mm256_and_si256(signs, Self::all(coding.if_positive ^ coding.if_negative));
        Self::of(_mm256_xor_si256(_mm256_xor_si256(self.0, Self::all(coding.if_positive)), extra))
    }

    unsafe fn less(self, other: Self) -> u32 {
        let less = Self::greater(other.0, self.0);
        if is_wide::<W>() {
            _mm256_movemask_pd(_mm256_castsi256_pd(less)) as u32
        } else {
            _mm256_movemask_ps(_mm256_castsi256_ps(less)) as u32
        }
    }

    unsafe fn min_max(self, other: Self) -> (Self, Self) {
        let (a, b) = (self.0, other.0);
        if is_wide::<W>() {
            let swap = _mm256_and_si256(_mm256_xor_si256(a, b), Self::greater(a, b));
            (Self::of(_mm256_xor_si256(a, swap)), Self::of(_mm256_xor_si256(b, swap)))
        } else {
            (Self::of(_mm256_min_epi32(a, b)), Self::of(_mm256_max_epi32(a, b)))
        }
    }

    unsafe fn swap_lanes(self, bits: usize) -> Self {
        let (numbers, bits) = Self::cells(bits);
        Self::of(_mm256_permutevar8x32_epi32(self.0, _mm256_xor_si256(numbers, bits)))
    }

    unsafe fn blend(self, other: Self, bit: usize) -> Self {
        let (numbers, bit) = Self::cells(bit);
        let has_bit = _mm256_cmpeq_epi32(_mm256_and_si256(numbers, bit), bit);
        Self::of(_mm256_blendv_epi8(self.0, other.0, has_bit))
    }

    unsafe fn zip(self, other: Self) -> (Self, Self) {
        let (a, b) = (self.0, other.0);
        // Unpacking works within each 128-bit half.
        let (low, high) = if is_wide::<W>() {
            (_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b))
        } else {
            (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b))
        };
        let front = _mm256_permute2x128_si256::<0x20>(low, high);
        (Self::of(front), Self::of(_mm256_permute2x128_si256::<0x31>(low, high)))
    }
}
