//! Subslices whose ends a predicate decides.

use crate::iter::ParallelIterator;
use crate::iter::engine::{Position, Sink};
use crate::iter::sources::delimited::{Block, Sequence, drive_delimited};
use std::fmt;
use std::ops::Range;

/// Declares an iterator from the function that finds a cut and the items of a block.
macro_rules! separated {
    (
        $name:ident[$bound:ident $($mut:tt)?] of $method:ident, Fn $arguments:tt, $find_cut:ident,
        |$block:ident, $predicate:ident| $items:expr
    ) => {
        #[doc = concat!("The iterator of `", stringify!($method), "`.")]
        pub struct $name<'data, T, P> {
            pub(super) slice: &'data $($mut)? [T],
            pub(super) predicate: P,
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

            fn drive<S: Sink<Self::Item>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
                let $predicate = &self.predicate;
                drive_delimited(
                    self.slice,
                    |slice, within| $find_cut(slice, within, $predicate),
                    |$block| $items,
                    sink,
                    acc,
                    at,
                )
            }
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

separated! {
    Split[Sync] of par_split, Fn(&T), after_separator,
    |block, separator| unterminated(block).flat_map(move |slice| slice.split(separator))
}
separated! {
    SplitMut[Send mut] of par_split_mut, Fn(&T), after_separator,
    |block, separator| unterminated(block).flat_map(move |slice| slice.split_mut(separator))
}
separated! {
    SplitInclusive[Sync] of par_split_inclusive, Fn(&T), after_separator,
    |block, separator| block.input.split_inclusive(separator)
}
separated! {
    SplitInclusiveMut[Send mut] of par_split_inclusive_mut, Fn(&T), after_separator,
    |block, separator| block.input.split_inclusive_mut(separator)
}
separated! {
    ChunkBy[Sync] of par_chunk_by, Fn(&T, &T), between_chunks,
    |block, together| block.input.chunk_by(together)
}
separated! {
    ChunkByMut[Send mut] of par_chunk_by_mut, Fn(&T, &T), between_chunks,
    |block, together| block.input.chunk_by_mut(together)
}

fn after_separator<T>(
    slice: &[T],
    within: Range<usize>,
    separator: impl Fn(&T) -> bool,
) -> Option<usize> {
    Some(within.start + slice[within].iter().position(separator)? + 1)
}

fn between_chunks<T>(
    slice: &[T],
    within: Range<usize>,
    together: impl Fn(&T, &T) -> bool,
) -> Option<usize> {
    (within.start + 1..=within.end.min(slice.len() - 1))
        .find(|&cut| !together(&slice[cut - 1], &slice[cut]))
}

/// The block, if it has items, without the separator that it was cut after.
fn unterminated<Q: Sequence>(block: Block<Q>) -> std::option::IntoIter<Q> {
    let len = block.input.units().checked_sub(usize::from(!block.is_last));
    len.map(|len| block.input.cut(len).0).into_iter()
}
