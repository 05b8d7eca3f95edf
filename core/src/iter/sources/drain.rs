//! Moving items out of a collection that stays usable.

use crate::iter::ParallelIterator;
use std::ops::{Bound, Range, RangeBounds};

/// A collection that can be emptied by a parallel iterator.
pub trait ParallelDrainFull {
    /// The iterator that `par_drain` returns.
    type Iter: ParallelIterator<Item = Self::Item>;
    /// The type of the items.
    type Item: Send;

    /// Moves every item out, and leaves the collection its capacity.
    ///
    /// Items that the iterator does not yield are dropped with it.
    ///
    /// ```
    /// use nearfork::prelude::*;
    /// use std::collections::HashMap;
    ///
    /// let mut owed = HashMap::from([("ann", 12), ("bo", 30)]);
    /// assert_eq!(owed.par_drain().map(|(_, debt)| debt).sum::<i32>(), 42);
    /// assert!(owed.is_empty());
    /// ```
    fn par_drain(self) -> Self::Iter;
}

/// A sequence from which a parallel iterator can remove a range.
pub trait ParallelDrainRange<Idx = usize> {
    /// The iterator that `par_drain` returns.
    type Iter: ParallelIterator<Item = Self::Item>;
    /// The type of the items.
    type Item: Send;

    /// Moves the items of `range` out, and leaves the collection its capacity.
    ///
    /// The whole range is gone once the iterator is dropped, however much of it was yielded. If the
    /// iterator is leaked, the collection stays valid but may keep or lose any of its items.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let mut queue = vec![5, 6, 7, 8];
    /// assert_eq!(queue.par_drain(..3).sum::<i32>(), 18);
    /// assert_eq!(queue, [8]);
    /// ```
    ///
    /// # Panics
    ///
    /// If `range` is reversed, ends past the collection, or cuts a character of a `String`.
    fn par_drain<R: RangeBounds<Idx>>(self, range: R) -> Self::Iter;
}

/// The indices that `range` names in a sequence of `len` items.
#[track_caller]
pub(super) fn indices(range: impl RangeBounds<usize>, len: usize) -> Range<usize> {
    let start = match range.start_bound().cloned() {
        Bound::Included(start) => Some(start),
        Bound::Excluded(before) => before.checked_add(1),
        Bound::Unbounded => Some(0),
    };
    let end = match range.end_bound().cloned() {
        Bound::Included(last) => last.checked_add(1),
        Bound::Excluded(end) => Some(end),
        Bound::Unbounded => Some(len),
    };
    let (Some(start), Some(end)) = (start, end) else { panic!("range goes past usize::MAX") };
    assert!(end <= len, "range ends at {end} but the length is {len}");
    assert!(start <= end, "range starts at {start} but ends at {end}");
    start..end
}
