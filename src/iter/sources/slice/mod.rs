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
