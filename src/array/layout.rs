//! Where each element of an array lies, by its index in logical order.

use std::ops::Range;

/// The length of an axis, and the distance between its elements.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub(super) len: usize,
    pub(super) stride: isize,
}

impl Extent {
    pub(super) const SINGLE: Self = Self { len: 1, stride: 1 };
}

/// An array's axes, merged where they continue each other so that lanes are as long as can be.
#[derive(Clone, Debug)]
pub(super) struct Layout {
    lane: Extent,
    /// The axis that leads from lane to lane.
    plane: Extent,
    /// The others, innermost first.
    outer: Vec<Extent>,
}

/// One lane of a layout.
#[derive(Clone, Copy)]
struct Lane {
    /// The index and the offset of its first element.
    first: usize,
    offset: isize,
    /// How many more lanes its plane has.
    following: usize,
}

impl Layout {
    /// Takes the axes outermost first.
    pub(super) fn new(axes: &mut dyn DoubleEndedIterator<Item = Extent>) -> Self {
        let mut axes = axes.rev().filter(|axis| axis.len > 1).peekable();
        let mut merged = std::iter::from_fn(|| {
            let mut run = axes.next()?;
            while let Some(next) =
                axes.next_if(|next| run.stride.checked_mul(run.len as isize) == Some(next.stride))
            {
                run.len *= next.len;
            }
            Some(run)
        });
        let [lane, plane] = [(); 2].map(|()| merged.next().unwrap_or(Extent::SINGLE));
        Self { lane, plane, outer: merged.collect() }
    }

    /// The lane that holds an index. This is the only place that divides.
    #[inline(never)]
    fn lane_of(&self, index: usize) -> Lane {
        let lane = index / self.lane.len;
        let (mut rest, in_plane) = (lane / self.plane.len, lane % self.plane.len);
        let mut offset = in_plane as isize * self.plane.stride;
        for axis in &self.outer {
            offset += (rest % axis.len) as isize * axis.stride;
            rest /= axis.len;
        }
        Lane { first: lane * self.lane.len, offset, following: self.plane.len - 1 - in_plane }
    }

    #[inline]
    pub(super) fn cursor(&self) -> Cursor<'_> {
        Cursor {
            layout: self,
            extent: self.lane,
            is_contiguous: self.plane.len == 1 && self.lane.stride == 1,
            lane: Lane { first: 0, offset: 0, following: self.plane.len - 1 },
        }
    }
}

/// Turns indices into offsets: any index, and quickly if it is in the last one's lane or the next.
pub(super) struct Cursor<'a> {
    layout: &'a Layout,
    extent: Extent,
    /// The compiler tests this outside a loop, which leaves it a slice's loop to vectorise.
    is_contiguous: bool,
    lane: Lane,
}

impl Cursor<'_> {
    #[inline]
    pub(super) fn offset(&mut self, index: usize) -> isize {
        if self.is_contiguous {
            return index as isize;
        }
        let in_lane = self.seek(index);
        self.lane.offset + in_lane as isize * self.extent.stride
    }

    /// Moves to the lane of `index`, and returns its place there.
    #[inline]
    fn seek(&mut self, index: usize) -> usize {
        let Lane { first, offset, following } = self.lane;
        let in_lane = index.wrapping_sub(first);
        if in_lane < self.extent.len {
            return in_lane;
        }
        self.lane = if in_lane == self.extent.len && following > 0 {
            Lane {
                first: index,
                offset: offset + self.layout.plane.stride,
                following: following - 1,
            }
        } else {
            self.layout.lane_of(index)
        };
        index - self.lane.first
    }
}

/// The offsets of a range of indices. It folds with one plain loop for each lane.
pub(super) struct Offsets<'a> {
    pub(super) cursor: Cursor<'a>,
    pub(super) indices: Range<usize>,
}

impl Iterator for Offsets<'_> {
    type Item = isize;

    #[inline]
    fn next(&mut self) -> Option<isize> {
        self.indices.next().map(|index| self.cursor.offset(index))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indices.size_hint()
    }

    #[inline]
    fn fold<A, F: FnMut(A, isize) -> A>(self, mut acc: A, mut f: F) -> A {
        let Self { mut cursor, indices: Range { mut start, end } } = self;
        let Extent { len, stride } = cursor.extent;
        while start < end {
            let from = cursor.seek(start);
            let (count, first) = ((len - from).min(end - start), cursor.lane.offset);
            let places = from as isize..(from + count) as isize;
            acc = if stride == 1 {
                places.fold(acc, |acc, place| f(acc, first + place))
            } else {
                places.fold(acc, |acc, place| f(acc, first + place * stride))
            };
            start += count;
        }
        acc
    }
}
