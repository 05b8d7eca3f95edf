//! Strided views that are cheaper to cut than ndarray's, and may cover a result not yet written.

use ndarray::{ArrayView2, ArrayViewMut2, Axis, Ix2, LayoutRef, ShapeBuilder, StrideShape};
use std::{marker::PhantomData, mem::MaybeUninit, ops::Deref, ops::Range};

/// Elements that lie at most this far apart are fetched a vector at a time.
pub(super) const LONGEST_SHORT_STEP: usize = 4;

/// Where the elements of a matrix lie. Strides count elements.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub(super) rows: usize,
    pub(super) cols: usize,
    pub(super) row_stride: isize,
    pub(super) col_stride: isize,
}

impl Layout {
    #[inline]
    fn of<T>(view: &LayoutRef<T, Ix2>) -> Self {
        let ((rows, cols), strides) = (view.dim(), view.strides());
        Self { rows, cols, row_stride: strides[0], col_stride: strides[1] }
    }

    /// Whether each row is a slice.
    #[inline]
    pub(super) fn has_dense_rows(&self) -> bool {
        self.col_stride == 1 || self.cols <= 1
    }

    /// Whether each column is a slice.
    #[inline]
    pub(super) fn has_dense_cols(&self) -> bool {
        self.row_stride == 1 || self.rows <= 1
    }

    /// Whether the matrix is best read a row at a time.
    #[inline]
    pub(super) fn runs_along_rows(&self) -> bool {
        let is_closer = self.col_stride.unsigned_abs() <= self.row_stride.unsigned_abs();
        // Rows that are all one are read from the nearest cache.
        let is_best = self.row_stride != 1 && (is_closer || self.row_stride == 0);
        self.has_dense_rows() || self.rows <= 1 || is_best
    }

    /// Whether the matrix is best read a row at a time, and that wastes little of each cache line.
    #[inline]
    pub(super) fn has_close_rows(&self) -> bool {
        let is_short = self.col_stride.unsigned_abs() <= LONGEST_SHORT_STEP;
        self.has_dense_rows() || is_short && self.runs_along_rows()
    }

    /// The number of elements, which ndarray keeps below `isize::MAX`.
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.rows * self.cols
    }

    #[inline]
    fn offset(&self, row: usize, col: usize) -> isize {
        row as isize * self.row_stride + col as isize * self.col_stride
    }

    /// Returns the offset of the lowest element, the layout from there, and the axes that run
    /// backwards. ndarray builds views with forward strides only.
    fn forwards(&self) -> (isize, StrideShape<Ix2>, impl Iterator<Item = Axis> + use<>) {
        assert!(self.len() > 0);
        let strides = [self.row_stride, self.col_stride];
        let last = |axis: usize, len: usize| if strides[axis] < 0 { len - 1 } else { 0 };
        let lowest = self.offset(last(0, self.rows), last(1, self.cols));
        let steps = (strides[0].unsigned_abs(), strides[1].unsigned_abs());
        let backwards = (0..2).filter(move |&axis| strides[axis] < 0).map(Axis);
        (lowest, (self.rows, self.cols).strides(steps), backwards)
    }
}

/// A shared view: every element that `layout` reaches from `first` may be read during `'a`.
pub(super) struct Matrix<'a, T> {
    first: *const T,
    layout: Layout,
    borrow: PhantomData<&'a T>,
}

// SAFETY: it stands for `&T`s.
unsafe impl<T: Sync> Send for Matrix<'_, T> {}
// SAFETY: likewise.
unsafe impl<T: Sync> Sync for Matrix<'_, T> {}

impl<T> Copy for Matrix<'_, T> {}

impl<T> Clone for Matrix<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Deref for Matrix<'_, T> {
    type Target = Layout;

    fn deref(&self) -> &Layout {
        &self.layout
    }
}

impl<'a, T> From<ArrayView2<'a, T>> for Matrix<'a, T> {
    #[inline]
    fn from(view: ArrayView2<'a, T>) -> Self {
        Self { first: view.as_ptr(), layout: Layout::of(&view), borrow: PhantomData }
    }
}

impl<'a, T> Matrix<'a, T> {
    pub(super) fn as_ptr(self) -> *const T {
        self.first
    }

    pub(super) fn transposed(self) -> Self {
        let Layout { rows, cols, row_stride, col_stride } = self.layout;
        let layout =
            Layout { rows: cols, cols: rows, row_stride: col_stride, col_stride: row_stride };
        Self { layout, ..self }
    }

    /// The same rows from the last to the first.
    pub(super) fn upside_down(self) -> Self {
        let first = self.first.wrapping_offset(self.offset(self.rows.saturating_sub(1), 0));
        Self {
            first,
            layout: Layout { row_stride: self.row_stride.wrapping_neg(), ..self.layout },
            ..self
        }
    }

    /// The same columns from the last to the first.
    pub(super) fn mirrored(self) -> Self {
        self.transposed().upside_down().transposed()
    }

    #[inline]
    pub(super) fn row_range(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.rows);
        let first = self.first.wrapping_offset(self.offset(range.start, 0));
        Self { first, layout: Layout { rows: range.len(), ..self.layout }, ..self }
    }

    #[inline]
    pub(super) fn col_range(self, range: Range<usize>) -> Self {
        self.transposed().row_range(range).transposed()
    }

    #[inline]
    pub(super) fn split_rows(self, at: usize) -> (Self, Self) {
        (self.row_range(0..at), self.row_range(at..self.rows))
    }

    #[inline]
    pub(super) fn split_cols(self, at: usize) -> (Self, Self) {
        (self.col_range(0..at), self.col_range(at..self.cols))
    }

    /// The same elements, of which there must be some, as ndarray sees them.
    pub(super) fn view(self) -> ArrayView2<'a, T> {
        let (lowest, shape, backwards) = self.forwards();
        // SAFETY: `shape` reaches from the lowest element exactly the elements of this view.
        let mut view = unsafe { ArrayView2::from_shape_ptr(shape, self.first.offset(lowest)) };
        backwards.for_each(|axis| view.invert_axis(axis));
        view
    }
}

/// An exclusive view: its elements are distinct, and nothing else reaches them during `'a`.
pub(super) struct MatrixMut<'a, T> {
    elements: Matrix<'a, T>,
    borrow: PhantomData<&'a mut T>,
}

impl<T> Deref for MatrixMut<'_, T> {
    type Target = Layout;

    fn deref(&self) -> &Layout {
        &self.elements.layout
    }
}

impl<'a, T> From<ArrayViewMut2<'a, T>> for MatrixMut<'a, T> {
    #[inline]
    fn from(mut view: ArrayViewMut2<'a, T>) -> Self {
        Self::from_parts(view.as_mut_ptr(), Layout::of(&view))
    }
}

impl<'a, T> MatrixMut<'a, T> {
    fn from_parts(first: *mut T, layout: Layout) -> Self {
        Self::claim(Matrix { first, layout, borrow: PhantomData })
    }

    /// `elements` must be a part of an exclusive view that is given up for as long.
    fn claim(elements: Matrix<'a, T>) -> Self {
        Self { elements, borrow: PhantomData }
    }

    /// Views the start of `space` as rows that begin `stride` elements apart.
    pub(super) fn over(space: &'a mut [T], rows: usize, cols: usize, stride: usize) -> Self {
        assert!(cols <= stride && rows.checked_mul(stride).is_some_and(|len| len <= space.len()));
        let layout = Layout { rows, cols, row_stride: stride as isize, col_stride: 1 };
        Self::from_parts(space.as_mut_ptr(), layout)
    }

    pub(super) fn as_mut_ptr(&mut self) -> *mut T {
        self.elements.first.cast_mut()
    }

    pub(super) fn reborrow(&mut self) -> MatrixMut<'_, T> {
        MatrixMut::claim(self.elements)
    }

    pub(super) fn into_shared(self) -> Matrix<'a, T> {
        self.elements
    }

    pub(super) fn transposed(self) -> Self {
        Self::claim(self.elements.transposed())
    }

    pub(super) fn upside_down(self) -> Self {
        Self::claim(self.elements.upside_down())
    }

    pub(super) fn mirrored(self) -> Self {
        Self::claim(self.elements.mirrored())
    }

    pub(super) fn block(&mut self, rows: Range<usize>, cols: Range<usize>) -> MatrixMut<'_, T> {
        MatrixMut::claim(self.elements.row_range(rows).col_range(cols))
    }

    #[inline]
    pub(super) fn split_rows(self, at: usize) -> (Self, Self) {
        let (top, bottom) = self.elements.split_rows(at);
        (Self::claim(top), Self::claim(bottom))
    }

    #[inline]
    pub(super) fn split_cols(self, at: usize) -> (Self, Self) {
        let (left, right) = self.elements.split_cols(at);
        (Self::claim(left), Self::claim(right))
    }

    /// The same elements, of which there must be some, as ndarray sees them.
    pub(super) fn into_view(mut self) -> ArrayViewMut2<'a, T> {
        let (lowest, shape, backwards) = self.forwards();
        // SAFETY: `shape` reaches from the lowest element exactly the elements of this view.
        let mut view =
            unsafe { ArrayViewMut2::from_shape_ptr(shape, self.as_mut_ptr().offset(lowest)) };
        backwards.for_each(|axis| view.invert_axis(axis));
        view
    }
}

impl<'a, T> MatrixMut<'a, MaybeUninit<T>> {
    /// # Safety
    /// No element may be read before it is written. [`Self::assign`], [`Self::fill`], a kernel's
    /// `copy`, and a product whose `beta` is zero all write first.
    #[inline]
    pub(super) unsafe fn unwritten(mut self) -> MatrixMut<'a, T> {
        MatrixMut::from_parts(self.as_mut_ptr().cast(), *self)
    }
}

impl<T: Copy> MatrixMut<'_, T> {
    /// Calls `visit` with each element and its like in `source`, along the shorter stride.
    #[inline]
    fn zip(&mut self, source: Matrix<'_, T>, visit: impl Fn(*mut T, T)) {
        assert!(self.rows == source.rows && self.cols == source.cols);
        let by_columns = self.cols == 1
            || self.rows > 1 && self.row_stride.unsigned_abs() < self.col_stride.unsigned_abs();
        let (to, from) = match by_columns {
            true => (self.elements.transposed(), source.transposed()),
            false => (self.elements, source),
        };
        let run = |to_stride: isize, from_stride: isize| {
            for row in 0..to.rows {
                for col in 0..to.cols as isize {
                    // SAFETY: the position lies within both views, which have one shape.
                    unsafe {
                        let value = *from.first.offset(from.offset(row, 0) + col * from_stride);
                        let element = to.first.offset(to.offset(row, 0) + col * to_stride);
                        visit(element.cast_mut(), value);
                    }
                }
            }
        };
        // With constant strides the loop is vectorised.
        match (to.col_stride, from.col_stride) {
            (1, 1) => run(1, 1),
            (to_stride, 1) => run(to_stride, 1),
            (to_stride, from_stride) => run(to_stride, from_stride),
        }
    }

    /// Copies `source`, without reading the old elements.
    pub(super) fn assign(&mut self, source: Matrix<'_, T>) {
        // SAFETY: `zip` passes elements of this exclusive view.
        self.zip(source, |element, value| unsafe { element.write(value) });
    }

    /// Sets every element, without reading the old ones.
    pub(super) fn fill(&mut self, value: T) {
        let layout = Layout { row_stride: 0, col_stride: 0, ..**self };
        self.assign(Matrix { first: &value, layout, borrow: PhantomData });
    }

    /// Sets each element to `combine(element, its like in source)`.
    pub(super) fn update(&mut self, source: Matrix<'_, T>, combine: impl Fn(T, T) -> T) {
        // SAFETY: `zip` passes elements of this exclusive view.
        self.zip(source, |element, value| unsafe { *element = combine(*element, value) });
    }
}
