//! Where to cut a matrix's side into halves or blocks.

use std::ops::Range;

/// The multiple of `unit` that about halves `len`, which must exceed it.
#[inline]
pub(super) fn middle(len: usize, unit: usize) -> usize {
    len.div_ceil(unit) / 2 * unit
}

/// Cuts `0..len` into ranges of `step`, and a shorter last one.
#[inline]
pub(super) fn steps(len: usize, step: usize) -> impl Iterator<Item = Range<usize>> {
    let starts = std::iter::successors(Some(0), move |start| Some(start + step));
    starts.take_while(move |&start| start < len).map(move |start| start..len.min(start + step))
}

/// The multiple of `unit` that cuts `len` most evenly into parts of about `most` or less.
pub(super) fn even_step(len: usize, most: usize, unit: usize) -> usize {
    if len <= most { len } else { len.div_ceil(len.div_ceil(most)).next_multiple_of(unit) }
}
