//! Wraps another crate's `Producer` as a `Piece`, so that the engine can cut it or zip it.

use super::sink_folder::SinkFolder;
use super::{Producer, ProducerCallback};
use crate::iter::engine::{Piece, PieceCallback, Policy, Position, Sink, Units};

pub(super) fn policy_of(producer: &impl Producer) -> Policy {
    let (min_len, max_len) = (producer.min_len().max(1), producer.max_len().max(1));
    Policy { min_len, max_len, units: Units::Foreign, ..Policy::ADAPTIVE }
}

/// Passes a producer on to a piece callback.
pub(crate) struct AsPiece<CB>(pub(crate) CB);

impl<T, CB: PieceCallback<T>> ProducerCallback<T> for AsPiece<CB> {
    type Output = CB::Output;

    #[inline]
    fn callback<P: Producer<Item = T>>(self, producer: P) -> CB::Output {
        let policy = policy_of(&producer);
        self.0.call(ProducerPiece(producer), policy)
    }

    #[inline]
    fn __piece(this: Self, piece: impl Piece<Item = T>, _: usize, policy: Policy) -> CB::Output {
        this.0.call(piece, policy)
    }
}

pub(super) struct ProducerPiece<P>(pub(super) P);

impl<P: Producer> Piece for ProducerPiece<P> {
    type Item = P::Item;
    type State = ();

    #[inline]
    fn split_at(self, index: usize) -> (Self, Self) {
        let (left, right) = self.0.split_at(index);
        (Self(left), Self(right))
    }

    #[inline]
    fn items(self, (): &mut ()) -> impl DoubleEndedIterator<Item = P::Item> + ExactSizeIterator {
        self.0.into_iter()
    }

    /// A producer may know a quicker way through its items than its iterator.
    #[inline]
    fn pour<S: Sink<P::Item>>(
        self,
        (): &mut (),
        sink: &S,
        acc: S::Acc,
        at: &Position<'_>,
    ) -> S::Acc {
        self.0.fold_with(SinkFolder::<_, _, _, true>::new(sink, acc, at)).into_acc()
    }
}
