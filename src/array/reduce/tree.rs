//! Cutting a reduction into tiles, and merging their results in a tree.
//!
//! The cuts along the reduced axis and the tree depend only on the shape and the strides, so no
//! thread count or steal can change a result's bits.

use super::tile::{Kept, Order, Planes, SHORT, Tile};
use crate::array::collect::concatenate;
use crate::iter::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};
use ndarray::{Array, ArrayRef, Axis, Dimension, RemoveAxis, ShapeBuilder};

/// The elements of a tile: a few microseconds of arithmetic, which the inner caches can hold for a
/// second pass.
pub(super) const AREA: usize = 1 << 14;

/// The most results that a pass along rows keeps at once, so that they stay in L1.
const WIDEST: usize = 1024;

/// The most rows that one such pass adds in a chain.
const DEEPEST: usize = 128;

/// Narrower rows are joined, so that the inner loop repays its start.
const NARROWEST: usize = 128;

/// Which way the inner loop runs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pass {
    /// Along the reduced axis, to one result after another.
    Down,
    /// Along each row in turn, to all the results at once.
    Across,
}

/// What a reduction computes.
pub(super) trait Kernel<'a, A>: Sync {
    /// The result for a part of a lane.
    type Part: Send;

    const ORDER: Order = Order::Any;

    /// How many of an array's `len` elements a tile should have.
    fn area(&self, _len: usize) -> usize {
        AREA
    }

    /// Appends one part for each index of the tile's width.
    fn reduce(&self, tile: Tile<'a, A>, pass: Pass, parts: &mut Vec<Self::Part>);

    fn merge(&self, left: Self::Part, right: Self::Part) -> Self::Part;
}

/// Reduces all the elements of views that are not empty.
pub(super) fn over_all<'a, A: Sync, D: Dimension, K: Kernel<'a, A>>(
    views: [&'a ArrayRef<A, D>; 2],
    kernel: &K,
) -> K::Part {
    let (planes, _) = Planes::new(views, None, K::ORDER);
    let job = Job::new(planes, kernel, views[0].len());
    let merge = |left, right| kernel.merge(left, right);
    let group = |index| {
        let parts = job.group(index);
        pairwise(parts.len(), &mut parts.into_iter(), &merge)
    };
    in_a_tree(job.groups(), &group, &merge)
}

/// Reduces one axis of views that are not empty.
pub(super) fn along<'a, A: Sync, D: RemoveAxis, K: Kernel<'a, A>, R: Send>(
    views: [&'a ArrayRef<A, D>; 2],
    axis: Axis,
    kernel: &K,
    finish: impl Fn(K::Part) -> R + Sync,
) -> Array<R, D::Smaller> {
    let (planes, kept) = Planes::new(views, Some(axis), K::ORDER);
    let job = Job::new(planes, kernel, views[0].len());
    let group = |index| job.group(index).into_iter().map(&finish);
    let results = match job.groups() {
        1 => group(0).collect(),
        groups => concatenate(groups, |index| job.results_before(index), group),
    };
    lay_out(results, views[0].raw_dim().remove_axis(axis), axis, &kept)
}

/// Makes an array of results that came in the order of the `kept` axes.
fn lay_out<R, D: Dimension>(
    results: Vec<R>,
    shape: D,
    reduced: Axis,
    kept: &[Kept],
) -> Array<R, D> {
    let number = |kept: &Kept| kept.axis - usize::from(kept.axis > reduced.index());
    let (mut strides, mut stride) = (D::zeros(shape.ndim()), 1);
    for axis in kept.iter().map(number) {
        strides[axis] = stride;
        stride *= shape[axis];
    }
    let mut array =
        Array::from_shape_vec(shape.strides(strides), results).expect("each lane has one result");
    kept.iter().filter(|it| it.is_backwards).for_each(|it| array.invert_axis(Axis(number(it))));
    array
}

/// Planes are cut into strips, each with results of its own, and those into bands, which are merged.
struct Job<'a, 'k, A, K> {
    planes: Planes<'a, A>,
    kernel: &'k K,
    cuts: Cuts,
    strips_in_plane: usize,
    strips: usize,
    /// Small strips are run in groups that have the area of a tile.
    strips_in_group: usize,
}

struct Cuts {
    pass: Pass,
    depth: usize,
    width: usize,
}

impl Cuts {
    fn new<A>(plane: Tile<'_, A>, area: usize) -> Self {
        let (depth, width, lies_along_depth) =
            (plane.depth(), plane.width(), plane.lies_along_depth());
        // The inner loop follows memory, unless it would be too short.
        let is_down = match lies_along_depth {
            true => depth >= width.min(SHORT / 2),
            false => width < depth.min(SHORT / 2),
        };
        let longest = if plane.is_crossed() { area.isqrt() } else { area };
        let (depth, width) = if lies_along_depth {
            let depth = depth.min(longest);
            (depth, width.min(area / depth))
        } else {
            let width = width.min(WIDEST).min(longest);
            (depth.min(area / width), width)
        };
        Self { pass: if is_down { Pass::Down } else { Pass::Across }, depth, width }
    }
}

impl<'a, 'k, A: Sync, K: Kernel<'a, A>> Job<'a, 'k, A, K> {
    fn new(planes: Planes<'a, A>, kernel: &'k K, len: usize) -> Self {
        let (plane, area) = (planes.get(0), kernel.area(len));
        let cuts = Cuts::new(plane, area);
        let strips_in_plane = plane.width().div_ceil(cuts.width);
        let strips_in_group = (area / (plane.depth() * cuts.width)).max(1);
        let strips = strips_in_plane * planes.len();
        Self { planes, kernel, cuts, strips_in_plane, strips, strips_in_group }
    }

    fn groups(&self) -> usize {
        self.strips.div_ceil(self.strips_in_group)
    }

    /// How many results the groups before this one have. It may be one past the last.
    fn results_before(&self, group: usize) -> usize {
        let strip = (group * self.strips_in_group).min(self.strips);
        let (plane, in_plane) = (strip / self.strips_in_plane, strip % self.strips_in_plane);
        plane * self.planes.get(0).width() + in_plane * self.cuts.width
    }

    fn group(&self, index: usize) -> Vec<K::Part> {
        let Cuts { depth, width, .. } = self.cuts;
        let first = index * self.strips_in_group;
        let count = self.strips_in_group.min(self.strips - first);
        let mut parts = Vec::with_capacity(count * width);
        for strip in first..first + count {
            let plane = self.planes.get(strip / self.strips_in_plane);
            let strip = plane.strip(strip % self.strips_in_plane * width, width);
            if strip.depth() <= depth && self.is_one_pass(strip) {
                self.kernel.reduce(strip, self.cuts.pass, &mut parts);
            } else {
                let band = |index| self.tile(strip.band(index * depth, depth));
                let merge = |left, right| self.merge(left, right);
                parts.extend(in_a_tree(strip.depth().div_ceil(depth), &band, &merge));
            }
        }
        parts
    }

    fn is_one_pass(&self, tile: Tile<'a, A>) -> bool {
        self.cuts.pass == Pass::Down || tile.depth() <= DEEPEST
    }

    fn tile(&self, tile: Tile<'a, A>) -> Vec<K::Part> {
        if !self.is_one_pass(tile) {
            if let Some(parts) = self.by_joined_rows(tile) {
                return parts;
            }
            let half = tile.depth() / 2;
            return self.merge(self.tile(tile.band(0, half)), self.tile(tile.band(half, half + 1)));
        }
        let mut parts = Vec::with_capacity(tile.width());
        self.kernel.reduce(tile, self.cuts.pass, &mut parts);
        parts
    }

    fn by_joined_rows(&self, tile: Tile<'a, A>) -> Option<Vec<K::Part>> {
        let count = NARROWEST.div_ceil(tile.width()).next_power_of_two();
        if K::ORDER != Order::Any || count == 1 {
            return None;
        }
        let mut parts = self.tile(tile.with_rows_joined(count)?);
        while parts.len() > tile.width() {
            let right = parts.split_off(parts.len() / 2);
            parts = self.merge(parts, right);
        }
        Some(match tile.depth() % count {
            0 => parts,
            rest => self.merge(parts, self.tile(tile.band(tile.depth() - rest, rest))),
        })
    }

    fn merge(&self, left: Vec<K::Part>, right: Vec<K::Part>) -> Vec<K::Part> {
        left.into_iter().zip(right).map(|(left, right)| self.kernel.merge(left, right)).collect()
    }
}

/// Merges `len` leaves, at least one, by halving. The closures are erased so that the driver is
/// compiled once for each type of result.
fn in_a_tree<T: Send>(
    len: usize,
    leaf: &(dyn Fn(usize) -> T + Sync),
    merge: &(dyn Fn(T, T) -> T + Sync),
) -> T {
    if len == 1 {
        return leaf(0);
    }
    let leaves = (0..len).into_par_iter().with_max_len(1).deterministic().map(leaf);
    leaves.reduce_with(merge).expect("there is a leaf")
}

/// The same on this thread, for the next `len` items.
fn pairwise<T>(len: usize, items: &mut impl Iterator<Item = T>, merge: &impl Fn(T, T) -> T) -> T {
    if len == 1 {
        return items.next().expect("there are that many");
    }
    merge(pairwise(len / 2, items, merge), pairwise(len - len / 2, items, merge))
}
