//! Connecting a producer to a consumer.

use super::halving::Unindexed;
use super::piece_producer::producer_of;
use super::producer_piece::{ProducerPiece, policy_of};
use super::tree;
use super::{Consumer, Producer, ProducerCallback, UnindexedConsumer, UnindexedProducer};
use crate::iter::IndexedParallelIterator;
use crate::iter::engine::{Piece, Policy, Portions, Private};

/// Runs an indexed iterator through its producer. It serves as the body of both `drive` and
/// `drive_unindexed`; the [module](super) has an example.
pub fn bridge<I, C>(par_iter: I, consumer: C) -> C::Result
where
    I: IndexedParallelIterator,
    C: Consumer<I::Item>,
{
    let len = par_iter.len();
    par_iter.with_producer(Bridge { len, consumer })
}

struct Bridge<C> {
    len: usize,
    consumer: C,
}

impl<T, C: Consumer<T>> ProducerCallback<T> for Bridge<C> {
    type Output = C::Result;

    #[inline]
    fn callback<P: Producer<Item = T>>(self, producer: P) -> C::Result {
        bridge_producer_consumer(self.len, producer, self.consumer)
    }

    #[inline]
    fn __piece(this: Self, piece: impl Piece<Item = T>, _: usize, policy: Policy) -> C::Result {
        bridge_piece(piece, this.len, policy, this.consumer)
    }
}

/// Gives the `len` items of a producer to a consumer, in parallel.
pub fn bridge_producer_consumer<P, C>(len: usize, producer: P, consumer: C) -> C::Result
where
    P: Producer,
    C: Consumer<P::Item>,
{
    let source = Portions { policy: policy_of(&producer), portion: ProducerPiece(producer), len };
    C::__accept(consumer, source, Private, |it, consumer| {
        tree::run(it.portion.0, len, it.policy, consumer)
    })
}

#[inline]
pub(super) fn bridge_piece<P: Piece, C: Consumer<P::Item>>(
    piece: P,
    len: usize,
    policy: Policy,
    consumer: C,
) -> C::Result {
    C::__accept(consumer, Portions { portion: piece, len, policy }, Private, |it, consumer| {
        tree::run(producer_of(it.portion, len, policy), len, policy, consumer)
    })
}

/// Gives the items of a producer that has no length to a consumer, in parallel.
///
/// # Examples
///
/// ```
/// use nearfork::iter::plumbing::{Folder, UnindexedConsumer, UnindexedProducer, bridge_unindexed};
/// use nearfork::prelude::*;
///
/// /// The places of a word's set bits.
/// struct Ones(u64);
///
/// impl UnindexedProducer for Ones {
///     type Item = u32;
///
///     fn split(self) -> (Self, Option<Self>) {
///         if self.0.count_ones() < 2 {
///             return (self, None);
///         }
///         let low = u64::MAX >> (63 - (self.0.trailing_zeros() + self.0.ilog2()) / 2);
///         (Ones(self.0 & low), Some(Ones(self.0 & !low)))
///     }
///
///     fn fold_with<F: Folder<u32>>(self, folder: F) -> F {
///         folder.consume_iter((0..64).filter(|place| self.0 >> place & 1 == 1))
///     }
/// }
///
/// impl ParallelIterator for Ones {
///     type Item = u32;
///
///     fn drive_unindexed<C: UnindexedConsumer<u32>>(self, consumer: C) -> C::Result {
///         bridge_unindexed(self, consumer)
///     }
/// }
///
/// assert_eq!(Ones(0b1011_0000).collect::<Vec<_>>(), [4, 5, 7]);
/// ```
pub fn bridge_unindexed<P, C>(producer: P, consumer: C) -> C::Result
where
    P: UnindexedProducer,
    C: UnindexedConsumer<P::Item>,
{
    C::__accept(consumer, Unindexed(producer), Private, |it, consumer| {
        tree::run_unindexed(it.0, consumer)
    })
}
