//! Sums, dot products and variances.

use super::cpu::{Ahead, vectorised};
use super::rows::Rows;
use super::tile::Tile;
use super::tree::{Kernel, Pass};
use ndarray::{LinalgScalar, NdFloat};
use std::hint::black_box;

/// Independent sums, enough to keep the vector adders busy.
const LANES: usize = 16;

/// The most terms of a lane that are added one after another.
const CHAIN: usize = 32;

/// Rows that are added at once, which saves loads and stores of the sums and shortens their chains.
const ROWS: usize = 4;

/// The two slices, of one length, whose elements make the terms of a sum.
#[derive(Clone, Copy)]
struct Terms<'r, A> {
    xs: &'r [A],
    ys: &'r [A],
    ahead: [Ahead; 2],
}

impl<'r, A> Terms<'r, A> {
    #[inline(always)]
    fn of(xs: &'r [A], ahead: Ahead) -> Self {
        Self { xs, ys: xs, ahead: [ahead, Ahead::NOTHING] }
    }

    #[inline(always)]
    fn part(&self, start: usize, len: usize) -> Self {
        Self { xs: &self.xs[start..][..len], ys: &self.ys[start..][..len], ahead: self.ahead }
    }

    /// Also asks memory for a later one.
    #[inline(always)]
    fn chunk(&self, index: usize) -> (&'r [A; LANES], &'r [A; LANES]) {
        let (xs, ys) = (&self.xs.as_chunks().0[index], &self.ys.as_chunks().0[index]);
        self.ahead[0].fetch(xs);
        self.ahead[1].fetch(ys);
        (xs, ys)
    }
}

/// The pairwise sum of `term` along a lane.
#[inline(always)]
fn sum_down<A: LinalgScalar>(lane: Terms<'_, A>, term: impl Fn(A, A) -> A + Copy) -> A {
    let len = lane.xs.len();
    if len > CHAIN * LANES {
        sum_by_halves(&lane.part(0, len), term)
    } else {
        sum_short(lane, term)
    }
}

fn sum_by_halves<A: LinalgScalar>(lane: &Terms<'_, A>, term: impl Fn(A, A) -> A + Copy) -> A {
    let len = lane.xs.len();
    if len <= CHAIN * LANES {
        return vectorised(
            #[inline(always)]
            || sum_short(*lane, term),
        );
    }
    let half = (len / 2).next_multiple_of(LANES);
    sum_by_halves(&lane.part(0, half), term) + sum_by_halves(&lane.part(half, len - half), term)
}

#[inline(always)]
fn sum_short<A: LinalgScalar>(lane: Terms<'_, A>, term: impl Fn(A, A) -> A) -> A {
    let (lane, chunks) = (lane.part(0, lane.xs.len()), lane.xs.len() / LANES);
    let rest = lane.xs[chunks * LANES..].iter().zip(&lane.ys[chunks * LANES..]);
    let rest = rest.fold(A::zero(), |sum, (&x, &y)| sum + term(x, y));
    if chunks == 0 {
        return rest;
    }
    let mut sums = [A::zero(); LANES];
    for index in 0..chunks {
        let (xs, ys) = lane.chunk(index);
        for it in 0..LANES {
            sums[it] = sums[it] + term(xs[it], ys[it]);
        }
    }
    // Otherwise the compiler shuffles the lanes in each pass, to suit what is done with them here.
    let mut sums = black_box(sums);
    for half in [LANES / 2, LANES / 4, LANES / 8, LANES / 16] {
        for it in 0..half {
            sums[it] = sums[it] + sums[it + half];
        }
    }
    sums[0] + rest
}

/// Appends `reduce` of each index of the tile's width.
#[inline]
fn for_each_lane<A, P>(tile: Tile<'_, A>, parts: &mut Vec<P>, reduce: impl Fn(usize) -> P) {
    vectorised(
        #[inline(always)]
        move || {
            for across in 0..tile.width() {
                parts.push(reduce(across));
            }
        },
    );
}

/// Appends the sum of `term` down each column of the rows.
fn sum_across<'r, A: LinalgScalar>(
    tile: Tile<'_, A>,
    row: impl Fn(usize) -> Terms<'r, A>,
    term: impl Fn(A, A) -> A + Copy,
    sums: &mut Vec<A>,
) {
    let (start, depth) = (sums.len(), tile.depth());
    sums.resize(start + tile.width(), A::zero());
    let sums = &mut sums[start..];
    vectorised(
        #[inline(always)]
        move || {
            for down in (0..depth / ROWS).map(|group| ROWS * group) {
                add_rows([row(down), row(down + 1), row(down + 2), row(down + 3)], term, sums);
            }
            for row in (depth / ROWS * ROWS..depth).map(&row) {
                for ((sum, &x), &y) in sums.iter_mut().zip(row.xs).zip(row.ys) {
                    *sum = *sum + term(x, y);
                }
            }
        },
    );
}

#[inline(always)]
fn add_rows<A: LinalgScalar>(rows: [Terms<'_, A>; ROWS], term: impl Fn(A, A) -> A, sums: &mut [A]) {
    let ([a, b, c, d], width) = (rows, sums.len());
    let (a, b, c, d) = (a.part(0, width), b.part(0, width), c.part(0, width), d.part(0, width));
    let (chunks, rest) = sums.as_chunks_mut::<LANES>();
    for (index, chunk) in chunks.iter_mut().enumerate() {
        let (a, b, c, d) = (a.chunk(index), b.chunk(index), c.chunk(index), d.chunk(index));
        // A copy, which the compiler can see is not part of a row.
        let mut sums = *chunk;
        for it in 0..LANES {
            let term = |(xs, ys): (&[A; LANES], &[A; LANES])| term(xs[it], ys[it]);
            sums[it] = sums[it] + ((term(a) + term(b)) + (term(c) + term(d)));
        }
        *chunk = sums;
    }
    for (sum, it) in rest.iter_mut().zip(chunks.len() * LANES..) {
        let term = |row: Terms<'_, A>| term(row.xs[it], row.ys[it]);
        *sum = *sum + ((term(a) + term(b)) + (term(c) + term(d)));
    }
}

/// The sum of the elements, or with `PRODUCTS` of the products of the two views' elements.
pub(super) struct Sum<const PRODUCTS: bool>;

impl<'a, A: LinalgScalar + Send, const PRODUCTS: bool> Kernel<'a, A> for Sum<PRODUCTS> {
    type Part = A;

    fn reduce(&self, tile: Tile<'a, A>, pass: Pass, sums: &mut Vec<A>) {
        let rows_of = |view| match pass {
            Pass::Down => Rows::of(tile.transposed(), view, 1),
            Pass::Across => Rows::of(tile, view, ROWS),
        };
        let (xs, ys) = (rows_of(0), PRODUCTS.then(|| rows_of(1)));
        let row = |index| match &ys {
            Some(ys) if PRODUCTS => {
                Terms { xs: xs.get(index), ys: ys.get(index), ahead: [xs.ahead, ys.ahead] }
            }
            _ => Terms::of(xs.get(index), xs.ahead),
        };
        let term = |x, y| if PRODUCTS { x * y } else { x };
        match pass {
            Pass::Down => for_each_lane(
                tile,
                sums,
                #[inline(always)]
                |it| sum_down(row(it), term),
            ),
            Pass::Across => sum_across(tile, row, term, sums),
        }
    }

    fn merge(&self, left: A, right: A) -> A {
        left + right
    }
}

pub(super) fn float<A: NdFloat>(count: usize) -> A {
    A::from(count).expect("a float can stand for any count")
}

/// Finds a tile's means and then, while it is in the cache, the squares of the distances from them.
/// So a large mean costs no accuracy, and the array is read from memory once.
pub(super) struct Spread;

pub(super) struct Moments<A> {
    count: A,
    mean: A,
    pub(super) squares: A,
}

impl<'a, A: NdFloat> Kernel<'a, A> for Spread {
    type Part = Moments<A>;

    fn reduce(&self, tile: Tile<'a, A>, pass: Pass, parts: &mut Vec<Moments<A>>) {
        let (count, square) = (float(tile.depth()), |x: A, mean: A| (x - mean) * (x - mean));
        if pass == Pass::Down {
            let lanes = Rows::of(tile.transposed(), 0, 1);
            return for_each_lane(
                tile,
                parts,
                #[inline(always)]
                |across| {
                    let lane = lanes.get(across);
                    let mean = sum_down(Terms::of(lane, lanes.ahead), |x, _| x) / count;
                    let squares =
                        sum_down(Terms::of(lane, Ahead::NOTHING), move |x, _| square(x, mean));
                    Moments { count, mean, squares }
                },
            );
        }
        let (rows, mut means, mut squares) = (Rows::of(tile, 0, ROWS), Vec::new(), Vec::new());
        sum_across(tile, |down| Terms::of(rows.get(down), rows.ahead), |x, _| x, &mut means);
        means.iter_mut().for_each(|sum| *sum /= count);
        let with_means =
            |down| Terms { xs: rows.get(down), ys: &means, ahead: [Ahead::NOTHING; 2] };
        sum_across(tile, with_means, square, &mut squares);
        let columns = means.into_iter().zip(squares);
        parts.extend(columns.map(|(mean, squares)| Moments { count, mean, squares }));
    }

    /// The update of Chan, Golub and LeVeque.
    fn merge(&self, left: Moments<A>, right: Moments<A>) -> Moments<A> {
        let (count, gap) = (left.count + right.count, right.mean - left.mean);
        let shift = gap * (right.count / count);
        let squares = left.squares + right.squares + gap * shift * left.count;
        Moments { count, mean: left.mean + shift, squares }
    }
}
