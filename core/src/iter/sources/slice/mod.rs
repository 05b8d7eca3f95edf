//! Parallel iterators over slices. The methods that make them are in `crate::slice`.

mod indexed;
mod separated;

pub use indexed::{
    ArrayWindows, Chunks, ChunksExact, ChunksExactMut, ChunksMut, Iter, IterMut, RChunks,
    RChunksExact, RChunksExactMut, RChunksMut, Windows,
};
pub use separated::{ChunkBy, ChunkByMut, Split, SplitInclusive, SplitInclusiveMut, SplitMut};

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
            "The iterator of [`", stringify!($method), "`](crate::slice::", stringify!($trait), "::",
            stringify!($method), ")."
        )
    };
}
use iterator_of;
