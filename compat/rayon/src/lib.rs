#![doc = include_str!("../README.md")]

// Each name is listed, so that a glob import brings in none of nearfork's additions.

pub use rayon_core::{
    BroadcastContext, FnContext, Scope, ScopeFifo, ThreadBuilder, ThreadPool, ThreadPoolBuildError,
    ThreadPoolBuilder, Yield, broadcast, current_num_threads, current_thread_index, in_place_scope,
    in_place_scope_fifo, join, join_context, max_num_threads, scope, scope_fifo, spawn,
    spawn_broadcast, spawn_fifo, yield_local, yield_now,
};

/// The traits that give types their parallel methods.
pub mod prelude {
    pub use nearfork_core::prelude::{
        FromParallelIterator, IndexedParallelIterator, IntoParallelIterator,
        IntoParallelRefIterator, IntoParallelRefMutIterator, ParallelBridge, ParallelDrainFull,
        ParallelDrainRange, ParallelExtend, ParallelIterator, ParallelSlice, ParallelSliceMut,
        ParallelString,
    };
}

/// The traits of parallel iterators, their adaptors, and the sources that need no collection.
pub mod iter {
    #[allow(deprecated)]
    pub use nearfork_core::iter::repeatn;

    pub use nearfork_core::iter::{
        Chain, Chunks, Cloned, Copied, Either, Empty, Enumerate, ExponentialBlocks, Filter,
        FilterMap, FlatMap, FlatMapIter, Flatten, FlattenIter, Fold, FoldChunks, FoldChunksWith,
        FoldWith, FromParallelIterator, IndexedParallelIterator, Inspect, Interleave,
        InterleaveShortest, Intersperse, IntoParallelIterator, IntoParallelRefIterator,
        IntoParallelRefMutIterator, IterBridge, Map, MapInit, MapWith, MaxLen, MinLen, MultiZip,
        Once, PanicFuse, ParallelBridge, ParallelDrainFull, ParallelDrainRange, ParallelExtend,
        ParallelIterator, Positions, Repeat, RepeatN, Rev, Skip, SkipAny, SkipAnyWhile, Split,
        StepBy, Take, TakeAny, TakeAnyWhile, TryFold, TryFoldWith, UniformBlocks, Update, WalkTree,
        WalkTreePostfix, WalkTreePrefix, WhileSome, Zip, ZipEq, empty, once, repeat, repeat_n,
        split, walk_tree, walk_tree_postfix, walk_tree_prefix,
    };

    /// What a crate needs to write parallel iterators of its own.
    pub mod plumbing {
        pub use nearfork_core::iter::plumbing::{
            Consumer, Folder, Producer, ProducerCallback, Reducer, UnindexedConsumer,
            UnindexedProducer, bridge, bridge_producer_consumer, bridge_unindexed,
        };
    }
}

/// Declares modules that hold the iterators of std's module of the same name.
macro_rules! iterators {
    ($parent:ident: $($module:ident { $($name:ident),* })*) => {$(
        #[doc = concat!("Parallel iterators for `std`'s module `", stringify!($module), "`.")]
        pub mod $module {
            pub use crate::$parent::$module::{$($name),*};
        }
    )*};
}

use nearfork_core::{self as top, collections as containers};

iterators! {
    top:
    array { IntoIter }
    option { IntoIter, Iter, IterMut }
    range { Iter }
    range_inclusive { Iter }
    result { IntoIter, Iter, IterMut }
    slice {
        ArrayWindows, ChunkBy, ChunkByMut, Chunks, ChunksExact, ChunksExactMut, ChunksMut, Iter,
        IterMut, ParallelSlice, ParallelSliceMut, RChunks, RChunksExact, RChunksExactMut,
        RChunksMut, Split, SplitInclusive, SplitInclusiveMut, SplitMut, Windows
    }
    str {
        Bytes, CharIndices, Chars, EncodeUtf16, Lines, MatchIndices, Matches, ParallelString, Split,
        SplitAsciiWhitespace, SplitInclusive, SplitTerminator, SplitWhitespace
    }
    string { Drain }
    vec { Drain, IntoIter }
}

/// Parallel iterators for `std`'s collections.
pub mod collections {
    iterators! {
        containers:
        binary_heap { Drain, IntoIter, Iter }
        btree_map { IntoIter, Iter, IterMut }
        btree_set { IntoIter, Iter }
        hash_map { Drain, IntoIter, Iter, IterMut }
        hash_set { Drain, IntoIter, Iter }
        linked_list { IntoIter, Iter, IterMut }
        vec_deque { Drain, IntoIter, Iter, IterMut }
    }
}
