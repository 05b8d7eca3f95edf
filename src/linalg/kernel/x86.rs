//! AVX2 and AVX-512 vectors, and the kernels compiled for each.

use super::table::Kernels;
use super::tile::{self, Strips};
use super::vector::Vector;
use super::{copy, dot, stepped};
use crate::linalg::matrix::{Matrix, MatrixMut};
use crate::linalg::product::Product;
use std::arch::x86_64::*;

/// Implements [`Vector`] from the expression for each method, and builds the table of kernels.
macro_rules! kernels {
    (
        $table:ident: $features:literal, $vector:ty = [$element:ty; $lanes:literal],
        tile row: $per_tile_row:literal, mask: $mask:ty,
        $(fn $method:ident($($argument:tt)*) $(-> $result:ty)? = $body:expr;)*
    ) => {
        impl Vector for $vector {
            type Element = $element;
            type Mask = $mask;

            const LANES: usize = $lanes;
            const PER_TILE_ROW: usize = $per_tile_row;

            $(#[inline(always)]
            unsafe fn $method($($argument)*) $(-> $result)? {
                // SAFETY: the trait's contract is that of these intrinsics.
                #[allow(unused_unsafe)]
                unsafe { $body }
            })*
        }

        pub(super) static $table: Kernels<$element> = {
            #[target_feature(enable = $features)]
            unsafe fn strips<const ROWS: usize>(job: &mut Strips<'_, $element>, count: usize) {
                // SAFETY: the same contract.
                unsafe { tile::strips::<$vector, ROWS>(job, count) }
            }

            #[target_feature(enable = $features)]
            unsafe fn dots(product: Product<'_, $element>) {
                // SAFETY: the same contract.
                unsafe { dot::dots::<$vector>(product) }
            }

            #[target_feature(enable = $features)]
            unsafe fn copy_rows(from: Matrix<'_, $element>, to: MatrixMut<'_, $element>) {
                // SAFETY: the same contract.
                unsafe { copy::from_rows::<$vector>(from, to) }
            }

            #[target_feature(enable = $features)]
            unsafe fn copy_cols(from: Matrix<'_, $element>, to: MatrixMut<'_, $element>) {
                // SAFETY: the same contract.
                unsafe { copy::from_cols::<$vector>(from, to) }
            }

            #[target_feature(enable = $features)]
            unsafe fn copy_steps(from: Matrix<'_, $element>, to: MatrixMut<'_, $element>) {
                // SAFETY: the same contract.
                unsafe { stepped::copy::<$vector>(from, to) }
            }

            Kernels {
                lanes: $lanes,
                tile_cols: $per_tile_row * $lanes,
                dot_cols: $per_tile_row,
                strips: [
                    strips::<1>, strips::<2>, strips::<3>, strips::<4>,
                    strips::<5>, strips::<6>, strips::<7>, strips::<8>,
                ],
                dots,
                copy_rows,
                copy_cols,
                copy_steps,
            }
        };
    };
}

kernels! {
    AVX512_F64: "avx512f,avx512dq,avx512vl", __m512d = [f64; 8],
    tile row: 4, mask: __mmask8,
    fn zero() -> Self = _mm512_setzero_pd();
    fn splat(value: f64) -> Self = _mm512_set1_pd(value);
    fn load(from: *const f64) -> Self = _mm512_loadu_pd(from);
    fn store(self, to: *mut f64) = _mm512_storeu_pd(to, self);
    fn mask(len: usize) -> __mmask8 = ((1_u32 << len) - 1) as __mmask8;
    fn load_masked(from: *const f64, mask: __mmask8) -> Self = _mm512_maskz_loadu_pd(mask, from);
    fn store_masked(self, to: *mut f64, mask: __mmask8) = _mm512_mask_storeu_pd(to, mask, self);
    fn add(self, other: Self) -> Self = _mm512_add_pd(self, other);
    fn mul(self, other: Self) -> Self = _mm512_mul_pd(self, other);
    fn mul_add(self, factor: Self, addend: Self) -> Self = _mm512_fmadd_pd(self, factor, addend);
    fn sum(self) -> f64 = _mm512_reduce_add_pd(self);
    fn lanes(bits: u32) -> __mmask8 = bits as __mmask8;
    fn or(self, other: Self) -> Self = _mm512_or_pd(self, other);
    fn shuffle(self, sources: &[i32; 16]) -> Self =
        _mm512_castps_pd(_mm512_castpd_ps(self).shuffle(sources));
    fn interleave(self, other: Self) -> (Self, Self) = {
        let front = _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11);
        let back = _mm512_add_epi64(front, _mm512_set1_epi64(4));
        (_mm512_permutex2var_pd(self, front, other), _mm512_permutex2var_pd(self, back, other))
    };
}

kernels! {
    AVX512_F32: "avx512f,avx512dq,avx512vl", __m512 = [f32; 16],
    tile row: 4, mask: __mmask16,
    fn zero() -> Self = _mm512_setzero_ps();
    fn splat(value: f32) -> Self = _mm512_set1_ps(value);
    fn load(from: *const f32) -> Self = _mm512_loadu_ps(from);
    fn store(self, to: *mut f32) = _mm512_storeu_ps(to, self);
    fn mask(len: usize) -> __mmask16 = ((1_u32 << len) - 1) as __mmask16;
    fn load_masked(from: *const f32, mask: __mmask16) -> Self = _mm512_maskz_loadu_ps(mask, from);
    fn store_masked(self, to: *mut f32, mask: __mmask16) = _mm512_mask_storeu_ps(to, mask, self);
    fn add(self, other: Self) -> Self = _mm512_add_ps(self, other);
    fn mul(self, other: Self) -> Self = _mm512_mul_ps(self, other);
    fn mul_add(self, factor: Self, addend: Self) -> Self = _mm512_fmadd_ps(self, factor, addend);
    fn sum(self) -> f32 = _mm512_reduce_add_ps(self);
    fn lanes(bits: u32) -> __mmask16 = bits as __mmask16;
    fn or(self, other: Self) -> Self = _mm512_or_ps(self, other);
    fn shuffle(self, sources: &[i32; 16]) -> Self = {
        let sources = _mm512_loadu_epi32(sources.as_ptr());
        _mm512_castsi512_ps(_mm512_permutexvar_epi32(sources, _mm512_castps_si512(self)))
    };
    fn interleave(self, other: Self) -> (Self, Self) = {
        let front = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
        let back = _mm512_add_epi32(front, _mm512_set1_epi32(8));
        (_mm512_permutex2var_ps(self, front, other), _mm512_permutex2var_ps(self, back, other))
    };
}

kernels! {
    AVX2_F64: "avx2,fma", __m256d = [f64; 4],
    tile row: 2, mask: __m256i,
    fn zero() -> Self = _mm256_setzero_pd();
    fn splat(value: f64) -> Self = _mm256_set1_pd(value);
    fn load(from: *const f64) -> Self = _mm256_loadu_pd(from);
    fn store(self, to: *mut f64) = _mm256_storeu_pd(to, self);
    fn mask(len: usize) -> __m256i =
        _mm256_cmpgt_epi64(_mm256_set1_epi64x(len as i64), _mm256_setr_epi64x(0, 1, 2, 3));
    fn load_masked(from: *const f64, mask: __m256i) -> Self = _mm256_maskload_pd(from, mask);
    fn store_masked(self, to: *mut f64, mask: __m256i) = _mm256_maskstore_pd(to, mask, self);
    fn add(self, other: Self) -> Self = _mm256_add_pd(self, other);
    fn mul(self, other: Self) -> Self = _mm256_mul_pd(self, other);
    fn mul_add(self, factor: Self, addend: Self) -> Self = _mm256_fmadd_pd(self, factor, addend);
    fn lanes(bits: u32) -> __m256i =
        _mm256_sllv_epi64(_mm256_set1_epi64x(bits.into()), _mm256_setr_epi64x(63, 62, 61, 60));
    fn or(self, other: Self) -> Self = _mm256_or_pd(self, other);
    fn shuffle(self, sources: &[i32; 16]) -> Self =
        _mm256_castps_pd(_mm256_castpd_ps(self).shuffle(sources));
    fn sum(self) -> f64 = {
        let two = _mm_add_pd(_mm256_castpd256_pd128(self), _mm256_extractf128_pd::<1>(self));
        _mm_cvtsd_f64(_mm_add_sd(two, _mm_unpackhi_pd(two, two)))
    };
    fn interleave(self, other: Self) -> (Self, Self) = {
        let (low, high) = (_mm256_unpacklo_pd(self, other), _mm256_unpackhi_pd(self, other));
        (_mm256_permute2f128_pd::<0x20>(low, high), _mm256_permute2f128_pd::<0x31>(low, high))
    };
}

kernels! {
    AVX2_F32: "avx2,fma", __m256 = [f32; 8],
    tile row: 2, mask: __m256i,
    fn zero() -> Self = _mm256_setzero_ps();
    fn splat(value: f32) -> Self = _mm256_set1_ps(value);
    fn load(from: *const f32) -> Self = _mm256_loadu_ps(from);
    fn store(self, to: *mut f32) = _mm256_storeu_ps(to, self);
    fn mask(len: usize) -> __m256i =
        _mm256_cmpgt_epi32(_mm256_set1_epi32(len as i32), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    fn load_masked(from: *const f32, mask: __m256i) -> Self = _mm256_maskload_ps(from, mask);
    fn store_masked(self, to: *mut f32, mask: __m256i) = _mm256_maskstore_ps(to, mask, self);
    fn add(self, other: Self) -> Self = _mm256_add_ps(self, other);
    fn mul(self, other: Self) -> Self = _mm256_mul_ps(self, other);
    fn mul_add(self, factor: Self, addend: Self) -> Self = _mm256_fmadd_ps(self, factor, addend);
    fn lanes(bits: u32) -> __m256i = _mm256_sllv_epi32(
        _mm256_set1_epi32(bits as i32),
        _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24),
    );
    fn or(self, other: Self) -> Self = _mm256_or_ps(self, other);
    fn shuffle(self, sources: &[i32; 16]) -> Self =
        _mm256_permutevar8x32_ps(self, _mm256_loadu_si256(sources.as_ptr().cast()));
    fn sum(self) -> f32 = {
        let four = _mm_add_ps(_mm256_castps256_ps128(self), _mm256_extractf128_ps::<1>(self));
        let two = _mm_add_ps(four, _mm_movehl_ps(four, four));
        _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)))
    };
    fn interleave(self, other: Self) -> (Self, Self) = {
        let (low, high) = (_mm256_unpacklo_ps(self, other), _mm256_unpackhi_ps(self, other));
        (_mm256_permute2f128_ps::<0x20>(low, high), _mm256_permute2f128_ps::<0x31>(low, high))
    };
}
