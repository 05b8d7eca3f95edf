//! The least or the greatest element, and its first place.

use super::cpu::{Ahead, vectorised};
use super::rows::Rows;
use super::tile::{Order, Tile};
use super::tree::{Kernel, Pass};
use std::hint::select_unpredictable;

/// Independent comparisons, enough to keep the vector units busy.
const LANES: usize = 16;

/// NaN, or any other value that has no order with itself, beats all the rest.
pub(super) struct Extreme<const GREATEST: bool>;

#[inline]
fn is_nan<A: PartialOrd>(x: A) -> bool {
    x.partial_cmp(&x).is_none()
}

impl<const GREATEST: bool> Extreme<GREATEST> {
    #[inline]
    fn passes<A: PartialOrd>(x: A, best: A) -> bool {
        if GREATEST { x > best } else { x < best }
    }

    /// It has no branches, so that loops of it vectorise.
    #[inline]
    fn beats<A: PartialOrd + Copy>(x: A, best: A) -> bool {
        Self::passes(x, best) | (is_nan(x) & !is_nan(best))
    }

    /// The index of the best element: the first of equals, or else the last.
    #[inline]
    fn find<A: PartialOrd + Copy>(lane: &[A], ahead: Ahead, wants_last: bool) -> usize {
        if lane.len() >= 2 * LANES {
            return Self::find_by_vectors(lane, ahead, wants_last);
        }
        let keep = |best: (usize, A), next: (usize, A)| {
            select_unpredictable(Self::beats(next.1, best.1), next, best)
        };
        let all = lane.iter().copied().enumerate();
        let best = if wants_last { all.rev().reduce(keep) } else { all.reduce(keep) };
        best.expect("a lane is not empty").0
    }

    /// Finds the best value, and then its place.
    fn find_by_vectors<A: PartialOrd + Copy>(lane: &[A], ahead: Ahead, wants_last: bool) -> usize {
        let keep = |best: A, x: A| select_unpredictable(Self::passes(x, best) | is_nan(x), x, best);
        let (chunks, rest) = lane.as_chunks::<LANES>();
        let mut bests = vectorised(
            #[inline(always)]
            move || {
                let mut bests = chunks[0];
                for chunk in chunks {
                    ahead.fetch(chunk);
                    for it in 0..LANES {
                        bests[it] = keep(bests[it], chunk[it]);
                    }
                }
                bests
            },
        );
        for half in [LANES / 2, LANES / 4, LANES / 8, LANES / 16] {
            (0..half).for_each(|it| bests[it] = keep(bests[it], bests[it + half]));
        }
        let best = rest.iter().copied().fold(bests[0], keep);
        let found = vectorised(
            #[inline(always)]
            move || match is_nan(best) {
                true => search(lane, wants_last, is_nan),
                false => search(lane, wants_last, |x| x == best),
            },
        );
        // Only a type whose comparisons contradict each other can lose its best element.
        found.unwrap_or(0)
    }
}

/// Tests a chunk at a time, which vectorises.
#[inline(always)]
fn search<A: Copy>(lane: &[A], wants_last: bool, test: impl Fn(A) -> bool) -> Option<usize> {
    let holds = |chunk: &[A; LANES]| chunk.iter().fold(false, |any, &x| any | test(x));
    if wants_last {
        let passed = lane.as_rchunks().1.iter().rev().take_while(|it| !holds(it)).count() * LANES;
        lane[..lane.len() - passed].iter().rposition(|&x| test(x))
    } else {
        let passed = lane.as_chunks().0.iter().take_while(|it| !holds(it)).count() * LANES;
        lane[passed..].iter().position(|&x| test(x)).map(|index| passed + index)
    }
}

impl<'a, A: PartialOrd + Copy + Send, const GREATEST: bool> Kernel<'a, A> for Extreme<GREATEST> {
    type Part = (A, usize);

    const ORDER: Order = Order::Places;

    fn reduce(&self, tile: Tile<'a, A>, pass: Pass, parts: &mut Vec<(A, usize)>) {
        let (depth, width) = (tile.depth(), tile.width());
        if pass == Pass::Down {
            let lanes = Rows::of(tile.transposed(), 0, 1);
            return parts.extend((0..width).map(|across| {
                let lane = lanes.get(across);
                let down = Self::find(lane, lanes.ahead, tile.places_fall());
                (lane[down], tile.place(down, across))
            }));
        }
        let rows = Rows::of(tile, 0, 1);
        let by_place = |turn| if tile.places_fall() { depth - 1 - turn } else { turn };
        // A tile has few rows, and narrow numbers share a vector with any element.
        let (mut bests, mut turns) = (rows.get(by_place(0)).to_vec(), vec![0_u32; width]);
        vectorised(
            #[inline(always)]
            || {
                for turn in 1..depth {
                    let row = rows.get(by_place(turn));
                    for ((best, found), &x) in bests.iter_mut().zip(&mut turns).zip(row) {
                        let wins = Self::beats(x, *best);
                        *best = select_unpredictable(wins, x, *best);
                        *found = select_unpredictable(wins, turn as u32, *found);
                    }
                }
            },
        );
        let place = |across: usize| tile.place(by_place(turns[across] as usize), across);
        parts.extend((0..width).map(|across| (bests[across], place(across))));
    }

    fn merge(&self, left: (A, usize), right: (A, usize)) -> (A, usize) {
        let (first, later) = if left.1 < right.1 { (left, right) } else { (right, left) };
        if Self::beats(later.0, first.0) { later } else { first }
    }
}
