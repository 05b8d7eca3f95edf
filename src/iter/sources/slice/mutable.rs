//! The methods of mutable slices.

use super::{
    ChunkByMut, ChunksExactMut, ChunksMut, RChunksExactMut, RChunksMut, SplitInclusiveMut, SplitMut,
};
use crate::sort;
use std::cmp::Ordering;

/// Parallel methods of mutable slices.
pub trait ParallelSliceMut<T: Send> {
    /// The slice that the other methods work on.
    fn as_parallel_slice_mut(&mut self) -> &mut [T];

    /// A parallel iterator over the mutable subslices between the items that `separator` accepts.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let mut text = *b"stop war";
    /// text.par_split_mut(|byte| *byte == b' ').for_each(<[u8]>::reverse);
    /// assert_eq!(&text, b"pots raw");
    /// ```
    fn par_split_mut<P>(&mut self, separator: P) -> SplitMut<'_, T, P>
    where
        P: Fn(&T) -> bool + Sync + Send,
    {
        SplitMut { slice: self.as_parallel_slice_mut(), predicate: separator }
    }

    /// A parallel iterator over mutable subslices that each end with an item that `separator`
    /// accepts. The last may lack one.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let mut text = *b"ab;cd;";
    /// text.par_split_inclusive_mut(|byte| *byte == b';').for_each(<[u8]>::reverse);
    /// assert_eq!(&text, b";ba;dc");
    /// ```
    fn par_split_inclusive_mut<P>(&mut self, separator: P) -> SplitInclusiveMut<'_, T, P>
    where
        P: Fn(&T) -> bool + Sync + Send,
    {
        SplitInclusiveMut { slice: self.as_parallel_slice_mut(), predicate: separator }
    }

    /// A parallel iterator over mutable chunks of `chunk_size` items; the last may be shorter.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let mut text = *b"abcde";
    /// text.par_chunks_mut(3).for_each(<[u8]>::reverse);
    /// assert_eq!(&text, b"cbaed");
    /// ```
    ///
    /// # Panics
    ///
    /// If `chunk_size` is zero.
    #[track_caller]
    fn par_chunks_mut(&mut self, chunk_size: usize) -> ChunksMut<'_, T> {
        assert!(chunk_size != 0, "chunk_size must not be zero");
        ChunksMut::over(self.as_parallel_slice_mut(), chunk_size)
    }

    /// A parallel iterator over mutable chunks of exactly `chunk_size` items. What is left at the
    /// end is its [`remainder`](ChunksExactMut::remainder).
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let mut text = *b"abcde";
    /// text.par_chunks_exact_mut(3).for_each(<[u8]>::reverse);
    /// assert_eq!(&text, b"cbade");
    /// ```
    ///
    /// # Panics
    ///
    /// If `chunk_size` is zero.
    #[track_caller]
    fn par_chunks_exact_mut(&mut self, chunk_size: usize) -> ChunksExactMut<'_, T> {
        assert!(chunk_size != 0, "chunk_size must not be zero");
        ChunksExactMut::new(self.as_parallel_slice_mut(), chunk_size)
    }

    /// A parallel iterator over mutable chunks of `chunk_size` items, from the end; the last may
    /// be shorter.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let mut text = *b"abcde";
    /// text.par_rchunks_mut(3).for_each(<[u8]>::reverse);
    /// assert_eq!(&text, b"baedc");
    /// ```
    ///
    /// # Panics
    ///
    /// If `chunk_size` is zero.
    #[track_caller]
    fn par_rchunks_mut(&mut self, chunk_size: usize) -> RChunksMut<'_, T> {
        assert!(chunk_size != 0, "chunk_size must not be zero");
        RChunksMut::over(self.as_parallel_slice_mut(), chunk_size)
    }

    /// A parallel iterator over mutable chunks of exactly `chunk_size` items, from the end. What
    /// is left at the start is its [`remainder`](RChunksExactMut::remainder).
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let mut text = *b"abcde";
    /// text.par_rchunks_exact_mut(3).for_each(<[u8]>::reverse);
    /// assert_eq!(&text, b"abedc");
    /// ```
    ///
    /// # Panics
    ///
    /// If `chunk_size` is zero.
    #[track_caller]
    fn par_rchunks_exact_mut(&mut self, chunk_size: usize) -> RChunksExactMut<'_, T> {
        assert!(chunk_size != 0, "chunk_size must not be zero");
        RChunksExactMut::new(self.as_parallel_slice_mut(), chunk_size)
    }

    /// A parallel iterator over the longest mutable subslices in which `pred` accepts each pair of
    /// neighbours.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let mut text = *b"abcab";
    /// text.par_chunk_by_mut(|a, b| a < b).for_each(<[u8]>::reverse);
    /// assert_eq!(&text, b"cbaba");
    /// ```
    fn par_chunk_by_mut<F>(&mut self, pred: F) -> ChunkByMut<'_, T, F>
    where
        F: Fn(&T, &T) -> bool + Send + Sync,
    {
        ChunkByMut { slice: self.as_parallel_slice_mut(), predicate: pred }
    }

    /// Sorts the slice, keeping equal items in their order.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let mut ages = [30, 10, 20];
    /// ages.par_sort();
    /// assert_eq!(ages, [10, 20, 30]);
    /// ```
    fn par_sort(&mut self)
    where
        T: Ord,
    {
        sort::stable(self.as_parallel_slice_mut(), &T::cmp);
    }

    /// Sorts the slice by `compare`, keeping equal items in their order.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let mut scores = [0.5, -1.0, 2.0];
    /// scores.par_sort_by(f64::total_cmp);
    /// assert_eq!(scores, [-1.0, 0.5, 2.0]);
    /// ```
    fn par_sort_by<F>(&mut self, compare: F)
    where
        F: Fn(&T, &T) -> Ordering + Sync,
    {
        sort::stable(self.as_parallel_slice_mut(), &compare);
    }

    /// Sorts the slice by the keys that `f` gives, keeping equal items in their order.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let mut fruit = ["pear", "fig", "lime"];
    /// fruit.par_sort_by_key(|name| name.len());
    /// assert_eq!(fruit, ["fig", "pear", "lime"]);
    /// ```
    fn par_sort_by_key<K, F>(&mut self, f: F)
    where
        K: Ord,
        F: Fn(&T) -> K + Sync,
    {
        sort::stable(self.as_parallel_slice_mut(), &|a, b| f(a).cmp(&f(b)));
    }

    /// Like [`par_sort_by_key`](Self::par_sort_by_key), but calls `f` at most once for each item.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let mut fruit = ["pear", "Plum", "fig"];
    /// fruit.par_sort_by_cached_key(|name| name.to_lowercase());
    /// assert_eq!(fruit, ["fig", "pear", "Plum"]);
    /// ```
    fn par_sort_by_cached_key<K, F>(&mut self, f: F)
    where
        F: Fn(&T) -> K + Sync,
        K: Ord + Send,
    {
        sort::by_cached_key(self.as_parallel_slice_mut(), &f);
    }

    /// Sorts the slice in place. Equal items may change their order.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let mut ages = [30, 10, 20];
    /// ages.par_sort_unstable();
    /// assert_eq!(ages, [10, 20, 30]);
    /// ```
    fn par_sort_unstable(&mut self)
    where
        T: Ord,
    {
        sort::unstable(self.as_parallel_slice_mut(), &T::cmp);
    }

    /// Sorts the slice in place by `compare`. Equal items may change their order.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let mut ages = [30, 10, 20];
    /// ages.par_sort_unstable_by(|a, b| b.cmp(a));
    /// assert_eq!(ages, [30, 20, 10]);
    /// ```
    fn par_sort_unstable_by<F>(&mut self, compare: F)
    where
        F: Fn(&T, &T) -> Ordering + Sync,
    {
        sort::unstable(self.as_parallel_slice_mut(), &compare);
    }

    /// Sorts the slice in place by the keys that `f` gives. Equal items may change their order.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let mut errors = [-7i32, 2, -1];
    /// errors.par_sort_unstable_by_key(|error| error.abs());
    /// assert_eq!(errors, [-1, 2, -7]);
    /// ```
    fn par_sort_unstable_by_key<K, F>(&mut self, f: F)
    where
        K: Ord,
        F: Fn(&T) -> K + Sync,
    {
        sort::unstable(self.as_parallel_slice_mut(), &|a, b| f(a).cmp(&f(b)));
    }
}

impl<T: Send> ParallelSliceMut<T> for [T] {
    #[inline]
    fn as_parallel_slice_mut(&mut self) -> &mut [T] {
        self
    }
}
