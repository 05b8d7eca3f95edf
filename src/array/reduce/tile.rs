//! Sees one or two views of the same shape as a stack of *planes*, which have two axes. A *tile* is
//! a rectangle of a plane.

use ndarray::{ArrayRef, Axis, Dimension};
use std::{marker::PhantomData, slice};

/// A lane shorter than this does not repay a loop of its own.
pub(super) const SHORT: usize = 16;

/// The elements of an array with more bytes than this are probably not in a core's own caches.
const NEAR_BYTES: usize = 1 << 20;

/// How far one index moves: in each of the two views, and in the number of an element's place.
type Strides = [isize; 3];

/// An axis, or several that continue each other.
#[derive(Clone, Copy)]
struct Step {
    len: usize,
    strides: Strides,
}

impl Step {
    const SINGLE: Self = Self { len: 1, strides: [0; 3] };

    /// Orders axes from the inside of memory outwards. Broadcast ones are outermost.
    fn rank(&self) -> usize {
        self.strides[0].unsigned_abs().wrapping_sub(1)
    }

    fn is_continued_by(&self, outer: &Self) -> bool {
        (0..3).all(|it| self.strides[it].checked_mul(self.len as isize) == Some(outer.strides[it]))
    }

    #[inline]
    fn advance(&self, offsets: &mut Strides, count: usize) {
        (0..3).for_each(|it| offsets[it] += count as isize * self.strides[it]);
    }

    /// Turns the axis round if it runs backwards through the first view, and says whether it did.
    fn face_forwards(&mut self, offsets: &mut Strides) -> bool {
        let is_backwards = self.strides[0] < 0;
        if is_backwards {
            self.advance(offsets, self.len - 1);
            self.strides = self.strides.map(|stride| -stride);
        }
        is_backwards
    }
}

/// What a reduction needs to know of the order of its elements.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    Any,
    /// The number of each place: its index on the reduced axis, or else in logical order.
    Places,
    /// The reduced axis must not be turned round.
    Kept,
}

/// Elements that are reduced along `depth`, to one value for each index of `width`.
///
/// Neither is empty, and each pair of indices leads from `offsets` to an element of both views.
pub(super) struct Tile<'a, A> {
    views: [*const A; 2],
    offsets: Strides,
    depth: Step,
    width: Step,
    is_far: bool,
    borrows: PhantomData<&'a A>,
}

// SAFETY: it gives only shared borrows of its elements.
unsafe impl<A: Sync> Send for Tile<'_, A> {}
// SAFETY: as above.
unsafe impl<A: Sync> Sync for Tile<'_, A> {}

impl<A> Copy for Tile<'_, A> {}
impl<A> Clone for Tile<'_, A> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, A> Tile<'a, A> {
    pub(super) fn depth(&self) -> usize {
        self.depth.len
    }

    pub(super) fn width(&self) -> usize {
        self.width.len
    }

    /// Whether its elements are worth fetching ahead of time.
    pub(super) fn is_far(&self) -> bool {
        self.is_far
    }

    /// Whether the elements of one result are nearer to each other than to those of the next.
    pub(super) fn lies_along_depth(&self) -> bool {
        self.width.len == 1 || self.depth.len > 1 && self.depth.rank() < self.width.rank()
    }

    /// Whether the second view lies the other way from the first.
    pub(super) fn is_crossed(&self) -> bool {
        let [depth, width] = [self.depth, self.width].map(|it| it.strides[1].unsigned_abs());
        depth != 0 && width != 0 && (depth < width) != self.lies_along_depth()
    }

    #[inline]
    pub(super) fn transposed(self) -> Self {
        Self { depth: self.width, width: self.depth, ..self }
    }

    /// Up to `len` indices of the depth, from `start` on.
    #[inline]
    pub(super) fn band(mut self, start: usize, len: usize) -> Self {
        assert!(start < self.depth.len && len > 0);
        self.depth.advance(&mut self.offsets, start);
        self.depth.len = len.min(self.depth.len - start);
        self
    }

    /// Up to `len` indices of the width, from `start` on.
    #[inline]
    pub(super) fn strip(self, start: usize, len: usize) -> Self {
        self.transposed().band(start, len).transposed()
    }

    /// Each `count` rows as one, if they follow each other without gaps. Rows that are left over are
    /// not part of it.
    pub(super) fn with_rows_joined(mut self, count: usize) -> Option<Self> {
        if !self.width.is_continued_by(&self.depth) || self.depth.len / count < 2 {
            return None;
        }
        self.width.len *= count;
        self.depth.len /= count;
        self.depth.strides = self.depth.strides.map(|stride| stride * count as isize);
        Some(self)
    }

    #[inline]
    pub(super) fn place(&self, down: usize, across: usize) -> usize {
        let [down, across] = [down as isize, across as isize];
        (self.offsets[2] + down * self.depth.strides[2] + across * self.width.strides[2]) as usize
    }

    pub(super) fn places_fall(&self) -> bool {
        self.depth.strides[2] < 0
    }

    /// The elements of view 0 or 1 at one index of the depth.
    #[inline]
    pub(super) fn row(self, view: usize, down: usize) -> impl ExactSizeIterator<Item = &'a A> {
        let (first, stride) = (self.start_of_row(view, down), self.width.strides[view]);
        // SAFETY: both indices are the tile's, and the view is borrowed for `'a`.
        (0..self.width.len).map(move |across| unsafe { &*first.offset(across as isize * stride) })
    }

    /// All the rows of a view, if the elements of each are adjacent.
    #[inline]
    pub(super) fn slices(&self, view: usize) -> Option<Slices<'a, A>> {
        (self.width.strides[view] == 1 || self.width.len == 1).then(|| Slices {
            first: self.start_of_row(view, 0),
            stride: self.depth.strides[view],
            count: self.depth.len,
            len: self.width.len,
            borrows: PhantomData,
        })
    }

    #[inline]
    fn start_of_row(&self, view: usize, down: usize) -> *const A {
        assert!(down < self.depth.len);
        let offset = self.offsets[view] + down as isize * self.depth.strides[view];
        self.views[view].wrapping_offset(offset)
    }
}

/// `count` slices of `len` elements, whose starts lie `stride` apart.
pub(super) struct Slices<'a, A> {
    first: *const A,
    stride: isize,
    count: usize,
    len: usize,
    borrows: PhantomData<&'a A>,
}

impl<'a, A> Slices<'a, A> {
    #[inline(always)]
    pub(super) fn get(&self, index: usize) -> &'a [A] {
        assert!(index < self.count);
        // SAFETY: the slice holds the elements of one of a tile's rows, and no others.
        unsafe { slice::from_raw_parts(self.first.offset(index as isize * self.stride), self.len) }
    }

    pub(super) fn stride_in_bytes(&self) -> isize {
        self.stride.wrapping_mul(size_of::<A>() as isize)
    }
}

/// Tiles of one shape that hold each element once, and follow each other through memory.
pub(super) struct Planes<'a, A> {
    first: Tile<'a, A>,
    /// Innermost first.
    outer: Vec<Step>,
}

/// Where an axis that is not reduced lies among the results.
pub(super) struct Kept {
    /// Its number in the views.
    pub(super) axis: usize,
    pub(super) is_backwards: bool,
}

impl<'a, A> Planes<'a, A> {
    /// Also returns the axes that have more than one result, innermost first. With no `axis` to
    /// reduce, any may become the depth.
    ///
    /// # Panics
    /// If the views are empty or differ in shape.
    pub(super) fn new<D: Dimension>(
        views: [&'a ArrayRef<A, D>; 2],
        axis: Option<Axis>,
        order: Order,
    ) -> (Self, Vec<Kept>) {
        let shape = views[0].shape();
        assert!(shape == views[1].shape() && !shape.contains(&0));
        let strides = views.map(|view| view.strides());
        let Arrangement { offsets, depth, width, outer, kept } =
            arrange(shape, strides, axis.map(Axis::index), order);
        let is_far = views[0].len().saturating_mul(size_of::<A>()) > NEAR_BYTES;
        let views = views.map(|view| view.as_ptr());
        let first = Tile { views, offsets, depth, width, is_far, borrows: PhantomData };
        (Self { first, outer }, kept)
    }

    pub(super) fn len(&self) -> usize {
        self.outer.iter().map(|axis| axis.len).product()
    }

    /// An index past the last wraps round.
    #[inline]
    pub(super) fn get(&self, mut index: usize) -> Tile<'a, A> {
        let mut tile = self.first;
        for axis in &self.outer {
            axis.advance(&mut tile.offsets, index % axis.len);
            index /= axis.len;
        }
        tile
    }
}

struct Arrangement {
    offsets: Strides,
    depth: Step,
    width: Step,
    outer: Vec<Step>,
    kept: Vec<Kept>,
}

/// Turns, sorts and merges axes, none of which changes the set of offsets that they span.
fn arrange(
    shape: &[usize],
    strides: [&[isize]; 2],
    reduced: Option<usize>,
    order: Order,
) -> Arrangement {
    let step = |axis: usize| {
        let place = match reduced {
            _ if order != Order::Places => 0,
            Some(reduced) => usize::from(axis == reduced),
            None => shape[axis + 1..].iter().product(),
        };
        let strides = [strides[0][axis], strides[1][axis], place as isize];
        // An axis of one index may have any stride.
        if shape[axis] == 1 { Step::SINGLE } else { Step { len: shape[axis], strides } }
    };
    let others = (0..shape.len()).rev().filter(|&axis| shape[axis] > 1 && Some(axis) != reduced);
    let mut kept = Vec::from_iter(others.map(|axis| Kept { axis, is_backwards: false }));
    kept.sort_by_key(|kept| step(kept.axis).rank());

    let (mut offsets, mut outer) = ([0; 3], Vec::<Step>::new());
    for kept in &mut kept {
        let mut step = step(kept.axis);
        kept.is_backwards = step.face_forwards(&mut offsets);
        match outer.last_mut() {
            Some(inner) if inner.is_continued_by(&step) => inner.len *= step.len,
            _ => outer.push(step),
        }
    }
    let mut innermost = || if outer.is_empty() { Step::SINGLE } else { outer.remove(0) };
    let (mut depth, width) = match reduced {
        Some(axis) => (step(axis), innermost()),
        None => match (innermost(), innermost()) {
            (inner, next) if inner.len < next.len.min(SHORT) => (next, inner),
            both => both,
        },
    };
    if order != Order::Kept {
        depth.face_forwards(&mut offsets);
    }
    Arrangement { offsets, depth, width, outer, kept }
}
