//! The methods of shared slices.

use super::{
    ArrayWindows, ChunkBy, Chunks, ChunksExact, RChunks, RChunksExact, Split, SplitInclusive,
    Windows,
};
use crate::sort;
use std::cmp::Ordering;

/// Parallel methods of shared slices. Each yields what its serial namesake does, in the same order.
pub trait ParallelSlice<T: Sync> {
    /// The slice that the other methods work on.
    fn as_parallel_slice(&self) -> &[T];

    /// A parallel iterator over the subslices between the items that `separator` accepts.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let lens: Vec<_> = [4, 5, 0, 0, 6].par_split(|n| *n == 0).map(<[i32]>::len).collect();
    /// assert_eq!(lens, [2, 0, 1]);
    /// ```
    fn par_split<P>(&self, separator: P) -> Split<'_, T, P>
    where
        P: Fn(&T) -> bool + Sync + Send,
    {
        Split { slice: self.as_parallel_slice(), predicate: separator }
    }

    /// A parallel iterator over subslices that each end with an item that `separator` accepts. The
    /// last may lack one.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let records: Vec<_> = b"ab;c;".par_split_inclusive(|byte| *byte == b';').collect();
    /// assert_eq!(records, [&b"ab;"[..], b"c;"]);
    /// ```
    fn par_split_inclusive<P>(&self, separator: P) -> SplitInclusive<'_, T, P>
    where
        P: Fn(&T) -> bool + Sync + Send,
    {
        SplitInclusive { slice: self.as_parallel_slice(), predicate: separator }
    }

    /// A parallel iterator over every `window_size` adjacent items. Windows overlap.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let rises: Vec<_> = [1, 4, 9, 16].par_windows(2).map(|w| w[1] - w[0]).collect();
    /// assert_eq!(rises, [3, 5, 7]);
    /// ```
    ///
    /// # Panics
    ///
    /// If `window_size` is zero.
    #[track_caller]
    fn par_windows(&self, window_size: usize) -> Windows<'_, T> {
        assert!(window_size != 0, "window_size must not be zero");
        Windows::over(self.as_parallel_slice(), window_size)
    }

    /// A parallel iterator over every `N` adjacent items, as arrays. Windows overlap.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let rises: Vec<_> = [1, 4, 9, 16].par_array_windows().map(|[a, b]| b - a).collect();
    /// assert_eq!(rises, [3, 5, 7]);
    /// ```
    ///
    /// # Panics
    ///
    /// If `N` is zero.
    #[track_caller]
    fn par_array_windows<const N: usize>(&self) -> ArrayWindows<'_, T, N> {
        assert!(N != 0, "the window size N must not be zero");
        ArrayWindows { slice: self.as_parallel_slice() }
    }

    /// A parallel iterator over chunks of `chunk_size` items; the last may be shorter.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let chunks: Vec<_> = b"abcde".par_chunks(2).collect();
    /// assert_eq!(chunks, [&b"ab"[..], b"cd", b"e"]);
    /// ```
    ///
    /// # Panics
    ///
    /// If `chunk_size` is zero.
    #[track_caller]
    fn par_chunks(&self, chunk_size: usize) -> Chunks<'_, T> {
        assert!(chunk_size != 0, "chunk_size must not be zero");
        Chunks::over(self.as_parallel_slice(), chunk_size)
    }

    /// A parallel iterator over chunks of exactly `chunk_size` items. What is left at the end is
    /// its [`remainder`](ChunksExact::remainder).
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let pairs = b"abcde".par_chunks_exact(2);
    /// assert_eq!(pairs.remainder(), b"e");
    /// assert_eq!(pairs.collect::<Vec<_>>(), [b"ab", b"cd"]);
    /// ```
    ///
    /// # Panics
    ///
    /// If `chunk_size` is zero.
    #[track_caller]
    fn par_chunks_exact(&self, chunk_size: usize) -> ChunksExact<'_, T> {
        assert!(chunk_size != 0, "chunk_size must not be zero");
        ChunksExact::new(self.as_parallel_slice(), chunk_size)
    }

    /// A parallel iterator over chunks of `chunk_size` items, from the end; the last may be shorter.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let groups: Vec<_> = b"1250000".par_rchunks(3).collect();
    /// assert_eq!(groups, [&b"000"[..], b"250", b"1"]);
    /// ```
    ///
    /// # Panics
    ///
    /// If `chunk_size` is zero.
    #[track_caller]
    fn par_rchunks(&self, chunk_size: usize) -> RChunks<'_, T> {
        assert!(chunk_size != 0, "chunk_size must not be zero");
        RChunks::over(self.as_parallel_slice(), chunk_size)
    }

    /// A parallel iterator over chunks of exactly `chunk_size` items, from the end. What is left
    /// at the start is its [`remainder`](RChunksExact::remainder).
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let groups = b"1250000".par_rchunks_exact(3);
    /// assert_eq!(groups.remainder(), b"1");
    /// assert_eq!(groups.collect::<Vec<_>>(), [b"000", b"250"]);
    /// ```
    ///
    /// # Panics
    ///
    /// If `chunk_size` is zero.
    #[track_caller]
    fn par_rchunks_exact(&self, chunk_size: usize) -> RChunksExact<'_, T> {
        assert!(chunk_size != 0, "chunk_size must not be zero");
        RChunksExact::new(self.as_parallel_slice(), chunk_size)
    }

    /// A parallel iterator over the longest subslices in which `pred` accepts each pair of neighbours.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let longest_climb = [3, 5, 1, 2, 8, 4].par_chunk_by(|a, b| a < b).map(<[i32]>::len).max();
    /// assert_eq!(longest_climb, Some(3));
    /// ```
    fn par_chunk_by<F>(&self, pred: F) -> ChunkBy<'_, T, F>
    where
        F: Fn(&T, &T) -> bool + Send + Sync,
    {
        ChunkBy { slice: self.as_parallel_slice(), predicate: pred }
    }

    /// The indices of the items in sorted order, with those of equal items rising.
    ///
    /// Primitive 32- and 64-bit integers take a faster path, with AVX-512 or AVX2 if the CPU has
    /// them.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// assert_eq!([30, 10, 30, 20].par_argsort(), [1, 3, 0, 2]);
    /// ```
    #[must_use]
    fn par_argsort(&self) -> Vec<usize>
    where
        T: Ord,
    {
        sort::argsort(self.as_parallel_slice())
    }

    /// Like [`par_argsort`](Self::par_argsort), in the order of `compare`.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let best_first = [0.2, 0.7, 0.1].par_argsort_by(|a, b| f64::total_cmp(b, a));
    /// assert_eq!(best_first, [1, 0, 2]);
    /// ```
    #[must_use]
    fn par_argsort_by<F>(&self, compare: F) -> Vec<usize>
    where
        F: Fn(&T, &T) -> Ordering + Sync,
    {
        sort::argsort_by(self.as_parallel_slice(), compare)
    }

    /// Like [`par_argsort`](Self::par_argsort), in the order of the keys that `f` gives. It calls
    /// `f` once for each item.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// assert_eq!(["pear", "fig", "lime"].par_argsort_by_key(|name| name.len()), [1, 0, 2]);
    /// ```
    #[must_use]
    fn par_argsort_by_key<K, F>(&self, f: F) -> Vec<usize>
    where
        K: Ord + Send,
        F: Fn(&T) -> K + Sync,
    {
        sort::argsort_by_key(self.as_parallel_slice(), f)
    }
}

impl<T: Sync> ParallelSlice<T> for [T] {
    #[inline]
    fn as_parallel_slice(&self) -> &[T] {
        self
    }
}
