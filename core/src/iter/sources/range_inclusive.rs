//! Parallel iterators over `a..=b`.

use super::steps::range_iterator;
use std::ops::RangeInclusive;

range_iterator! {
    /// A parallel iterator over an inclusive range of integers or characters.
    ///
    /// It is indexed for every type, with the same limit as a [half-open range](crate::range::Iter).
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let columns: Vec<_> = ('A'..='C').into_par_iter().zip(1..=3u64).collect();
    /// assert_eq!(columns, [('A', 1), ('B', 2), ('C', 3)]);
    /// ```
    RangeInclusive, vast if size_of::<T>() >= size_of::<usize>(),
    |range| (*range.start(), *range.end(), !range.is_empty())
}
