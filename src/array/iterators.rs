//! The public names of the iterators over ndarray's arrays.

use super::strided::Strided;
use super::subviews::Subviews;
use crate::iter::plumbing::{Consumer, ProducerCallback, UnindexedConsumer};
use crate::iter::{IndexedParallelIterator, ParallelIterator};
use ndarray::{ArrayView, ArrayView1, ArrayViewMut, ArrayViewMut1, Dimension, iter as serial};

/// Declares a public iterator that forwards to a `Strided` or a `Subviews`.
macro_rules! wrapper {
    (
        $(#[$doc:meta])*
        pub struct $name:ident[$($generics:tt)*]($inner:ty);
        impl[$($bounded:tt)*] Item = $item:ty;
    ) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name<$($generics)*> {
            inner: $inner,
        }

        impl<$($generics)*> $name<$($generics)*> {
            #[inline]
            pub(super) fn new(inner: $inner) -> Self {
                Self { inner }
            }
        }

        impl<$($bounded)*> ParallelIterator for $name<$($generics)*> {
            type Item = $item;

            #[inline]
            fn drive_unindexed<C: UnindexedConsumer<$item>>(self, consumer: C) -> C::Result {
                self.inner.drive(consumer)
            }

            #[inline]
            fn opt_len(&self) -> Option<usize> {
                Some(self.inner.len())
            }
        }

        impl<$($bounded)*> IndexedParallelIterator for $name<$($generics)*> {
            const __RUNS_CLOSURES: bool = false;

            #[inline]
            fn len(&self) -> usize {
                self.inner.len()
            }

            #[inline]
            fn drive<C: Consumer<$item>>(self, consumer: C) -> C::Result {
                self.inner.drive(consumer)
            }

            #[inline]
            fn with_producer<CB: ProducerCallback<$item>>(self, callback: CB) -> CB::Output {
                self.inner.with_producer(callback)
            }
        }
    };
}

wrapper! {
    /// The iterator of [`par_elements`](super::ParallelArray::par_elements).
    pub struct Elements['a, A](Strided<A, &'a A>);
    impl['a, A: Sync] Item = &'a A;
}

wrapper! {
    /// The iterator of [`par_elements_mut`](super::ParallelArray::par_elements_mut).
    pub struct ElementsMut['a, A](Strided<A, &'a mut A>);
    impl['a, A: Send] Item = &'a mut A;
}

wrapper! {
    /// The iterator of [`par_lanes`](super::ParallelArray::par_lanes).
    pub struct Lanes['a, A](Strided<A, ArrayView1<'a, A>>);
    impl['a, A: Sync] Item = ArrayView1<'a, A>;
}

wrapper! {
    /// The iterator of [`par_lanes_mut`](super::ParallelArray::par_lanes_mut).
    pub struct LanesMut['a, A](Strided<A, ArrayViewMut1<'a, A>>);
    impl['a, A: Send] Item = ArrayViewMut1<'a, A>;
}

wrapper! {
    /// The iterator of [`par_axis_iter`](super::ParallelArray::par_axis_iter).
    pub struct AxisIter['a, A, D](Subviews<serial::AxisIter<'a, A, D>>);
    impl['a, A: Sync, D: Dimension] Item = ArrayView<'a, A, D>;
}

wrapper! {
    /// The iterator of [`par_axis_iter_mut`](super::ParallelArray::par_axis_iter_mut).
    pub struct AxisIterMut['a, A, D](Subviews<serial::AxisIterMut<'a, A, D>>);
    impl['a, A: Send, D: Dimension] Item = ArrayViewMut<'a, A, D>;
}

wrapper! {
    /// The iterator of [`par_axis_chunks`](super::ParallelArray::par_axis_chunks).
    pub struct AxisChunks['a, A, D](Subviews<serial::AxisChunksIter<'a, A, D>>);
    impl['a, A: Sync, D: Dimension] Item = ArrayView<'a, A, D>;
}

wrapper! {
    /// The iterator of [`par_axis_chunks_mut`](super::ParallelArray::par_axis_chunks_mut).
    pub struct AxisChunksMut['a, A, D](Subviews<serial::AxisChunksIterMut<'a, A, D>>);
    impl['a, A: Send, D: Dimension] Item = ArrayViewMut<'a, A, D>;
}

/// A derived `Clone` would ask for `A: Clone`.
macro_rules! clone_inner {
    ($($name:ident $(<$D:ident>)?),*) => {$(
        impl<A $(, $D: Dimension)?> Clone for $name<'_, A $(, $D)?> {
            fn clone(&self) -> Self {
                Self::new(self.inner.clone())
            }
        }
    )*};
}

clone_inner!(Elements, Lanes, AxisIter<D>, AxisChunks<D>);
