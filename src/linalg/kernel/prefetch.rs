//! Asking the caches for memory before it is needed. Any address may be asked for.

use crate::linalg::machine::CACHE_LINE;

#[inline(always)]
pub(super) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Walks over rows of memory a little at a time. Asked for all at once, they would fill the
/// processor's queue of misses and stall the arithmetic.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    next: *const u8,
    row_end: *const u8,
    row_bytes: usize,
    row_stride: isize,
    rows_left: usize,
}

impl Cursor {
    pub(super) const DONE: Self = Self::over(std::ptr::null::<u8>(), 0, 0, 0);

    #[inline(always)]
    pub(super) const fn over<T>(first: *const T, rows: usize, cols: usize, stride: isize) -> Self {
        let (next, row_bytes) = (first.cast::<u8>(), cols * size_of::<T>());
        Self {
            next,
            row_end: next.wrapping_add(row_bytes),
            row_bytes,
            row_stride: stride.wrapping_mul(size_of::<T>() as isize),
            rows_left: rows,
        }
    }

    #[inline(always)]
    pub(super) fn advance(&mut self) {
        if self.rows_left == 0 {
            return;
        }
        prefetch(self.next);
        prefetch(self.next.wrapping_add(CACHE_LINE));
        self.next = self.next.wrapping_add(2 * CACHE_LINE);
        if self.next >= self.row_end {
            // A row that starts inside a line ends inside one more.
            prefetch(self.row_end.wrapping_sub(1));
            self.row_end = self.row_end.wrapping_offset(self.row_stride);
            self.next = self.row_end.wrapping_sub(self.row_bytes);
            self.rows_left -= 1;
        }
    }
}
