//! The rows of a tile as slices, which is what loops vectorise on.

use super::tile::Tile;

/// The rows of one view of a tile: in place if they are slices there, and otherwise copied.
pub(super) struct Rows<'a, A> {
    tile: Tile<'a, A>,
    view: usize,
    copy: Vec<A>,
}

impl<'a, A: Copy> Rows<'a, A> {
    #[inline]
    pub(super) fn of(tile: Tile<'a, A>, view: usize) -> Self {
        let mut copy = Vec::new();
        if tile.row_slice(view, 0).is_none() {
            copy.reserve_exact(tile.depth() * tile.width());
            (0..tile.depth()).for_each(|down| copy.extend(tile.row(view, down).copied()));
        }
        Self { tile, view, copy }
    }

    #[inline]
    pub(super) fn get(&self, down: usize) -> &[A] {
        let width = self.tile.width();
        self.tile.row_slice(self.view, down).unwrap_or_else(|| &self.copy[down * width..][..width])
    }
}
