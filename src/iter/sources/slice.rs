//! Parallel iterators over slices.

use crate::iter::engine::{Piece, driven_as_piece};
use crate::iter::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};

/// Parallel methods of shared slices.
pub trait ParallelSlice<T: Sync> {
    /// The slice that the other methods work on.
    fn as_parallel_slice(&self) -> &[T];

    /// A parallel iterator over chunks of `chunk_size` items; the last may be shorter.
    ///
    /// # Panics
    ///
    /// If `chunk_size` is zero.
    #[track_caller]
    fn par_chunks(&self, chunk_size: usize) -> Chunks<'_, T> {
        assert!(chunk_size != 0, "chunk_size must not be zero");
        Chunks { slice: self.as_parallel_slice(), size: chunk_size }
    }
}

impl<T: Sync> ParallelSlice<T> for [T] {
    fn as_parallel_slice(&self) -> &[T] {
        self
    }
}

/// Parallel methods of mutable slices.
pub trait ParallelSliceMut<T: Send> {
    /// The slice that the other methods work on.
    fn as_parallel_slice_mut(&mut self) -> &mut [T];

    /// A parallel iterator over mutable chunks of `chunk_size` items; the last may be shorter.
    ///
    /// # Panics
    ///
    /// If `chunk_size` is zero.
    #[track_caller]
    fn par_chunks_mut(&mut self, chunk_size: usize) -> ChunksMut<'_, T> {
        assert!(chunk_size != 0, "chunk_size must not be zero");
        ChunksMut { slice: self.as_parallel_slice_mut(), size: chunk_size }
    }
}

impl<T: Send> ParallelSliceMut<T> for [T] {
    fn as_parallel_slice_mut(&mut self) -> &mut [T] {
        self
    }
}

macro_rules! slice_iterators {
    ($iter:ident, $chunks:ident, $bound:ident, $split:ident, $std_chunks:ident $(, $mut:tt)?) => {
        /// A parallel iterator over references to the items of a slice.
        #[derive(Debug)]
        pub struct $iter<'data, T> {
            slice: &'data $($mut)? [T],
        }

        impl<'data, T: $bound> IntoParallelIterator for &'data $($mut)? [T] {
            type Iter = $iter<'data, T>;
            type Item = &'data $($mut)? T;

            fn into_par_iter(self) -> Self::Iter {
                $iter { slice: self }
            }
        }

        impl<'data, T: $bound> ParallelIterator for $iter<'data, T> {
            type Item = &'data $($mut)? T;

            driven_as_piece!();
        }

        impl<T: $bound> IndexedParallelIterator for $iter<'_, T> {
            fn len(&self) -> usize {
                self.slice.len()
            }

            fn piece(&mut self) -> impl Piece<Item = Self::Item> {
                std::mem::take(&mut self.slice)
            }
        }

        impl<'data, T: $bound> Piece for &'data $($mut)? [T] {
            type Item = &'data $($mut)? T;
            type State = ();

            #[inline]
            fn split_at(self, index: usize) -> (Self, Self) {
                <[T]>::$split(self, index)
            }

            #[inline]
            fn items(self, _: &mut ()) -> impl DoubleEndedIterator<Item = Self::Item> + ExactSizeIterator {
                IntoIterator::into_iter(self)
            }
        }

        /// A parallel iterator over the chunks of a slice.
        #[derive(Debug)]
        pub struct $chunks<'data, T> {
            slice: &'data $($mut)? [T],
            size: usize,
        }

        impl<'data, T: $bound> ParallelIterator for $chunks<'data, T> {
            type Item = &'data $($mut)? [T];

            driven_as_piece!();
        }

        impl<T: $bound> IndexedParallelIterator for $chunks<'_, T> {
            fn len(&self) -> usize {
                self.slice.len().div_ceil(self.size)
            }

            fn piece(&mut self) -> impl Piece<Item = Self::Item> {
                Self { slice: std::mem::take(&mut self.slice), size: self.size }
            }
        }

        impl<'data, T: $bound> Piece for $chunks<'data, T> {
            type Item = &'data $($mut)? [T];
            type State = ();

            #[inline]
            fn split_at(self, index: usize) -> (Self, Self) {
                let at = index.saturating_mul(self.size).min(self.slice.len());
                let (left, right) = <[T]>::$split(self.slice, at);
                (Self { slice: left, size: self.size }, Self { slice: right, size: self.size })
            }

            #[inline]
            fn items(self, _: &mut ()) -> impl DoubleEndedIterator<Item = Self::Item> + ExactSizeIterator {
                <[T]>::$std_chunks(self.slice, self.size)
            }
        }
    };
}

slice_iterators!(Iter, Chunks, Sync, split_at, chunks);
slice_iterators!(IterMut, ChunksMut, Send, split_at_mut, chunks_mut, mut);
