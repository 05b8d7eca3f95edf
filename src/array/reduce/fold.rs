//! A reduction by the user's closures.

use super::tile::{Order, Tile};
use super::tree::{AREA, Kernel, Pass};

/// The closures may be slow, so even a small array is cut into this many tiles.
const FEWEST_TILES: usize = 64;

pub(super) struct Fold<ID, F, M> {
    pub(super) identity: ID,
    pub(super) fold: F,
    pub(super) merge: M,
}

impl<'a, A: 'a, B: Send, ID, F, M> Kernel<'a, A> for Fold<ID, F, M>
where
    ID: Fn() -> B + Sync,
    F: Fn(B, &'a A) -> B + Sync,
    M: Fn(B, B) -> B + Sync,
{
    type Part = B;

    const ORDER: Order = Order::Kept;

    fn area(&self, len: usize) -> usize {
        // An accumulator may be dear to make and to merge, so large arrays get larger tiles.
        (len / FEWEST_TILES).clamp(1, AREA.max(16 * len.isqrt()))
    }

    fn reduce(&self, tile: Tile<'a, A>, pass: Pass, parts: &mut Vec<B>) {
        if pass == Pass::Down {
            let lanes = tile.transposed();
            return parts.extend((0..tile.width()).map(|across| match lanes.slices(0) {
                Some(lanes) => lanes.get(across).iter().fold((self.identity)(), &self.fold),
                None => lanes.row(0, across).fold((self.identity)(), &self.fold),
            }));
        }
        let step = |(acc, x)| (self.fold)(acc, x);
        let mut accs = Vec::from_iter((0..tile.width()).map(|_| (self.identity)()));
        for down in 0..tile.depth() {
            // std collects these in place.
            accs = match tile.slices(0) {
                Some(rows) => accs.into_iter().zip(rows.get(down)).map(step).collect(),
                None => accs.into_iter().zip(tile.row(0, down)).map(step).collect(),
            };
        }
        parts.append(&mut accs);
    }

    fn merge(&self, left: B, right: B) -> B {
        (self.merge)(left, right)
    }
}
