//! Vectors of 512 bits.

use super::vector::Vector;
use super::{SPLITS, is_wide};
use crate::sort::numbers::table::Table;
use crate::sort::numbers::word::{Below, Coding, Word};
use std::arch::x86_64::*;
use std::marker::PhantomData;

#[derive(Clone, Copy)]
struct Avx512<W>(__m512i, PhantomData<W>);

impl<W: Word> Avx512<W> {
    #[inline(always)]
    fn of(bits: __m512i) -> Self {
        Self(bits, PhantomData)
    }

    /// The mask of the first `count` lanes, or of all.
    #[inline(always)]
    fn first(count: usize) -> u32 {
        (1 << count.min(Self::LANES)) - 1
    }

    /// Each lane's own number.
    #[inline]
    #[target_feature(enable = "avx512f")]
    fn numbers() -> __m512i {
        if is_wide::<W>() {
            _mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7)
        } else {
            _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
        }
    }

    #[inline]
    #[target_feature(enable = "avx512f")]
    fn all(value: i64) -> __m512i {
        if is_wide::<W>() { _mm512_set1_epi64(value) } else { _mm512_set1_epi32(value as i32) }
    }
}

instruction_set! {
    Avx512, "avx512f,avx512dq,avx512vl,popcnt", 64,

    unsafe fn splat(word: W) -> Self {
        Self::of(Self::all(word.into()))
    }

    unsafe fn load(from: *const W) -> Self {
        // SAFETY: the caller vouches for the pointer.
        Self::of(unsafe { _mm512_loadu_si512(from.cast()) })
    }

    unsafe fn store(self, to: *mut W) {
        // SAFETY: the caller vouches for the pointer.
        unsafe { _mm512_storeu_si512(to.cast(), self.0) }
    }

    unsafe fn load_first(self, from: *const W, count: usize) -> Self {
        // SAFETY: the caller vouches for the lanes in the mask, and no others are touched.
        Self::of(unsafe {
            if is_wide::<W>() {
                _mm512_mask_loadu_epi64(self.0, Self::first(count) as u8, from.cast())
            } else {
                _mm512_mask_loadu_epi32(self.0, Self::first(count) as u16, from.cast())
            }
        })
    }

    unsafe fn store_first(self, to: *mut W, count: usize) {
        // SAFETY: the caller vouches for the lanes in the mask, and no others are touched.
        unsafe {
            if is_wide::<W>() {
                _mm512_mask_storeu_epi64(to.cast(), Self::first(count) as u8, self.0);
            } else {
                _mm512_mask_storeu_epi32(to.cast(), Self::first(count) as u16, self.0);
            }
        }
    }

    // Compressing straight to memory is slower, even on Zen 5.
    unsafe fn store_split(self, lows: u32, front: *mut W, back: *mut W) {
        // SAFETY: the load is of one table entry; the caller vouches for a vector at each place.
        unsafe {
            let split = Self::of(if is_wide::<W>() {
                let order = _mm_loadl_epi64(SPLITS[usize::from(lows as u8)].as_ptr().cast());
                _mm512_permutexvar_epi64(_mm512_cvtepu8_epi64(order), self.0)
            } else {
                let highs = Self::of(_mm512_maskz_compress_epi32(!lows as u16, self.0));
                _mm512_mask_compress_epi32(highs.swap_lanes(15).0, lows as u16, self.0)
            });
            split.store(front);
            split.store(back.sub(Self::LANES));
        }
    }

    unsafe fn xor(self, other: Self) -> Self {
        Self::of(_mm512_xor_si512(self.0, other.0))
    }

    unsafe fn keys(self, coding: Coding<W>) -> Self {
        let signs =
            if is_wide::<W>() { _mm512_srai_epi64::<63>(self.0) } else { _mm512_srai_epi32::<31>(self.0) };
        let extra = _mm512_and_si512(signs, Self::all((coding.if_positive ^ coding.if_negative).into()));
        Self::of(_mm512_xor_si512(_mm512_xor_si512(self.0, Self::all(coding.if_positive.into())), extra))
    }

    unsafe fn less(self, other: Self) -> u32 {
        if is_wide::<W>() {
            _mm512_cmplt_epi64_mask(self.0, other.0).into()
        } else {
            _mm512_cmplt_epi32_mask(self.0, other.0).into()
        }
    }

    unsafe fn min_max(self, other: Self) -> (Self, Self) {
        let (a, b) = (self.0, other.0);
        if is_wide::<W>() {
            (Self::of(_mm512_min_epi64(a, b)), Self::of(_mm512_max_epi64(a, b)))
        } else {
            (Self::of(_mm512_min_epi32(a, b)), Self::of(_mm512_max_epi32(a, b)))
        }
    }

    unsafe fn swap_lanes(self, bits: usize) -> Self {
        let order = _mm512_xor_si512(Self::numbers(), Self::all(bits as i64));
        Self::of(if is_wide::<W>() {
            _mm512_permutexvar_epi64(order, self.0)
        } else {
            _mm512_permutexvar_epi32(order, self.0)
        })
    }

    unsafe fn blend(self, other: Self, bit: usize) -> Self {
        let (numbers, bit) = (Self::numbers(), Self::all(bit as i64));
        Self::of(if is_wide::<W>() {
            _mm512_mask_blend_epi64(_mm512_test_epi64_mask(numbers, bit), self.0, other.0)
        } else {
            _mm512_mask_blend_epi32(_mm512_test_epi32_mask(numbers, bit), self.0, other.0)
        })
    }

    unsafe fn zip(self, other: Self) -> (Self, Self) {
        let (a, b) = (self.0, other.0);
        if is_wide::<W>() {
            let front = _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11);
            let back = _mm512_add_epi64(front, Self::all(4));
            let zip = |order| Self::of(_mm512_permutex2var_epi64(a, order, b));
            (zip(front), zip(back))
        } else {
            let front = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
            let back = _mm512_add_epi32(front, Self::all(8));
            let zip = |order| Self::of(_mm512_permutex2var_epi32(a, order, b));
            (zip(front), zip(back))
        }
    }
}
