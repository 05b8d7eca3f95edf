//! Parallel iterators over `a..b`.

use super::steps::range_iterator;
use std::ops::Range;

range_iterator! {
    /// A parallel iterator over a range of integers or characters.
    ///
    /// It is indexed for every type. A range of more than `usize::MAX` items panics in the methods
    /// of [`IndexedParallelIterator`](crate::iter::IndexedParallelIterator), and works with the
    /// others.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// assert_eq!((0..u128::MAX).into_par_iter().find_first(|n| n * n > 1000), Some(32));
    /// ```
    Range, vast if size_of::<T>() > size_of::<usize>(),
    |range| (range.start, range.end, false)
}
