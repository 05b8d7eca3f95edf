//! Wider vectors and prefetching, for loops written in plain Rust.

#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
use nearfork_core::__internal::Level;

const CACHE_LINE: usize = 64;

/// Runs `work`, which must be `#[inline(always)]`, compiled for this CPU's widest vectors.
///
/// Rust never fuses or reorders float operations, so the results are the same on every CPU.
#[inline]
pub(super) fn widest<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2")]
        fn avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        #[target_feature(enable = "avx512f,avx512dq,avx512vl")]
        fn avx512<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        match Level::detect() {
            // SAFETY: this level is detected only on a CPU with these features.
            Level::Avx512 => return unsafe { avx512(work) },
            // SAFETY: likewise.
            Level::Avx2 => return unsafe { avx2(work) },
            Level::Portable => {}
        }
    }
    work()
}

/// Starts to load the first `most_bytes` of `values` into the L2 cache, which can have many more
/// misses in flight than L1.
#[inline(always)]
pub(super) fn prefetch<T>(values: &[T], most_bytes: usize) {
    let start = values.as_ptr().cast::<i8>();
    let skew = start.addr() % CACHE_LINE;
    for line in 0..(skew + size_of_val(values).min(most_bytes)).div_ceil(CACHE_LINE) {
        let _address = start.wrapping_sub(skew).wrapping_add(line * CACHE_LINE);
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 CPU has this instruction, which is a hint and cannot fault.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_address);
        }
    }
}
