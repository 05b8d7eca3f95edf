//! The methods of mutable slices.

use super::{
    ChunkByMut, ChunksExactMut, ChunksMut, RChunksExactMut, RChunksMut, SplitInclusiveMut, SplitMut,
};
use crate::sort::{self, By, ByKey, Float};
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
    /// It takes O(n log n) time at worst, about linear time on sorted, reversed or few-valued
    /// input, and scratch space of about half the slice, and at most all of it. Primitive 32- and
    /// 64-bit integers are sorted in place, with AVX-512 or AVX2 if the CPU has them, unless they form
    /// a few long runs, which are merged.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let mut ages = [30, 10, 20];
    /// ages.par_sort();
    /// assert_eq!(ages, [10, 20, 30]);
    /// ```
    ///
    /// # Panics
    ///
    /// Like every sort here, it passes on a comparison's panic, and the slice then still holds each
    /// item once. An order that is not total causes no panic: the items come out in some order.
    fn par_sort(&mut self)
    where
        T: Ord,
    {
        sort::stable_natural(self.as_parallel_slice_mut());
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
        sort::stable(self.as_parallel_slice_mut(), &By(compare));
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
        sort::stable(self.as_parallel_slice_mut(), &ByKey(f));
    }

    /// Like [`par_sort_by_key`](Self::par_sort_by_key), but calls `f` at most once for each item.
    /// From 16 items on, those calls are parallel.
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
        sort::by_cached_key(self.as_parallel_slice_mut(), f);
    }

    /// Sorts the slice. Equal items may change their order.
    ///
    /// It takes O(n log n) time at worst, and about linear time on sorted, reversed or few-valued
    /// input. It works in place. Primitive 32- and 64-bit integers are sorted with AVX-512
    /// or AVX2 if the CPU has them.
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
        sort::unstable_natural(self.as_parallel_slice_mut());
    }

    /// Sorts the slice by `compare`. Equal items may change their order.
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
        sort::unstable(self.as_parallel_slice_mut(), &By(compare));
    }

    /// Sorts the slice by the keys that `f` gives. Equal items may change their order.
    ///
    /// Keys that are primitive 32- or 64-bit integers take a faster path: here if the CPU has
    /// AVX-512, and in [`par_sort_by_key`](Self::par_sort_by_key) with AVX2 as well. That path uses
    /// up to 96 KiB of scratch space for each thread.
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
        sort::unstable(self.as_parallel_slice_mut(), &ByKey(f));
    }

    /// Sorts `f32` or `f64` items in place, in the order of [`f64::total_cmp`].
    ///
    /// So `-0.0` comes before `0.0`, and a NaN goes to the end that its sign bit names. It is as
    /// fast as the sort of integers.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let mut readings = [2.5, f64::INFINITY, -1.0, 0.0];
    /// readings.par_sort_floats();
    /// assert_eq!(readings, [-1.0, 0.0, 2.5, f64::INFINITY]);
    /// ```
    fn par_sort_floats(&mut self)
    where
        T: Float,
    {
        sort::sort_floats(self.as_parallel_slice_mut());
    }

    /// Moves the item that a sort would put at `index` there, with no greater item before it and no
    /// lesser one after it. Returns the items before it, the item, and those after it.
    ///
    /// It works in place and in linear time. Threads share a pivot, so the items must be `Sync`.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let mut delays = [40, 7, 900, 12, 15];
    /// let (_, median, slower) = delays.par_select_nth_unstable(2);
    /// assert_eq!((*median, slower.iter().sum::<i32>()), (15, 940));
    /// ```
    ///
    /// # Panics
    ///
    /// If `index` is not less than the length.
    #[track_caller]
    fn par_select_nth_unstable(&mut self, index: usize) -> (&mut [T], &mut T, &mut [T])
    where
        T: Ord + Sync,
    {
        sort::select_nth_natural(self.as_parallel_slice_mut(), index)
    }

    /// Like [`par_select_nth_unstable`](Self::par_select_nth_unstable), in the order of `compare`.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let mut scores = [0.5, 3.0, -1.0, 2.0];
    /// let (_, runner_up, _) = scores.par_select_nth_unstable_by(1, |a, b| f64::total_cmp(b, a));
    /// assert_eq!(*runner_up, 2.0);
    /// ```
    ///
    /// # Panics
    ///
    /// If `index` is not less than the length.
    #[track_caller]
    fn par_select_nth_unstable_by<F>(
        &mut self,
        index: usize,
        compare: F,
    ) -> (&mut [T], &mut T, &mut [T])
    where
        T: Sync,
        F: Fn(&T, &T) -> Ordering + Sync,
    {
        sort::select_nth(self.as_parallel_slice_mut(), index, &By(compare))
    }

    /// Like [`par_select_nth_unstable`](Self::par_select_nth_unstable), in the order of the keys
    /// that `f` gives.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let mut fruit = ["banana", "fig", "pear"];
    /// let (_, shortest, _) = fruit.par_select_nth_unstable_by_key(0, |name| name.len());
    /// assert_eq!(*shortest, "fig");
    /// ```
    ///
    /// # Panics
    ///
    /// If `index` is not less than the length.
    #[track_caller]
    fn par_select_nth_unstable_by_key<K, F>(
        &mut self,
        index: usize,
        f: F,
    ) -> (&mut [T], &mut T, &mut [T])
    where
        T: Sync,
        K: Ord,
        F: Fn(&T) -> K + Sync,
    {
        sort::select_nth(self.as_parallel_slice_mut(), index, &ByKey(f))
    }
}

impl<T: Send> ParallelSliceMut<T> for [T] {
    #[inline]
    fn as_parallel_slice_mut(&mut self) -> &mut [T] {
        self
    }
}
