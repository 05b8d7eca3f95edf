//! Wider vectors than the compilation target has, and prefetching. Neither changes a result.

/// Runs `work` out of line, compiled for AVX2 if the processor has that. Only what is inlined into
/// it gains, so the closure should be `#[inline(always)]`.
#[inline]
pub(super) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    #[inline(never)]
    fn portable<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    #[cfg(target_arch = "x86_64")]
    {
        use nearfork_core::__internal::Level;

        #[target_feature(enable = "avx2")]
        #[inline(never)]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }

        if Level::detect() >= Level::Avx2 {
            // SAFETY: the processor has that level.
            return unsafe { with_avx2(work) };
        }
    }
    portable(work)
}

/// How many bytes beyond the current elements lie those that are worth fetching from memory now.
#[derive(Clone, Copy)]
pub(super) struct Ahead(pub(super) isize);

impl Ahead {
    pub(super) const NOTHING: Self = Self(0);

    #[inline(always)]
    pub(super) fn fetch<A>(self, current: &[A]) {
        const CACHE_LINE: usize = 64;

        if self.0 != 0 {
            let first = current.as_ptr().cast::<i8>().wrapping_offset(self.0);
            for line in 0..size_of_val(current).div_ceil(CACHE_LINE) {
                prefetch(first.wrapping_add(line * CACHE_LINE));
            }
        }
    }
}

#[inline(always)]
fn prefetch(_address: *const i8) {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: every x86-64 processor has the instruction, which accepts any address.
    unsafe {
        std::arch::x86_64::_mm_prefetch(_address, std::arch::x86_64::_MM_HINT_T0);
    }
}
