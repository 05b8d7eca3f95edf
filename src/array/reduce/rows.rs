//! The rows of a tile as slices, which is what loops vectorise on.

use super::cpu::Ahead;
use super::tile::{Slices, Tile};

/// Memory answers in about the time that it takes to read this many bytes.
const LOOKAHEAD: usize = 4096;

/// The rows of one view of a tile: in place if they are slices there, and otherwise copied.
pub(super) struct Rows<'a, A> {
    in_place: Option<Slices<'a, A>>,
    width: usize,
    copy: Vec<A>,
    pub(super) ahead: Ahead,
}

impl<'a, A: Copy> Rows<'a, A> {
    /// The caller will read `at_once` rows side by side.
    #[inline]
    pub(super) fn of(tile: Tile<'a, A>, view: usize, at_once: usize) -> Self {
        let (in_place, width) = (tile.slices(view), tile.width());
        let mut copy = Vec::new();
        if in_place.is_none() {
            copy.reserve_exact(tile.depth() * width);
            (0..tile.depth()).for_each(|down| copy.extend(tile.row(view, down).copied()));
        }
        let ahead = match &in_place {
            Some(slices) if tile.is_far() => Ahead(match LOOKAHEAD / (width * size_of::<A>()) {
                0 if at_once == 1 => LOOKAHEAD as isize,
                rows => slices.stride_in_bytes().wrapping_mul(rows.max(at_once) as isize),
            }),
            _ => Ahead::NOTHING,
        };
        Self { in_place, width, copy, ahead }
    }

    #[inline(always)]
    pub(super) fn get(&self, down: usize) -> &[A] {
        match &self.in_place {
            Some(slices) => slices.get(down),
            None => &self.copy[down * self.width..][..self.width],
        }
    }
}
