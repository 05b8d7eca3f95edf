//! The public names of the iterators over ndarray's arrays.

use super::strided::Strided;
use super::subviews::Subviews;
use crate::iter::sources::wrapper::wrapper;
use ndarray::{ArrayView, ArrayView1, ArrayViewMut, ArrayViewMut1, Dimension, iter as serial};

wrapper! {
    /// The iterator of [`par_elements`](super::ParallelArray::par_elements).
    pub struct Elements['a, A](Strided<A, &'a A>);
    impl['a, A: Sync] Item = &'a A;
    is Indexed, Clone;
}

wrapper! {
    /// The iterator of [`par_elements_mut`](super::ParallelArray::par_elements_mut).
    pub struct ElementsMut['a, A](Strided<A, &'a mut A>);
    impl['a, A: Send] Item = &'a mut A;
    is Indexed;
}

wrapper! {
    /// The iterator of [`par_lanes`](super::ParallelArray::par_lanes).
    pub struct Lanes['a, A](Strided<A, ArrayView1<'a, A>>);
    impl['a, A: Sync] Item = ArrayView1<'a, A>;
    is Indexed, Clone;
}

wrapper! {
    /// The iterator of [`par_lanes_mut`](super::ParallelArray::par_lanes_mut).
    pub struct LanesMut['a, A](Strided<A, ArrayViewMut1<'a, A>>);
    impl['a, A: Send] Item = ArrayViewMut1<'a, A>;
    is Indexed;
}

wrapper! {
    /// The iterator of [`par_axis_iter`](super::ParallelArray::par_axis_iter).
    pub struct AxisIter['a, A, D](Subviews<serial::AxisIter<'a, A, D>>);
    impl['a, A: Sync, D: Dimension] Item = ArrayView<'a, A, D>;
    is Indexed;
}

wrapper! {
    /// The iterator of [`par_axis_iter_mut`](super::ParallelArray::par_axis_iter_mut).
    pub struct AxisIterMut['a, A, D](Subviews<serial::AxisIterMut<'a, A, D>>);
    impl['a, A: Send, D: Dimension] Item = ArrayViewMut<'a, A, D>;
    is Indexed;
}

wrapper! {
    /// The iterator of [`par_axis_chunks`](super::ParallelArray::par_axis_chunks).
    pub struct AxisChunks['a, A, D](Subviews<serial::AxisChunksIter<'a, A, D>>);
    impl['a, A: Sync, D: Dimension] Item = ArrayView<'a, A, D>;
    is Indexed;
}

wrapper! {
    /// The iterator of [`par_axis_chunks_mut`](super::ParallelArray::par_axis_chunks_mut).
    pub struct AxisChunksMut['a, A, D](Subviews<serial::AxisChunksIterMut<'a, A, D>>);
    impl['a, A: Send, D: Dimension] Item = ArrayViewMut<'a, A, D>;
    is Indexed;
}

impl<A, D: Dimension> Clone for AxisIter<'_, A, D> {
    fn clone(&self) -> Self {
        Self::new(self.inner.clone())
    }
}

impl<A, D: Dimension> Clone for AxisChunks<'_, A, D> {
    fn clone(&self) -> Self {
        Self::new(self.inner.clone())
    }
}
