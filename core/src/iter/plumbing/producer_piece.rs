//! Another crate's producer as a piece, for our `zip` and its kin.

use super::{Producer, ProducerCallback};
use crate::iter::engine::{Piece, PieceCallback, Policy, Units};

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

struct ProducerPiece<P>(P);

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
}
