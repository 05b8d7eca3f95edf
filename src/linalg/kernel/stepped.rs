//! Copies from and to rows whose elements lie some places apart, or backwards.

// Closures and adaptors would lose the target features.
#![allow(clippy::needless_range_loop)]

use super::prefetch::prefetch_near;
use super::vector::Vector;
use crate::linalg::machine::CACHE_LINE;
use crate::linalg::matrix::{LONGEST_SHORT_STEP, Layout, Matrix, MatrixMut};

/// Memory answers in about the time that it takes to read this many bytes.
const LEAD: usize = 4096;

/// How to load a vector of elements that are a step apart. Each load brings its elements to lanes
/// that no other fills, so that one shuffle puts them all in order.
struct Recipe {
    /// Where each load starts, counted from the lowest element.
    starts: [usize; LONGEST_SHORT_STEP],
    /// The lanes of each load that hold elements. The others may belong to another thread.
    loaded: [u32; LONGEST_SHORT_STEP],
    /// For each 32 bits of the result, which 32 of the loads they are.
    sources: [i32; 16],
}

impl Recipe {
    /// For `lanes` elements of `words` times 32 bits.
    const fn new(step: isize, lanes: usize, words: usize) -> Self {
        let (starts, loaded) = ([0; LONGEST_SHORT_STEP], [0; LONGEST_SHORT_STEP]);
        let (mut recipe, mut word) = (Self { starts, loaded, sources: [0; 16] }, 0);
        while word < lanes * words {
            let lane = word / words;
            let place = step.unsigned_abs() * if step < 0 { lanes - 1 - lane } else { lane };
            let load = place / lanes;
            // With an even step, loads a whole vector apart would all fill the same lanes.
            recipe.starts[load] = load * if step % 2 == 0 { lanes - 1 } else { lanes };
            let source = place - recipe.starts[load];
            recipe.loaded[load] |= 1 << source;
            recipe.sources[word] = (source * words + word % words) as i32;
            word += 1;
        }
        recipe
    }
}

/// # Safety
/// The processor has `V`'s instructions. The two have one shape, and `to` has dense rows.
#[inline(always)]
pub(super) unsafe fn copy<V: Vector>(from: Matrix<'_, V::Element>, to: MatrixMut<'_, V::Element>) {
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
            _ => one_by_one(from, to),
        }
    }
}

/// Copies along the rows, without reading `to`, and asks ahead for the side with the longer step.
pub(super) fn one_by_one<T: Copy>(from: Matrix<'_, T>, mut to: MatrixMut<'_, T>) {
    /// The elements between two requests.
    const GROUP: isize = 4;

    assert!(from.rows == to.rows && from.cols == to.cols);
    let (from_step, to_step, cols) = (from.col_stride, to.col_stride, from.cols as isize);
    let writes_far = to_step.unsigned_abs() > from_step.unsigned_abs();
    let lead = lead::<T>(if writes_far { &to } else { &from });
    for row in 0..from.rows as isize {
        let mut source = from.as_ptr().wrapping_offset(row * from.row_stride);
        let mut target = to.as_mut_ptr().wrapping_offset(row * to.row_stride);
        let mut copy = |count: isize| {
            prefetch_near(if writes_far { target } else { source }.wrapping_offset(lead));
            for _ in 0..count {
                // Bytes go through the integer registers, which can store more at once.
                // SAFETY: the counts add up to the length of a row, and `to` is exclusive.
                unsafe { target.copy_from_nonoverlapping(source, 1) };
                (source, target) =
                    (source.wrapping_offset(from_step), target.wrapping_offset(to_step));
            }
        };
        (0..cols / GROUP).for_each(|_| copy(GROUP));
        copy(cols % GROUP);
    }
}

/// How far beyond an element lies one that is worth asking for: in a later row, if rows are short.
#[inline(always)]
fn lead<T>(of: &Layout) -> isize {
    match LEAD / size_of::<T>() / of.cols.saturating_mul(of.col_stride.unsigned_abs()).max(1) {
        rows if of.rows > 2 * (rows + 1) => of.row_stride.wrapping_mul(rows as isize + 1),
        _ => (LEAD / size_of::<T>()) as isize * of.col_stride.signum(),
    }
}

/// # Safety
/// As for [`copy`], and the elements of a row of `from` are `STEP` apart.
#[inline(always)]
unsafe fn rows<V: Vector, const STEP: isize>(
    from: Matrix<'_, V::Element>,
    mut to: MatrixMut<'_, V::Element>,
) {
    let (rest, lead) = (from.cols % V::LANES, lead::<V::Element>(&from));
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
                let first = source.offset(col as isize * STEP);
                for line in 0..(STEP.unsigned_abs() * size_of::<V>()).div_ceil(CACHE_LINE) {
                    let bytes = (line * CACHE_LINE) as isize * STEP.signum();
                    prefetch_near(first.wrapping_offset(lead).wrapping_byte_offset(bytes));
                }
                load::<V, STEP>(first, u64::MAX).store(target.add(col));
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
    let recipe = const { &Recipe::new(STEP, V::LANES, size_of::<V::Element>() / 4) };
    let lowest = first.wrapping_offset(STEP.min(0) * (V::LANES as isize - 1));
    // SAFETY: the caller's contract; the masks select no other lanes.
    unsafe {
        if STEP == 0 {
            return V::splat(*first);
        }
        let mut vector = V::zero();
        for index in 0..STEP.unsigned_abs() {
            let start = recipe.starts[index];
            let mask = V::lanes(recipe.loaded[index] & (places >> start) as u32);
            vector = vector.or(V::load_masked(lowest.wrapping_add(start), mask));
        }
        vector.shuffle(&recipe.sources)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Follows the recipes on plain numbers, so it checks those of vectors that this processor lacks.
    #[test]
    fn a_recipe_loads_only_the_elements_and_puts_them_in_order() {
        for (lanes, words) in [(4, 2), (8, 1), (8, 2), (16, 1)] {
            for step in [-4_isize, -3, -2, -1, 2, 3, 4] {
                let (recipe, mut places) = (Recipe::new(step, lanes, words), vec![None; lanes]);
                for (start, loaded) in recipe.starts.into_iter().zip(recipe.loaded) {
                    for lane in (0..32).filter(|lane| loaded >> lane & 1 == 1) {
                        assert_eq!(places[lane].replace(start + lane), None);
                    }
                }
                let lowest = step.min(0) * (lanes as isize - 1);
                for (word, &source) in recipe.sources[..lanes * words].iter().enumerate() {
                    let (source, place) =
                        (source as usize, (word / words) as isize * step - lowest);
                    assert_eq!(places[source / words], Some(place as usize));
                    assert_eq!(source % words, word % words);
                }
            }
        }
    }
}
