//! The traits through which other crates write parallel sources, adaptors and consumers.
//!
//! A *producer* is input that can be split, and a *consumer* is the rest of a loop, which is split
//! along with it. Each part of a consumer becomes a *folder* that takes that part's items, and
//! *reducers* join the folders' results from left to right.
//!
//! | To write | Implement | And call |
//! |---|---|---|
//! | A source with a length | [`Producer`] | [`bridge`] |
//! | A source without one | [`UnindexedProducer`] | [`bridge_unindexed`] |
//! | An adaptor, or the end of a loop | [`Consumer`], [`Folder`], [`Reducer`] | the base's `drive` or `drive_unindexed` |
//!
//! If the consumer is this crate's, the bridges time the loop and size its parts to match, as this
//! crate's own sources do. Otherwise they halve the input until there are a few parts for each
//! thread. A producer that lies about its length, or a consumer that is split oddly, can cause a
//! panic or a wrong result, but never undefined behaviour.
//!
//! # Examples
//!
//! The squares of a range of numbers, as an indexed source:
//!
//! ```
//! use nearfork::iter::plumbing::{Consumer, Producer, ProducerCallback, UnindexedConsumer, bridge};
//! use nearfork::prelude::*;
//! use std::{iter::Map, ops::Range};
//!
//! struct Squares(Range<usize>);
//!
//! impl Producer for Squares {
//!     type Item = usize;
//!     type IntoIter = Map<Range<usize>, fn(usize) -> usize>;
//!
//!     fn into_iter(self) -> Self::IntoIter {
//!         self.0.map(|n| n * n)
//!     }
//!
//!     fn split_at(self, index: usize) -> (Self, Self) {
//!         let cut = self.0.start + index;
//!         (Squares(self.0.start..cut), Squares(cut..self.0.end))
//!     }
//! }
//!
//! impl ParallelIterator for Squares {
//!     type Item = usize;
//!
//!     fn drive_unindexed<C: UnindexedConsumer<usize>>(self, consumer: C) -> C::Result {
//!         bridge(self, consumer)
//!     }
//!
//!     fn opt_len(&self) -> Option<usize> {
//!         Some(self.0.len())
//!     }
//! }
//!
//! impl IndexedParallelIterator for Squares {
//!     fn len(&self) -> usize {
//!         self.0.len()
//!     }
//!
//!     fn drive<C: Consumer<usize>>(self, consumer: C) -> C::Result {
//!         bridge(self, consumer)
//!     }
//!
//!     fn with_producer<CB: ProducerCallback<usize>>(self, callback: CB) -> CB::Output {
//!         callback.callback(self)
//!     }
//! }
//!
//! let countdown: Vec<_> = Squares(1..4).rev().zip('a'..'z').collect();
//! assert_eq!(countdown, [(9, 'a'), (4, 'b'), (1, 'c')]);
//! ```

mod bridges;
mod consumer_sink;
mod halving;
pub(crate) mod methods;
mod piece_producer;
mod producer_piece;
mod sink_consumer;
mod sink_folder;
mod staged;
#[allow(unsafe_code)]
mod thread_bound;
mod traits;
mod tree;
#[allow(unsafe_code)]
mod with_state;

pub use bridges::{bridge, bridge_producer_consumer, bridge_unindexed};
pub use traits::{
    Consumer, Folder, Producer, ProducerCallback, Reducer, UnindexedConsumer, UnindexedProducer,
};

pub(crate) use consumer_sink::feed_consumer;
pub(crate) use methods::{Native, Pulled, driven_as_piece, indexed_methods, unindexed_methods};
pub(crate) use piece_producer::Offer;
pub(crate) use producer_piece::AsPiece;
pub(crate) use sink_consumer::feed_through_plumbing;
pub(crate) use staged::Staged;
