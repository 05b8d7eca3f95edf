//! `drive`, `drive_unindexed` and `with_producer` for this crate's own iterators.
//!
//! Each `drive` first checks whether the consumer is one of our sinks in a wrapper, and if so feeds
//! the sink directly. So a type that only passes its consumer on to one of our iterators costs
//! nothing.

use super::bridges::bridge_piece;
use super::{Consumer, ProducerCallback};
use crate::iter::engine::{Piece, Policy, Position, Sink, Source, drive_indexed};
use crate::iter::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};

/// The `drive` of a source in the package `nearfork`, whose items are a piece of length `len`.
#[inline]
pub fn drive_piece<P: Piece, C: Consumer<P::Item>>(piece: P, len: usize, consumer: C) -> C::Result {
    bridge_piece(piece, len, Policy::ADAPTIVE, consumer)
}

/// The `with_producer` of such a source.
#[inline]
pub fn offer_piece<P: Piece, CB: ProducerCallback<P::Item>>(
    piece: P,
    len: usize,
    callback: CB,
) -> CB::Output {
    CB::__piece(callback, piece, len, Policy::ADAPTIVE)
}

/// One of our iterators, as the source for one of our sinks that another crate's code has passed
/// back to it as a consumer.
pub(crate) struct Native<I>(pub(crate) I);

impl<I: ParallelIterator> Source<I::Item> for Native<I> {
    #[inline]
    fn feed_to<S: Sink<I::Item>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        // That code may have claimed a length, and then denied it. The runs of an iterator without
        // one can overlap, so they must own no indices to write to.
        let at = if self.0.opt_len().is_some() { *at } else { at.confined(0..0) };
        self.0.feed_to(sink, acc, &at)
    }

    #[inline]
    fn feed_by_index<S: Sink<I::Item>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        // The claim may be true, as it is of `intersperse`, but only a vector can give indices.
        if const { S::WANTS.indices } && self.0.opt_len().is_none() {
            return self.0.collect::<Vec<_>>().into_par_iter().feed_to(sink, acc, at);
        }
        self.feed_to(sink, acc, at)
    }
}

/// An iterator that is fed as a piece, and so by index whatever its `opt_len` says.
pub(crate) struct Pulled<I>(pub(crate) I);

impl<I: IndexedParallelIterator> Source<I::Item> for Pulled<I> {
    #[inline]
    fn feed_to<S: Sink<I::Item>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        drive_indexed(self.0, sink, acc, at)
    }
}

/// Declares `drive_unindexed`. An iterator whose `opt_len` can be `Some` must say how it drives
/// another crate's consumer by index.
macro_rules! unindexed_methods {
    () => {
        $crate::iter::plumbing::unindexed_methods!(|this, consumer| {
            $crate::iter::plumbing::feed_consumer(this, consumer)
        });
    };
    (|$this:ident, $consumer:ident| $otherwise:expr) => {
        #[inline]
        fn drive_unindexed<Cons>(self, consumer: Cons) -> Cons::Result
        where
            Cons: $crate::iter::plumbing::UnindexedConsumer<Self::Item>,
        {
            use $crate::iter::plumbing::Native;
            Cons::__accept(
                consumer,
                Native(self),
                $crate::iter::engine::Private,
                |Native($this), $consumer| $otherwise,
            )
        }
    };
}
pub(crate) use unindexed_methods;

/// The `ParallelIterator` methods of a type that is indexed whenever it is an iterator at all.
macro_rules! driven_as_piece {
    () => {
        #[inline]
        fn __feed<Snk: $crate::iter::engine::Sink<Self::Item>>(
            this: Self,
            sink: &Snk,
            acc: Snk::Acc,
            at: &$crate::iter::engine::Position<'_>,
        ) -> Snk::Acc {
            $crate::iter::engine::drive_indexed(this, sink, acc, at)
        }

        #[inline]
        fn drive_unindexed<Cons>(self, consumer: Cons) -> Cons::Result
        where
            Cons: $crate::iter::plumbing::UnindexedConsumer<Self::Item>,
        {
            $crate::iter::IndexedParallelIterator::drive(self, consumer)
        }

        #[inline]
        fn opt_len(&self) -> Option<usize> {
            Some($crate::iter::IndexedParallelIterator::len(self))
        }
    };
}
pub(crate) use driven_as_piece;

/// Declares `drive` and `with_producer`, from how an adaptor calls back with its piece or from the
/// piece of a source.
macro_rules! indexed_methods {
    (source |$this:pat_param| $piece:expr) => {
        const __RUNS_CLOSURES: bool = false;

        $crate::iter::plumbing::indexed_methods!(|this, callback| {
            let $this = this;
            callback.call($piece, $crate::iter::engine::Policy::ADAPTIVE)
        });
    };
    (|$this:ident, $callback:ident| $body:expr) => {
        #[inline]
        fn __with_piece<CB>($this: Self, $callback: CB) -> CB::Output
        where
            CB: $crate::iter::engine::PieceCallback<Self::Item>,
        {
            $body
        }

        #[inline]
        fn drive<Cons>(self, consumer: Cons) -> Cons::Result
        where
            Cons: $crate::iter::plumbing::Consumer<Self::Item>,
        {
            use $crate::iter::plumbing::{Pulled, bridge};
            Cons::__accept(
                consumer,
                Pulled(self),
                $crate::iter::engine::Private,
                |Pulled(this), consumer| bridge(this, consumer),
            )
        }

        #[inline]
        fn with_producer<CB>(self, callback: CB) -> CB::Output
        where
            CB: $crate::iter::plumbing::ProducerCallback<Self::Item>,
        {
            let len = $crate::iter::IndexedParallelIterator::len(&self);
            Self::__with_piece(self, $crate::iter::plumbing::Offer { len, callback })
        }
    };
}
pub(crate) use indexed_methods;
