//! Parallel iterators over slices, and parallel sorts.

mod indexed;
mod mutable;
mod separated;
mod shared;

pub use crate::sort::Float;
pub use indexed::{
    ArrayWindows, Chunks, ChunksExact, ChunksExactMut, ChunksMut, Iter, IterMut, RChunks,
    RChunksExact, RChunksExactMut, RChunksMut, Windows,
};
pub use mutable::ParallelSliceMut;
pub use separated::{ChunkBy, ChunkByMut, Split, SplitInclusive, SplitInclusiveMut, SplitMut};
pub use shared::ParallelSlice;

/// The doc of the iterator that a method returns, given the bound that it puts on the items.
macro_rules! iterator_of {
    (Sync $method:ident) => {
        iterator_of!(ParallelSlice $method)
    };
    (Send $method:ident) => {
        iterator_of!(ParallelSliceMut $method)
    };
    ($trait:ident $method:ident) => {
        concat!(
            "The iterator of [`", stringify!($method), "`](super::", stringify!($trait), "::",
            stringify!($method), ")."
        )
    };
}
use iterator_of;
