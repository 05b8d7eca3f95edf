//! The elements or the lanes of a view, in logical order, divisible at any index.

use super::layout::{Extent, Layout, Places};
use crate::iter::plumbing::{Consumer, ProducerCallback};
use ndarray::{ArrayView, ArrayView1, ArrayViewMut, ArrayViewMut1, Axis, Dimension, ShapeBuilder};
use nearfork_core::__internal::{Piece, drive_piece, offer_piece};
use std::marker::PhantomData;
use std::mem;
use std::ops::Range;

/// A borrow of one element or one lane of an array of `A`.
pub(super) trait Borrowed<A> {
    /// # Safety
    /// The elements of `lane` from `first` on must be free to borrow as `Self` does.
    unsafe fn at(first: *const A, lane: Extent) -> Self;
}

/// Yields borrows of type `T` from a view.
#[derive(Debug)]
pub(super) struct Strided<A, T> {
    origin: Origin<A, T>,
    layout: Layout,
    /// Those not yet handed out. Each names elements of the view that no other does.
    indices: Range<usize>,
}

macro_rules! borrows {
    ($view:ident, $lane:ident, $elements:ident, $lanes:ident, $as_ptr:ident $(, $mut:tt)?) => {
        impl<A> Borrowed<A> for &$($mut)? A {
            #[inline]
            unsafe fn at(first: *const A, _: Extent) -> Self {
                // SAFETY: the caller's promise.
                unsafe { &$($mut)? *first.cast_mut() }
            }
        }

        impl<A> Borrowed<A> for $lane<'_, A> {
            #[inline]
            unsafe fn at(first: *const A, Extent { len, stride }: Extent) -> Self {
                // ndarray takes no negative stride: such a lane is made from its far end and turned.
                let lowest = first.wrapping_offset(stride.min(0) * (len as isize - 1));
                let shape = [len].strides([stride.unsigned_abs()]);
                // SAFETY: these are the caller's elements. They come from a valid view, whose
                // pointer is aligned and not null even if it is empty.
                let mut lane = unsafe { Self::from_shape_ptr(shape, lowest.cast_mut()) };
                if stride < 0 {
                    lane.invert_axis(Axis(0));
                }
                lane
            }
        }

        pub(super) fn $elements<A, D: Dimension>(
            $($mut)? view: $view<'_, A, D>,
        ) -> Strided<A, &$($mut)? A> {
            Strided::new(view.$as_ptr(), view.shape(), view.strides(), None)
        }

        /// With no axis, each element is a lane.
        pub(super) fn $lanes<A, D: Dimension>(
            $($mut)? view: $view<'_, A, D>,
            axis: Option<usize>,
        ) -> Strided<A, $lane<'_, A>> {
            Strided::new(view.$as_ptr(), view.shape(), view.strides(), axis)
        }
    };
}

borrows!(ArrayView, ArrayView1, elements, lanes, as_ptr);
borrows!(ArrayViewMut, ArrayViewMut1, elements_mut, lanes_mut, as_mut_ptr, mut);

impl<A, T> Strided<A, T> {
    /// The arguments describe a view that was given up for as long as `T` lives.
    fn new(first: *const A, shape: &[usize], strides: &[isize], along: Option<usize>) -> Self {
        let (layout, len) = arrange(shape, strides, along);
        Self { origin: Origin { first, borrows: PhantomData }, layout, indices: 0..len }
    }

    #[inline]
    fn hand_out(&mut self) -> Part<'_, A, T> {
        Part { origin: self.origin, places: self.layout.places(mem::take(&mut self.indices)) }
    }
}

/// The layout of the items, and their number.
fn arrange(shape: &[usize], strides: &[isize], along: Option<usize>) -> (Layout, usize) {
    // An empty array has no memory to move about in.
    let is_empty = shape.contains(&0);
    let extent = |axis: usize| Extent {
        len: shape[axis],
        stride: if is_empty || shape[axis] == 1 { 0 } else { strides[axis] },
    };
    let mut others = (0..shape.len()).filter(|&axis| Some(axis) != along).map(extent);
    let len = others.clone().map(|axis| axis.len).product();
    (Layout::new(&mut others, along.map_or(Extent::SINGLE, extent)), len)
}

/// Only borrows that can be copied may be handed out twice.
impl<A, T: Copy> Clone for Strided<A, T> {
    fn clone(&self) -> Self {
        Self { origin: self.origin, layout: self.layout.clone(), indices: self.indices.clone() }
    }
}

impl<A, T: Borrowed<A> + Send> Strided<A, T> {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.indices.len()
    }

    #[inline]
    pub(super) fn drive<C: Consumer<T>>(mut self, consumer: C) -> C::Result {
        let len = self.len();
        drive_piece(ByLane(self.hand_out()), len, consumer)
    }

    #[inline]
    pub(super) fn with_producer<CB: ProducerCallback<T>>(mut self, callback: CB) -> CB::Output {
        let len = self.len();
        offer_piece(self.hand_out(), len, callback)
    }
}

/// The view's first element.
#[derive(Debug)]
struct Origin<A, T> {
    first: *const A,
    borrows: PhantomData<T>,
}

// SAFETY: it stands for a number of `T`s, and gives no other access.
unsafe impl<A, T: Send> Send for Origin<A, T> {}
// SAFETY: as above.
unsafe impl<A, T: Sync> Sync for Origin<A, T> {}

impl<A, T> Copy for Origin<A, T> {}
impl<A, T> Clone for Origin<A, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A, T: Borrowed<A>> Origin<A, T> {
    /// # Safety
    /// `offset` and `extent` must be the layout's for an index that the caller owns, and gives up.
    #[inline]
    unsafe fn item(self, offset: isize, extent: Extent) -> T {
        // SAFETY: the offset is inside the view or zero, and the item's elements are the caller's.
        unsafe { T::at(self.first.offset(offset), extent) }
    }
}

/// Owns the items at `places`. Every fork moves it, so it is kept small.
struct Part<'a, A, T> {
    origin: Origin<A, T>,
    places: Places<'a>,
}

impl<A, T: Borrowed<A> + Send> Piece for Part<'_, A, T> {
    type Item = T;
    type State = ();

    const HAS_SEAMS: bool = true;

    #[inline]
    fn seam(&self) -> Option<usize> {
        self.places.rest_of_long_lane()
    }

    #[inline]
    fn seamless(self, _: &mut ()) -> impl Iterator<Item = T> {
        let (origin, extent) = (self.origin, self.places.item_extent());
        // SAFETY: there is one offset for each of this part's indices.
        self.places.in_one_lane().map(move |offset| unsafe { origin.item(offset, extent) })
    }

    #[inline]
    fn split_at(self, index: usize) -> (Self, Self) {
        let (origin, (left, right)) = (self.origin, self.places.split_at(index));
        (Self { origin, places: left }, Self { origin, places: right })
    }

    #[inline]
    fn items(self, _: &mut ()) -> impl DoubleEndedIterator<Item = T> + ExactSizeIterator {
        let (origin, extent) = (self.origin, self.places.item_extent());
        // SAFETY: there is one offset for each of this part's indices.
        self.places.by_index().map(move |offset| unsafe { origin.item(offset, extent) })
    }
}

/// A part that need not keep step with another, and so can run a loop for each lane.
struct ByLane<'a, A, T>(Part<'a, A, T>);

impl<A, T: Borrowed<A> + Send> Piece for ByLane<'_, A, T> {
    type Item = T;
    type State = ();

    #[inline]
    fn split_at(self, index: usize) -> (Self, Self) {
        let (left, right) = self.0.split_at(index);
        (Self(left), Self(right))
    }

    #[inline]
    fn items(self, state: &mut ()) -> impl DoubleEndedIterator<Item = T> + ExactSizeIterator {
        self.0.items(state)
    }

    #[inline]
    fn block(self, _: &mut ()) -> impl Iterator<Item = T> {
        let (origin, extent) = (self.0.origin, self.0.places.item_extent());
        // SAFETY: there is one offset for each of this part's indices.
        self.0.places.map(move |offset| unsafe { origin.item(offset, extent) })
    }
}
