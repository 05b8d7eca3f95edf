//! Sums, dot products and variances.

use super::rows::Rows;
use super::tile::Tile;
use super::tree::{Kernel, Pass};
use ndarray::{LinalgScalar, NdFloat};

/// Independent sums, enough to keep the vector adders busy.
const LANES: usize = 16;

/// A longer slice is halved, so that no sum is a chain of more than 32 terms.
const LONGEST: usize = 32 * LANES;

/// The pairwise sum of `term` over two slices of one length.
fn sum_down<A: LinalgScalar>(xs: &[A], ys: &[A], term: impl Fn(A, A) -> A + Copy) -> A {
    if xs.len() > LONGEST {
        let half = (xs.len() / 2).next_multiple_of(LANES);
        return sum_down(&xs[..half], &ys[..half], term) + sum_down(&xs[half..], &ys[half..], term);
    }
    let ((xs, last_xs), (ys, last_ys)) = (xs.as_chunks::<LANES>(), ys.as_chunks::<LANES>());
    let rest = last_xs.iter().zip(last_ys).fold(A::zero(), |sum, (&x, &y)| sum + term(x, y));
    if xs.is_empty() {
        return rest;
    }
    let mut sums = lane_sums(xs, ys, term);
    for half in [LANES / 2, LANES / 4, LANES / 8, LANES / 16] {
        (0..half).for_each(|lane| sums[lane] = sums[lane] + sums[lane + half]);
    }
    sums[0] + rest
}

/// Out of line, or the compiler shuffles the lanes in each pass to suit what is done with them after.
#[inline(never)]
fn lane_sums<A: LinalgScalar>(
    xs: &[[A; LANES]],
    ys: &[[A; LANES]],
    term: impl Fn(A, A) -> A,
) -> [A; LANES] {
    let mut sums = [A::zero(); LANES];
    for (xs, ys) in xs.iter().zip(ys) {
        for lane in 0..LANES {
            sums[lane] = sums[lane] + term(xs[lane], ys[lane]);
        }
    }
    sums
}

/// Appends the sum of `term` down each column of the pairs of rows.
fn sum_across<'r, A: LinalgScalar>(
    tile: Tile<'_, A>,
    rows: impl Fn(usize) -> (&'r [A], &'r [A]),
    term: impl Fn(A, A) -> A,
    sums: &mut Vec<A>,
) {
    let (start, depth, width) = (sums.len(), tile.depth(), tile.width());
    sums.resize(start + width, A::zero());
    let sums = &mut sums[start..][..width];
    let terms = |down| {
        let (xs, ys) = rows(down);
        let (xs, ys, term) = (&xs[..width], &ys[..width], &term);
        move |across: usize| term(xs[across], ys[across])
    };
    // Four rows at once save loads and stores of the sums, and shorten their chains.
    for down in (0..depth / 4).map(|group| 4 * group) {
        let (a, b, c, d) = (terms(down), terms(down + 1), terms(down + 2), terms(down + 3));
        (0..width).for_each(|it| sums[it] = sums[it] + ((a(it) + b(it)) + (c(it) + d(it))));
    }
    for row in (depth / 4 * 4..depth).map(terms) {
        (0..width).for_each(|it| sums[it] = sums[it] + row(it));
    }
}

/// The sum of the elements, or with `PRODUCTS` of the products of the two views' elements.
pub(super) struct Sum<const PRODUCTS: bool>;

impl<'a, A: LinalgScalar + Send, const PRODUCTS: bool> Kernel<'a, A> for Sum<PRODUCTS> {
    type Part = A;

    fn reduce(&self, tile: Tile<'a, A>, pass: Pass, sums: &mut Vec<A>) {
        let turned = if pass == Pass::Down { tile.transposed() } else { tile };
        let (xs, ys) = (Rows::of(turned, 0), PRODUCTS.then(|| Rows::of(turned, 1)));
        let rows = |index| (xs.get(index), ys.as_ref().unwrap_or(&xs).get(index));
        let term = |x, y| if PRODUCTS { x * y } else { x };
        match pass {
            Pass::Down => {
                sums.extend((0..tile.width()).map(rows).map(|(xs, ys)| sum_down(xs, ys, term)));
            }
            Pass::Across => sum_across(tile, rows, term, sums),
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
            let lanes = Rows::of(tile.transposed(), 0);
            return parts.extend((0..tile.width()).map(|across| {
                let lane = lanes.get(across);
                let mean = sum_down(lane, lane, |x, _| x) / count;
                Moments { count, mean, squares: sum_down(lane, lane, move |x, _| square(x, mean)) }
            }));
        }
        let (rows, mut means, mut squares) = (Rows::of(tile, 0), Vec::new(), Vec::new());
        sum_across(tile, |down| (rows.get(down), rows.get(down)), |x, _| x, &mut means);
        means.iter_mut().for_each(|sum| *sum /= count);
        sum_across(tile, |down| (rows.get(down), &means), square, &mut squares);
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
