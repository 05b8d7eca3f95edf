//! A bitonic sorting network over a few vectors, the rows of a matrix.
//!
//! The matrix is sorted down its columns, so that most comparisons are between whole rows and need
//! no shuffle, and is transposed at the end. Sorted blocks double in size: each merge compares a
//! block with its neighbour's mirror image, and then items at halving distances.
//!
//! The steps are spelled out, not looped over, so that every row stays in a register.

use super::vector::Vector;
use crate::sort::numbers::word::{Coding, Word};

pub(super) const MAX_ROWS: usize = 16;

/// Sorts up to [`MAX_ROWS`] vectors of words.
///
/// # Safety
/// The CPU has the features of `V`.
pub(super) unsafe fn sort<V: Vector>(words: &mut [V::Word], coding: Coding<V::Word>) {
    // SAFETY: the caller's contract.
    unsafe {
        match words.len().div_ceil(V::LANES) {
            ..=2 => V::sort_rows::<2>(words, coding),
            3..=4 => V::sort_rows::<4>(words, coding),
            5..=8 => V::sort_rows::<8>(words, coding),
            _ => V::sort_rows::<MAX_ROWS>(words, coding),
        }
    }
}

/// Sorts words that fit in `ROWS` vectors and, unless that is two, fill half of them.
///
/// # Safety
/// The CPU has the features of `V`.
#[inline(always)]
pub(super) unsafe fn sort_rows<V: Vector, const ROWS: usize>(
    words: &mut [V::Word],
    coding: Coding<V::Word>,
) {
    let (start, len) = (words.as_mut_ptr(), words.len());
    let full_rows = if ROWS == 2 { 0 } else { ROWS / 2 };
    assert!(full_rows * V::LANES <= len && len <= ROWS * V::LANES);
    // SAFETY: the caller vouches for the CPU, and no row touches a lane past `len`.
    unsafe {
        // The greatest key pads the rows, and ends up past the words.
        let padding = V::splat(coding.key(V::Word::MAX));
        let mut matrix = Matrix([padding; ROWS]);
        for row in 0..ROWS {
            let (from, count) =
                (start.wrapping_add(row * V::LANES), len.saturating_sub(row * V::LANES));
            let words =
                if row < full_rows { V::load(from) } else { padding.load_first(from, count) };
            matrix.0[row] = words.keys(coding);
        }
        matrix.sort();
        for row in 0..ROWS {
            let (to, count) =
                (start.wrapping_add(row * V::LANES), len.saturating_sub(row * V::LANES));
            let words = matrix.0[row].keys(coding);
            if row < full_rows { words.store(to) } else { words.store_first(to, count) }
        }
    }
}

/// That it holds vectors shows that the CPU has their features, so its methods are safe.
struct Matrix<V, const ROWS: usize>([V; ROWS]);

impl<V: Vector, const ROWS: usize> Matrix<V, ROWS> {
    #[inline(always)]
    fn sort(&mut self) {
        self.merge_rows::<2>();
        self.merge_rows::<4>();
        self.merge_rows::<8>();
        self.merge_rows::<16>();
        self.merge_columns::<2>();
        self.merge_columns::<4>();
        self.merge_columns::<8>();
        self.merge_columns::<16>();
        self.shuffle::<2>();
        self.shuffle::<4>();
        self.shuffle::<8>();
        self.shuffle::<16>();
    }

    /// Makes sorted blocks of `SIZE` rows within each column, from blocks half as large.
    #[inline(always)]
    fn merge_rows<const SIZE: usize>(&mut self) {
        if const { SIZE <= ROWS } {
            self.compare_rows(SIZE - 1);
            self.halve_rows(SIZE / 2);
        }
    }

    /// Makes sorted blocks of `SIZE` whole columns, from blocks half as large.
    #[inline(always)]
    fn merge_columns<const SIZE: usize>(&mut self) {
        if const { SIZE <= V::LANES } {
            for row in 0..ROWS / 2 {
                let mirror = ROWS - 1 - row;
                // SAFETY: the CPU has the features.
                unsafe {
                    let (low, high) = self.0[row].min_max(self.0[mirror].swap_lanes(SIZE - 1));
                    self.0[row] = low.blend(high, SIZE / 2);
                    self.0[mirror] = high.blend(low, SIZE / 2).swap_lanes(SIZE - 1);
                }
            }
            self.compare_lanes(SIZE / 4);
            self.compare_lanes(SIZE / 8);
            self.compare_lanes(SIZE / 16);
            self.halve_rows(ROWS);
        }
    }

    /// Compares rows at halving distances within blocks of `size`.
    #[inline(always)]
    fn halve_rows(&mut self, size: usize) {
        self.compare_rows(size / 2);
        self.compare_rows(size / 4);
        self.compare_rows(size / 8);
        self.compare_rows(size / 16);
    }

    /// Orders each row and the one whose number differs in `bits`, if any.
    #[inline(always)]
    fn compare_rows(&mut self, bits: usize) {
        if bits == 0 {
            return;
        }
        for row in 0..ROWS {
            let other = (row ^ bits) % ROWS;
            if row < other {
                // SAFETY: the CPU has the features.
                (self.0[row], self.0[other]) = unsafe { self.0[row].min_max(self.0[other]) };
            }
        }
    }

    /// Orders each lane and the one whose number differs in `bit`, if any.
    #[inline(always)]
    fn compare_lanes(&mut self, bit: usize) {
        if bit == 0 {
            return;
        }
        for row in &mut self.0 {
            // SAFETY: the CPU has the features.
            unsafe {
                let (low, high) = row.min_max(row.swap_lanes(bit));
                *row = low.blend(high, bit);
            }
        }
    }

    /// One perfect shuffle of all items, if there are `MIN_ROWS`. One for each doubling of the rows
    /// transposes the matrix.
    #[inline(always)]
    fn shuffle<const MIN_ROWS: usize>(&mut self) {
        if const { MIN_ROWS <= ROWS } {
            let old = self.0;
            for row in 0..ROWS / 2 {
                // SAFETY: the CPU has the features.
                (self.0[2 * row], self.0[2 * row + 1]) =
                    unsafe { old[row].zip(old[row + ROWS / 2]) };
            }
        }
    }
}
