//! Copies of rows whose elements lie a few places apart, or backwards, a vector at a time.

// Closures and adaptors would lose the target features.
#![allow(clippy::needless_range_loop)]

use super::vector::Vector;
use crate::linalg::matrix::{LONGEST_SHORT_STEP, Matrix, MatrixMut};

/// What one load adds to a vector of elements that are a step apart.
#[derive(Clone, Copy)]
struct Part {
    /// The lanes that hold elements. The others may belong to another thread, and load as zero.
    loaded: u32,
    /// For each 32 bits of the result, which 32 of the load they are.
    sources: [i32; 16],
}

/// The loads, from the lowest address up, that cover `lanes` elements of `words` times 32 bits.
const fn parts(step: isize, lanes: usize, words: usize) -> [Part; LONGEST_SHORT_STEP] {
    let mut parts = [Part { loaded: 0, sources: [0; 16] }; LONGEST_SHORT_STEP];
    let mut part = 0;
    while part < step.unsigned_abs() {
        let mut word = 0;
        while word < lanes * words {
            let lane = word / words;
            let place = step.unsigned_abs() * if step < 0 { lanes - 1 - lane } else { lane };
            // Lanes that another load fills take a zero, which one of the first two is.
            let mut source = (part * lanes).is_multiple_of(step.unsigned_abs()) as usize;
            if place / lanes == part {
                source = place % lanes;
                parts[part].loaded |= 1 << source;
            }
            parts[part].sources[word] = (source * words + word % words) as i32;
            word += 1;
        }
        part += 1;
    }
    parts
}

/// # Safety
/// The processor has `V`'s instructions. The two have one shape, and `to` has dense rows.
#[inline(always)]
pub(super) unsafe fn copy<V: Vector>(
    from: Matrix<'_, V::Element>,
    mut to: MatrixMut<'_, V::Element>,
) {
    // SAFETY: the caller's contract.
    unsafe {
        match from.col_stride {
            -4 => rows::<V, -4>(from, to),
            -3 => rows::<V, -3>(from, to),
            -2 => rows::<V, -2>(from, to),
            -1 => rows::<V, -1>(from, to),
            0 => rows::<V, 0>(from, to),
            2 => rows::<V, 2>(from, to),
            3 => rows::<V, 3>(from, to),
            4 => rows::<V, 4>(from, to),
            _ => to.assign(from),
        }
    }
}

/// # Safety
/// As for [`copy`], and the elements of a row of `from` are `STEP` apart.
#[inline(always)]
unsafe fn rows<V: Vector, const STEP: isize>(
    from: Matrix<'_, V::Element>,
    mut to: MatrixMut<'_, V::Element>,
) {
    let rest = from.cols % V::LANES;
    // The places, counted from a vector's lowest element, that the `rest` of a row spans.
    let before = |lanes: usize| !u64::MAX.unbounded_shl((lanes * STEP.unsigned_abs()) as u32);
    let places = if STEP < 0 { !before(V::LANES - rest) } else { before(rest) };
    // SAFETY: the caller's contract; a mask covers the end of each row.
    unsafe {
        for row in 0..from.rows as isize {
            let source = from.as_ptr().offset(row * from.row_stride);
            let target = to.as_mut_ptr().offset(row * to.row_stride);
            let mut col = 0;
            while col + V::LANES <= from.cols {
                load::<V, STEP>(source.offset(col as isize * STEP), u64::MAX)
                    .store(target.add(col));
                col += V::LANES;
            }
            if rest > 0 {
                let last = load::<V, STEP>(source.offset(col as isize * STEP), places);
                last.store_masked(target.add(col), V::mask(rest));
            }
        }
    }
}

/// Loads a vector of the elements from `first` on, but only those whose bits are set in `places`.
///
/// # Safety
/// The processor has `V`'s instructions, and `first` and those elements may be read.
#[inline(always)]
unsafe fn load<V: Vector, const STEP: isize>(first: *const V::Element, places: u64) -> V {
    let parts = const { &parts(STEP, V::LANES, size_of::<V::Element>() / 4) };
    let lowest = first.wrapping_offset(STEP.min(0) * (V::LANES as isize - 1));
    // SAFETY: the caller's contract; the masks select no other lanes.
    unsafe {
        let mut vector = if STEP == 0 { V::splat(*first) } else { V::zero() };
        for index in 0..STEP.unsigned_abs() {
            let (part, start) = (&parts[index], index * V::LANES);
            let mask = V::lanes(part.loaded & (places >> start) as u32);
            vector =
                vector.or(V::load_masked(lowest.wrapping_add(start), mask).shuffle(&part.sources));
        }
        vector
    }
}
