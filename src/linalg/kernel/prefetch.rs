//! Asking the caches for memory before it is needed. Any address may be asked for.

use crate::linalg::machine::CACHE_LINE;
use crate::linalg::matrix::Matrix;

/// Asks for a line to be brought to L2.
#[inline(always)]
pub(super) fn prefetch<T>(address: *const T) {
    request(address.cast(), false);
}

/// Asks for a line to be brought to L1.
#[inline(always)]
pub(super) fn prefetch_near<T>(address: *const T) {
    request(address.cast(), true);
}

#[inline(always)]
fn request(address: *const i8, near: bool) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        match near {
            true => _mm_prefetch::<_MM_HINT_T0>(address),
            false => _mm_prefetch::<_MM_HINT_T1>(address),
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (address, near);
}

/// What to ask for while tiles are computed.
pub(in crate::linalg) enum Ahead<'a> {
    Nothing,
    /// With each row of `b` in the first strip, the part of it that the next tiles read.
    AlongRows,
    /// These runs, and each tile of `c` before it is needed.
    Runs(&'a mut [Prefetch; 2]),
}

/// Runs of memory to ask for a little at a time. Asked for all at once, they would fill the
/// processor's queue of misses and stall the arithmetic.
#[derive(Clone, Copy)]
pub(in crate::linalg) struct Prefetch {
    next: *const u8,
    run_end: *const u8,
    run_bytes: usize,
    run_stride: isize,
    runs_left: usize,
    lines_per_step: usize,
}

impl Prefetch {
    pub(in crate::linalg) const NOTHING: Self = Self {
        next: std::ptr::null(),
        run_end: std::ptr::null(),
        run_bytes: 0,
        run_stride: 0,
        runs_left: 0,
        lines_per_step: 0,
    };

    /// What `block` would cover if it lay `rows` lower and `cols` further right. That may be
    /// outside it: a part of a matrix is mostly followed by the next part.
    pub(in crate::linalg) fn beyond<T>(block: Matrix<'_, T>, rows: usize, cols: usize) -> Self {
        let bytes = |count: usize, stride: isize| {
            stride.wrapping_mul(count as isize).wrapping_mul(size_of::<T>() as isize)
        };
        let first = (block.as_ptr().cast::<u8>())
            .wrapping_offset(bytes(rows, block.row_stride))
            .wrapping_offset(bytes(cols, block.col_stride));
        let block = if block.col_stride == 1 { block } else { block.transposed() };
        if block.col_stride != 1 || block.len() == 0 {
            return Self::NOTHING;
        }
        let is_one_run = block.row_stride == block.cols as isize;
        let (runs, len) = if is_one_run { (1, block.len()) } else { (block.rows, block.cols) };
        // A run that starts inside a line ends inside one more.
        let run_bytes = len * size_of::<T>() + first.addr() % CACHE_LINE;
        let next = first.wrapping_sub(first.addr() % CACHE_LINE);
        Self {
            next,
            run_end: next.wrapping_add(run_bytes),
            run_bytes,
            run_stride: bytes(1, block.row_stride),
            runs_left: runs,
            lines_per_step: 0,
        }
    }

    /// Sets the pace at which all is asked for within `steps` calls of [`Self::step`].
    #[inline]
    pub(super) fn spread_over(&mut self, steps: usize) {
        let lines = self.runs_left * self.run_bytes.div_ceil(CACHE_LINE);
        self.lines_per_step = lines.div_ceil(steps.max(1));
    }

    #[inline(always)]
    pub(super) fn step(&mut self) {
        for _ in 0..self.lines_per_step {
            prefetch(self.next);
            self.next = self.next.wrapping_add(CACHE_LINE);
            if self.next >= self.run_end {
                self.run_end = self.run_end.wrapping_offset(self.run_stride);
                self.next = self.run_end.wrapping_sub(self.run_bytes);
                self.runs_left -= 1;
                if self.runs_left == 0 {
                    self.lines_per_step = 0;
                    return;
                }
            }
        }
    }
}
