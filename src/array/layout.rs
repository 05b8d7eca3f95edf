//! Where each element of an array lies, by its index in logical order.

use std::ops::Range;

/// A lane of this many elements repays a loop of its own.
const LONG_LANE: usize = 32;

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
    /// The elements that start at each offset.
    item: Extent,
}

/// One lane of a layout.
#[derive(Clone, Copy)]
struct Lane {
    /// The index of its first element.
    first: usize,
    /// The offset that index 0 would have if the lane reached back so far. It may wrap round.
    base: isize,
    /// How many more lanes its plane has.
    following: usize,
}

impl Lane {
    #[inline]
    fn offset(&self, index: usize, stride: isize) -> isize {
        self.base.wrapping_add((index as isize).wrapping_mul(stride))
    }
}

impl Layout {
    /// Takes the axes outermost first.
    pub(super) fn new(axes: &mut dyn DoubleEndedIterator<Item = Extent>, item: Extent) -> Self {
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
        Self { lane, plane, outer: merged.collect(), item }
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
        let first = lane * self.lane.len;
        let base = offset.wrapping_sub((first as isize).wrapping_mul(self.lane.stride));
        Lane { first, base, following: self.plane.len - 1 - in_plane }
    }

    /// The lane that holds an index, which is probably the one after the lane described. Out of line
    /// and with plain arguments, which leaves a loop over several arrays its registers.
    #[cold]
    #[inline(never)]
    fn change_lane(&self, first: usize, base: isize, following: usize, index: usize) -> Lane {
        if index != first + self.lane.len || following == 0 {
            return self.lane_of(index);
        }
        let length = (self.lane.len as isize).wrapping_mul(self.lane.stride);
        let base = base.wrapping_add(self.plane.stride).wrapping_sub(length);
        Lane { first: index, base, following: following - 1 }
    }

    #[inline]
    pub(super) fn places(&self, indices: Range<usize>) -> Places<'_> {
        let first_lane = Lane { first: 0, base: 0, following: self.plane.len - 1 };
        Places { layout: self, lane: first_lane, indices }
    }
}

/// A range of a layout's indices. As an iterator it yields their offsets, and folds with one plain
/// loop for each lane.
pub(super) struct Places<'a> {
    layout: &'a Layout,
    /// Any lane, but mostly that of the first index or the one before it.
    lane: Lane,
    indices: Range<usize>,
}

impl Places<'_> {
    #[inline]
    pub(super) fn item_extent(&self) -> Extent {
        self.layout.item
    }

    /// Makes `lane` the one that holds `index`.
    #[inline]
    fn seek(&mut self, index: usize, lane_len: usize) {
        let Lane { first, base, following } = self.lane;
        if index.wrapping_sub(first) >= lane_len {
            self.lane = self.layout.change_lane(first, base, following, index);
        }
    }

    #[inline]
    pub(super) fn split_at(mut self, count: usize) -> (Self, Self) {
        let Range { start, end } = self.indices;
        assert!(count <= end - start);
        let left = Self { indices: start..start + count, ..self };
        self.indices.start += count;
        if !self.indices.is_empty() {
            self.seek(start + count, self.layout.lane.len);
        }
        (left, self)
    }

    /// How many indices lie in the first one's lane, if lanes are slices that are worth vectorising.
    #[inline]
    pub(super) fn rest_of_long_lane(&self) -> Option<usize> {
        let Extent { len, stride } = self.layout.lane;
        let passed = self.indices.start.wrapping_sub(self.lane.first);
        (stride == 1 && len >= LONG_LANE && passed < len).then(|| len - passed)
    }

    /// The offsets of indices that end within [`Self::rest_of_long_lane`].
    #[inline]
    pub(super) fn in_one_lane(self) -> impl Iterator<Item = isize> {
        assert!(self.rest_of_long_lane().is_some_and(|rest| self.indices.len() <= rest));
        let base = self.lane.base;
        self.indices.map(move |index| base.wrapping_add(index as isize))
    }

    /// The offsets as a mapped range, because std zips those with one counter.
    #[inline]
    pub(super) fn by_index(mut self) -> impl DoubleEndedIterator<Item = isize> + ExactSizeIterator {
        let (Extent { len, stride }, Lane { first, base, .. }) = (self.layout.lane, self.lane);
        // The compiler tests this outside a loop, which leaves it a slice's loop to vectorise.
        let is_slice =
            stride == 1 && self.indices.start >= first && self.indices.end <= first + len;
        self.indices.clone().map(move |index| {
            if is_slice {
                return base.wrapping_add(index as isize);
            }
            self.seek(index, len);
            self.lane.offset(index, stride)
        })
    }
}

impl Iterator for Places<'_> {
    type Item = isize;

    #[inline]
    fn next(&mut self) -> Option<isize> {
        let (index, Extent { len, stride }) = (self.indices.next()?, self.layout.lane);
        self.seek(index, len);
        Some(self.lane.offset(index, stride))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indices.size_hint()
    }

    #[inline]
    fn fold<A, F: FnMut(A, isize) -> A>(mut self, mut acc: A, mut f: F) -> A {
        let Range { mut start, end } = self.indices;
        let (Extent { len, stride }, step) = (self.layout.lane, self.layout.plane.stride);
        // One pass for each plane, and in it one for each lane.
        while start < end {
            self.seek(start, len);
            let lane = self.lane;
            let plane_end = end.min(lane.first + (lane.following + 1) * len);
            let (mut front, mut skipped) = (lane.offset(lane.first, stride), start - lane.first);
            while start < plane_end {
                let count = (len - skipped).min(plane_end - start);
                let (first, places) = (front + skipped as isize * stride, 0..count as isize);
                acc = if stride == 1 {
                    places.fold(acc, |acc, place| f(acc, first + place))
                } else {
                    places.fold(acc, |acc, place| f(acc, first + place * stride))
                };
                (start, front, skipped) = (start + count, front.wrapping_add(step), 0);
            }
        }
        acc
    }
}
