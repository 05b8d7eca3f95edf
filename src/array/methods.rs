//! The parallel methods of ndarray's arrays.

use super::checks::{Sealed, check_axis, check_chunks};
use super::iterators::*;
use super::memory_order::Turn;
use super::strided;
use super::subviews::Subviews;
use crate::iter::ParallelIterator;
use ndarray::{Array, ArrayRef, Axis, Dimension, RemoveAxis};

/// Parallel loops over ndarray's arrays and views, of any dimension and any strides.
///
/// Every iterator is indexed, and has the items of ndarray's serial one in the same order. So any
/// two of them zip, whatever their arrays' layouts.
pub trait ParallelArray<A, D: Dimension>: Sealed<A, D> {
    /// Iterates over the elements in logical order, in which the last index changes fastest.
    ///
    /// That is fast where rows are slices, and slow where it jumps about in memory, as in a
    /// column-major array. To combine arrays element by element use [`par_zip`](super::par_zip),
    /// which follows their layout, checks their shapes, and vectorises any number of them. A `zip`
    /// of these iterators keeps up with it only if the rows are slices of 32 elements or more.
    ///
    /// ```
    /// # use {ndarray::array, nearfork::prelude::*};
    /// let grid = array![[1, 2], [3, 4]];
    /// assert_eq!(grid.t().par_elements().copied().collect::<Vec<_>>(), [1, 3, 2, 4]);
    /// ```
    fn par_elements(&self) -> Elements<'_, A>
    where
        A: Sync;

    /// Iterates mutably over the elements in logical order. Unless rows are slices,
    /// [`par_zip`](super::par_zip) is faster.
    ///
    /// ```
    /// # use {ndarray::array, nearfork::prelude::*};
    /// let (mut sum, grid) = (array![[10, 10], [20, 20]], array![[1, 2], [3, 4]]);
    /// sum.par_elements_mut().zip(grid.t().par_elements()).for_each(|(sum, x)| *sum += x);
    /// assert_eq!(sum, array![[11, 13], [22, 24]]);
    /// ```
    fn par_elements_mut(&mut self) -> ElementsMut<'_, A>
    where
        A: Send;

    /// Iterates over the lanes along the last axis. An array with no axes has one row of one.
    ///
    /// ```
    /// # use {ndarray::array, nearfork::prelude::*};
    /// let totals: Vec<_> = array![[1, 2], [3, 4]].par_rows().map(|row| row.sum()).collect();
    /// assert_eq!(totals, [3, 7]);
    /// ```
    fn par_rows(&self) -> Lanes<'_, A>
    where
        A: Sync;

    /// Iterates mutably over the lanes along the last axis.
    ///
    /// ```
    /// # use {ndarray::array, nearfork::prelude::*};
    /// let mut counts = array![[1.0, 3.0], [5.0, 5.0]];
    /// counts.par_rows_mut().for_each(|mut row| row /= row.sum());
    /// assert_eq!(counts, array![[0.25, 0.75], [0.5, 0.5]]);
    /// ```
    fn par_rows_mut(&mut self) -> LanesMut<'_, A>
    where
        A: Send;

    /// Iterates over the one-dimensional views that run along `axis`.
    ///
    /// A lane that is not a slice is slow to read. [`ParallelReduce`](super::ParallelReduce) reduces
    /// all lanes at once, in memory order.
    ///
    /// ```
    /// # use {ndarray::{Axis, array}, nearfork::prelude::*};
    /// let grid = array![[1, 2], [3, 4]];
    /// assert_eq!(grid.par_lanes(Axis(0)).map(|column| column.sum()).max(), Some(6));
    /// ```
    ///
    /// # Panics
    /// If the array has no such axis.
    #[track_caller]
    fn par_lanes(&self, axis: Axis) -> Lanes<'_, A>
    where
        A: Sync;

    /// Iterates mutably over the one-dimensional views that run along `axis`.
    ///
    /// ```
    /// # use {ndarray::{Axis, array}, nearfork::prelude::*};
    /// let mut grid = array![[1, 2], [3, 4]];
    /// grid.par_lanes_mut(Axis(0)).for_each(|mut column| column.swap(0, 1));
    /// assert_eq!(grid, array![[3, 4], [1, 2]]);
    /// ```
    ///
    /// # Panics
    /// If the array has no such axis.
    #[track_caller]
    fn par_lanes_mut(&mut self, axis: Axis) -> LanesMut<'_, A>
    where
        A: Send;

    /// Iterates over the subviews at each index of `axis`, which have one dimension fewer.
    ///
    /// ```
    /// # use {ndarray::{Axis, array}, nearfork::prelude::*};
    /// let frames = array![[[0, 0], [0, 0]], [[0, 7], [0, 0]]];
    /// assert_eq!(frames.par_axis_iter(Axis(0)).position_first(|frame| frame.sum() > 0), Some(1));
    /// ```
    ///
    /// # Panics
    /// If the array has no such axis.
    #[track_caller]
    fn par_axis_iter(&self, axis: Axis) -> AxisIter<'_, A, D::Smaller>
    where
        A: Sync,
        D: RemoveAxis;

    /// Iterates mutably over the subviews at each index of `axis`.
    ///
    /// ```
    /// # use {ndarray::{Array3, Axis}, nearfork::prelude::*};
    /// let mut image = Array3::zeros((2, 2, 3));
    /// image.par_axis_iter_mut(Axis(2)).zip([255, 128, 0]).for_each(|(mut plane, x)| plane.fill(x));
    /// assert_eq!(image[[1, 0, 1]], 128);
    /// ```
    ///
    /// # Panics
    /// If the array has no such axis.
    #[track_caller]
    fn par_axis_iter_mut(&mut self, axis: Axis) -> AxisIterMut<'_, A, D::Smaller>
    where
        A: Send,
        D: RemoveAxis;

    /// Iterates over views of `chunk_size` indices of `axis` each. The last may have fewer.
    ///
    /// ```
    /// # use {ndarray::{Array2, Axis}, nearfork::prelude::*};
    /// let samples = Array2::<f32>::zeros((10, 3));
    /// let sizes: Vec<_> = samples.par_axis_chunks(Axis(0), 4).map(|batch| batch.nrows()).collect();
    /// assert_eq!(sizes, [4, 4, 2]);
    /// ```
    ///
    /// # Panics
    /// If the array has no such axis, or `chunk_size` is zero.
    #[track_caller]
    fn par_axis_chunks(&self, axis: Axis, chunk_size: usize) -> AxisChunks<'_, A, D>
    where
        A: Sync;

    /// Iterates mutably over views of `chunk_size` indices of `axis` each. The last may have fewer.
    ///
    /// ```
    /// # use {ndarray::{Array2, Axis, array}, nearfork::prelude::*};
    /// let mut bands = Array2::zeros((1, 5));
    /// bands.par_axis_chunks_mut(Axis(1), 2).enumerate().for_each(|(n, mut band)| band.fill(n));
    /// assert_eq!(bands, array![[0, 0, 1, 1, 2]]);
    /// ```
    ///
    /// # Panics
    /// If the array has no such axis, or `chunk_size` is zero.
    #[track_caller]
    fn par_axis_chunks_mut(&mut self, axis: Axis, chunk_size: usize) -> AxisChunksMut<'_, A, D>
    where
        A: Send;

    /// Makes an array of the same shape from `f` of each element.
    ///
    /// Elements are read in memory order. The result is contiguous, and its axes lie in memory in
    /// the order and direction of this array's, with broadcast ones outermost.
    ///
    /// ```
    /// # use {ndarray::array, nearfork::prelude::*};
    /// let scores = array![[0.9, 0.2], [0.6, 0.7]];
    /// assert_eq!(scores.par_map(|score| *score > 0.5), array![[true, false], [true, true]]);
    /// ```
    fn par_map<'a, B, F>(&'a self, f: F) -> Array<B, D>
    where
        A: Sync + 'a,
        B: Send,
        F: Fn(&'a A) -> B + Sync + Send;

    /// Calls `f` on each element, going through them in memory order.
    ///
    /// ```
    /// # use {ndarray::array, nearfork::prelude::*};
    /// let mut activations = array![[-1, 2], [3, -4]];
    /// activations.par_map_in_place(|x| *x = 0.max(*x));
    /// assert_eq!(activations, array![[0, 2], [3, 0]]);
    /// ```
    fn par_map_in_place<F>(&mut self, f: F)
    where
        A: Send,
        F: Fn(&mut A) + Sync + Send;
}

impl<A, D: Dimension> ParallelArray<A, D> for ArrayRef<A, D> {
    fn par_elements(&self) -> Elements<'_, A>
    where
        A: Sync,
    {
        Elements::new(strided::elements(self.view()))
    }

    fn par_elements_mut(&mut self) -> ElementsMut<'_, A>
    where
        A: Send,
    {
        ElementsMut::new(strided::elements_mut(self.view_mut()))
    }

    fn par_rows(&self) -> Lanes<'_, A>
    where
        A: Sync,
    {
        Lanes::new(strided::lanes(self.view(), self.ndim().checked_sub(1)))
    }

    fn par_rows_mut(&mut self) -> LanesMut<'_, A>
    where
        A: Send,
    {
        let last = self.ndim().checked_sub(1);
        LanesMut::new(strided::lanes_mut(self.view_mut(), last))
    }

    fn par_lanes(&self, axis: Axis) -> Lanes<'_, A>
    where
        A: Sync,
    {
        check_axis(axis, self.shape());
        Lanes::new(strided::lanes(self.view(), Some(axis.index())))
    }

    fn par_lanes_mut(&mut self, axis: Axis) -> LanesMut<'_, A>
    where
        A: Send,
    {
        check_axis(axis, self.shape());
        LanesMut::new(strided::lanes_mut(self.view_mut(), Some(axis.index())))
    }

    fn par_axis_iter(&self, axis: Axis) -> AxisIter<'_, A, D::Smaller>
    where
        A: Sync,
        D: RemoveAxis,
    {
        check_axis(axis, self.shape());
        AxisIter::new(Subviews(self.axis_iter(axis)))
    }

    fn par_axis_iter_mut(&mut self, axis: Axis) -> AxisIterMut<'_, A, D::Smaller>
    where
        A: Send,
        D: RemoveAxis,
    {
        check_axis(axis, self.shape());
        AxisIterMut::new(Subviews(self.axis_iter_mut(axis)))
    }

    fn par_axis_chunks(&self, axis: Axis, chunk_size: usize) -> AxisChunks<'_, A, D>
    where
        A: Sync,
    {
        check_chunks(axis, chunk_size, self.shape());
        AxisChunks::new(Subviews(self.axis_chunks_iter(axis, chunk_size)))
    }

    fn par_axis_chunks_mut(&mut self, axis: Axis, chunk_size: usize) -> AxisChunksMut<'_, A, D>
    where
        A: Send,
    {
        check_chunks(axis, chunk_size, self.shape());
        AxisChunksMut::new(Subviews(self.axis_chunks_iter_mut(axis, chunk_size)))
    }

    fn par_map<'a, B, F>(&'a self, f: F) -> Array<B, D>
    where
        A: Sync + 'a,
        B: Send,
        F: Fn(&'a A) -> B + Sync + Send,
    {
        let (view, turn) = Turn::to_memory_order(self.view());
        let shape = view.raw_dim();
        let mapped = Elements::new(strided::elements(view)).map(f).collect();
        turn.undo(Array::from_shape_vec(shape, mapped).expect("each element has one result"))
    }

    fn par_map_in_place<F>(&mut self, f: F)
    where
        A: Send,
        F: Fn(&mut A) + Sync + Send,
    {
        let (view, _) = Turn::to_memory_order(self.view_mut());
        ElementsMut::new(strided::elements_mut(view)).for_each(f);
    }
}
