//! `par_split`, `par_chunk_by` and their kin: subslices whose ends a predicate decides.

use super::iterator_of;
use crate::iter::ParallelIterator;
use crate::iter::engine::{Position, Sink};
use crate::iter::plumbing::unindexed_methods;
use crate::iter::sources::delimited::{Block, Sequence, drive_delimited};
use std::fmt;
use std::ops::Range;

/// Declares an iterator from the function that finds a cut, and what becomes of the separators.
macro_rules! separated {
    (
        $name:ident[$bound:ident $($mut:tt)?] of $method:ident, Fn $arguments:tt,
        $find_cut:ident, $separators:ident
    ) => {
        #[doc = iterator_of!($bound $method)]
        pub struct $name<'data, T, P> {
            pub(crate) slice: &'data $($mut)? [T],
            pub(crate) predicate: P,
        }

        impl<T: fmt::Debug, P> fmt::Debug for $name<'_, T, P> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).field("slice", &self.slice).finish_non_exhaustive()
            }
        }

        impl<'data, T: $bound, P> ParallelIterator for $name<'data, T, P>
        where
            P: Fn $arguments -> bool + Sync + Send,
        {
            type Item = &'data $($mut)? [T];

            fn __feed<S: Sink<Self::Item>>(this: Self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
                let predicate = &this.predicate;
                let find_cut = |slice: &Self::Item, within| $find_cut(slice, within, predicate);
                let items = |block| subslices(block, find_cut, Separators::$separators);
                drive_delimited(this.slice, find_cut, items, sink, acc, at)
            }

            unindexed_methods!();
        }

        separated!(@clone $name $($mut)?);
    };
    (@clone $name:ident mut) => {};
    (@clone $name:ident) => {
        impl<T, P: Clone> Clone for $name<'_, T, P> {
            fn clone(&self) -> Self {
                Self { slice: self.slice, predicate: self.predicate.clone() }
            }
        }
    };
}

separated!(Split[Sync] of par_split, Fn(&T), after_separator, Dropped);
separated!(SplitMut[Send mut] of par_split_mut, Fn(&T), after_separator, Dropped);
separated!(SplitInclusive[Sync] of par_split_inclusive, Fn(&T), after_separator, Kept);
separated!(SplitInclusiveMut[Send mut] of par_split_inclusive_mut, Fn(&T), after_separator, Kept);
separated!(ChunkBy[Sync] of par_chunk_by, Fn(&T, &T), between_chunks, Kept);
separated!(ChunkByMut[Send mut] of par_chunk_by_mut, Fn(&T, &T), between_chunks, Kept);

#[inline]
fn after_separator<T>(
    slice: &[T],
    within: Range<usize>,
    separator: impl Fn(&T) -> bool,
) -> Option<usize> {
    Some(within.start + slice[within].iter().position(separator)? + 1)
}

#[inline]
fn between_chunks<T>(
    slice: &[T],
    within: Range<usize>,
    together: impl Fn(&T, &T) -> bool,
) -> Option<usize> {
    let pairs = &slice[within.start..within.end.saturating_add(1).min(slice.len())];
    Some(within.start + pairs.windows(2).position(|pair| !together(&pair[0], &pair[1]))? + 1)
}

#[derive(Clone, Copy, PartialEq)]
enum Separators {
    /// Each ends a subslice.
    Kept,
    /// Each lies between two subslices, so there is one more subslice than separators.
    Dropped,
}

#[inline]
fn subslices<Q: Sequence>(
    block: Block<Q>,
    find_cut: impl Fn(&Q, Range<usize>) -> Option<usize>,
    separators: Separators,
) -> impl Iterator<Item = Q> {
    let Block { input, is_last, mut unsearched, .. } = block;
    let dropped = separators == Separators::Dropped;
    let mut rest = Some(input);
    std::iter::from_fn(move || {
        let input = rest.take()?;
        let len = input.units();
        let Some(cut) = find_cut(&input, 0..unsearched) else {
            let is_item = len > 0 || is_last && dropped;
            return is_item.then(|| input.cut(len - usize::from(dropped && !is_last)).0);
        };
        let (item, after) = input.cut(cut);
        (rest, unsearched) = (Some(after), unsearched - cut);
        Some(item.cut(cut - usize::from(dropped)).0)
    })
}
