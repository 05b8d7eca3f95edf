//! Iterators over a slice's items, chunks and windows. Arithmetic finds each one, so all are
//! indexed.

use super::iterator_of;
use crate::iter::IntoParallelIterator;
use crate::iter::engine::Piece;
use crate::iter::sources::declare::indexed_source;
use crate::iter::sources::delimited::Sequence;
use std::mem;

macro_rules! elements {
    ($(#[$doc:meta])* $name:ident, $bound:ident $(, $mut:tt)?) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name<'data, T> {
            slice: &'data $($mut)? [T],
        }

        impl<'data, T: $bound> IntoParallelIterator for &'data $($mut)? [T] {
            type Iter = $name<'data, T>;
            type Item = &'data $($mut)? T;

            fn into_par_iter(self) -> Self::Iter {
                $name { slice: self }
            }
        }

        indexed_source! {
            impl['data, T: $bound] $name<'data, T>, Item = &'data $($mut)? T;
            len |this| this.slice.len();
            piece |this| this.slice
        }

        impl<'data, T: $bound> Piece for &'data $($mut)? [T] {
            type Item = &'data $($mut)? T;
            type State = ();

            #[inline]
            fn split_at(self, index: usize) -> (Self, Self) {
                self.cut(index)
            }

            #[inline]
            fn items(self, _: &mut ()) -> impl DoubleEndedIterator<Item = Self::Item> + ExactSizeIterator {
                IntoIterator::into_iter(self)
            }
        }
    };
}

elements! {
    /// A parallel iterator over references to the items of a slice.
    Iter, Sync
}
elements! {
    /// A parallel iterator over mutable references to the items of a slice.
    IterMut, Send, mut
}

/// Declares iterators over subslices of `size` items. Each names the method of std's slices that
/// yields its items, a function that counts them, and one that splits the slice between two.
macro_rules! subslices {
    ($(
        $name:ident[$bound:ident $($mut:ident)?] $(with $remainder:ident)?:
        $method:ident, $std:ident, $count:path, $split:path;
    )*) => {$(
        subslices!(@one $name [$bound] [$($mut)?] [$($remainder)?] $method, $std, $count, $split);
    )*};
    (
        @one $name:ident [$bound:ident] [$($mut:tt)?] [$($remainder:ident)?]
        $method:ident, $std:ident, $count:path, $split:path
    ) => {
        subslices!(@struct $name $bound $method [$($remainder)?] &'data $($mut)? [T], 'data);

        indexed_source! {
            impl['data, T: $bound] $name<'data, T>, Item = &'data $($mut)? [T];
            len |this| $count(this.slice.len(), this.size);
            piece |this| this
        }

        impl<'data, T: $bound> Piece for $name<'data, T> {
            type Item = &'data $($mut)? [T];
            type State = ();

            #[inline]
            fn split_at(self, index: usize) -> (Self, Self) {
                let (left, right) = $split(self.slice, self.size, index);
                (Self::over(left, self.size), Self::over(right, self.size))
            }

            #[inline]
            fn items(self, _: &mut ()) -> impl DoubleEndedIterator<Item = Self::Item> + ExactSizeIterator {
                self.slice.$std(self.size)
            }
        }
    };
    (@struct $name:ident $bound:ident $method:ident [$($remainder:ident)?] $slice:ty, $data:lifetime) => {
        #[doc = iterator_of!($bound $method)]
        #[derive(Debug)]
        pub struct $name<$data, T> {
            slice: $slice,
            size: usize,
            $($remainder: $slice,)?
        }

        impl<$data, T> $name<$data, T> {
            #[inline]
            pub(crate) fn over(slice: $slice, size: usize) -> Self {
                Self { slice, size, $($remainder: Default::default())? }
            }
        }
    };
}

subslices! {
    Windows[Sync]: par_windows, windows, count_windows, split_windows;
    Chunks[Sync]: par_chunks, chunks, usize::div_ceil, split_chunks;
    ChunksMut[Send mut]: par_chunks_mut, chunks_mut, usize::div_ceil, split_chunks;
    RChunks[Sync]: par_rchunks, rchunks, usize::div_ceil, split_rchunks;
    RChunksMut[Send mut]: par_rchunks_mut, rchunks_mut, usize::div_ceil, split_rchunks;
    ChunksExact[Sync] with remainder:
        par_chunks_exact, chunks_exact, usize::div_euclid, split_chunks;
    ChunksExactMut[Send mut] with remainder:
        par_chunks_exact_mut, chunks_exact_mut, usize::div_euclid, split_chunks;
    RChunksExact[Sync] with remainder:
        par_rchunks_exact, rchunks_exact, usize::div_euclid, split_rchunks;
    RChunksExactMut[Send mut] with remainder:
        par_rchunks_exact_mut, rchunks_exact_mut, usize::div_euclid, split_rchunks;
}

#[inline]
fn split_chunks<S: Sequence>(slice: S, size: usize, index: usize) -> (S, S) {
    let at = index.saturating_mul(size).min(slice.units());
    slice.cut(at)
}

#[inline]
fn split_rchunks<S: Sequence>(slice: S, size: usize, index: usize) -> (S, S) {
    let at = slice.units().saturating_sub(index.saturating_mul(size));
    let (front, back) = slice.cut(at);
    (back, front)
}

#[inline]
fn count_windows(len: usize, size: usize) -> usize {
    len.saturating_sub(size - 1)
}

#[inline]
fn split_windows<T>(slice: &[T], size: usize, index: usize) -> (&[T], &[T]) {
    (&slice[..index.saturating_add(size - 1).min(slice.len())], &slice[index..])
}

/// Gives the exact forms their remainder: what `$split` leaves after the last whole chunk.
macro_rules! remainders {
    ($shared:ident, $mutable:ident, $split:ident) => {
        impl<'data, T> $shared<'data, T> {
            pub(crate) fn new(slice: &'data [T], size: usize) -> Self
            where
                T: Sync,
            {
                let (slice, remainder) = $split(slice, size, slice.len() / size);
                Self { slice, size, remainder }
            }

            /// The items that fill no whole chunk, and that the iterator does not yield.
            pub fn remainder(&self) -> &'data [T] {
                self.remainder
            }
        }

        impl<'data, T> $mutable<'data, T> {
            pub(crate) fn new(slice: &'data mut [T], size: usize) -> Self
            where
                T: Send,
            {
                let chunks = slice.len() / size;
                let (slice, remainder) = $split(slice, size, chunks);
                Self { slice, size, remainder }
            }

            /// The items that fill no whole chunk, and that the iterator does not yield.
            pub fn remainder(&mut self) -> &mut [T] {
                self.remainder
            }

            /// Gives up the iterator for its [`remainder`](Self::remainder).
            pub fn into_remainder(self) -> &'data mut [T] {
                self.remainder
            }

            /// Takes the [`remainder`](Self::remainder) out, so that it can outlive the iterator.
            /// An empty one is left.
            pub fn take_remainder(&mut self) -> &'data mut [T] {
                mem::take(&mut self.remainder)
            }
        }
    };
}

remainders!(ChunksExact, ChunksExactMut, split_chunks);
remainders!(RChunksExact, RChunksExactMut, split_rchunks);

/// A derived `Clone` would ask for `T: Clone`.
macro_rules! clone_by_copying {
    ($($name:ident)*) => {$(
        impl<T> Clone for $name<'_, T> {
            fn clone(&self) -> Self {
                Self { ..*self }
            }
        }
    )*};
}

clone_by_copying!(Iter Windows Chunks RChunks ChunksExact RChunksExact);

#[doc = iterator_of!(Sync par_array_windows)]
#[derive(Debug)]
pub struct ArrayWindows<'data, T: Sync, const N: usize> {
    pub(crate) slice: &'data [T],
}

impl<T: Sync, const N: usize> Clone for ArrayWindows<'_, T, N> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

indexed_source! {
    impl['data, T: Sync, const N: usize] ArrayWindows<'data, T, N>, Item = &'data [T; N];
    len |this| count_windows(this.slice.len(), N);
    piece |this| this
}

impl<'data, T: Sync, const N: usize> Piece for ArrayWindows<'data, T, N> {
    type Item = &'data [T; N];
    type State = ();

    #[inline]
    fn split_at(self, index: usize) -> (Self, Self) {
        let (left, right) = split_windows(self.slice, N, index);
        (Self { slice: left }, Self { slice: right })
    }

    #[inline]
    fn items(self, _: &mut ()) -> impl DoubleEndedIterator<Item = Self::Item> + ExactSizeIterator {
        self.slice.windows(N).map(|window| window.try_into().expect("a window has N items"))
    }
}
