//! Wraps a `Piece` as a `Producer`, for another crate's callback.

use super::with_state::items_with_state;
use super::{Folder, Producer, ProducerCallback};
use crate::iter::engine::{Pace, Piece, PieceCallback, Policy, Units, then_drop};

/// How long a folder runs between two looks at whether it should go on.
const BLOCK_NANOS: u32 = 16_000;

/// Passes a piece of `len` items on to a producer callback.
pub(crate) struct Offer<CB> {
    pub(crate) len: usize,
    pub(crate) callback: CB,
}

impl<T, CB: ProducerCallback<T>> PieceCallback<T> for Offer<CB> {
    type Output = CB::Output;

    #[inline]
    fn call(self, piece: impl Piece<Item = T>, policy: Policy) -> CB::Output {
        CB::__piece(self.callback, piece, self.len, policy)
    }
}

/// A producer of the `len` items of `piece`.
#[inline]
pub(super) fn producer_of<'a, P: Piece + 'a>(
    piece: P,
    len: usize,
    policy: Policy,
) -> impl Producer<Item = P::Item> + 'a {
    PieceProducer { piece, len, policy, into_iter: items_with_state::<'a, P> }
}

struct PieceProducer<P, F> {
    piece: P,
    len: usize,
    policy: Policy,
    /// A piece's iterator has no name, so its type comes from this function's.
    into_iter: F,
}

impl<P: Piece, F, I> Producer for PieceProducer<P, F>
where
    F: Fn(P) -> I + Copy + Send,
    I: DoubleEndedIterator<Item = P::Item> + ExactSizeIterator,
{
    type Item = P::Item;
    type IntoIter = I;

    #[inline]
    fn into_iter(self) -> I {
        (self.into_iter)(self.piece)
    }

    fn min_len(&self) -> usize {
        self.policy.min_len
    }

    fn max_len(&self) -> usize {
        self.policy.max_len
    }

    #[inline]
    fn split_at(self, index: usize) -> (Self, Self) {
        let Self { piece, len, policy, into_iter } = self;
        assert!(index <= len, "a producer of {len} items was split at {index}");
        let (left, right) = piece.split_at(index);
        let part = |piece, len| Self { piece, len, policy, into_iter };
        (part(left, index), part(right, len - index))
    }

    /// Gives the folder blocks, between which a long loop calls for help or stops.
    fn fold_with<G: Folder<P::Item>>(self, mut folder: G) -> G {
        let Self { piece: mut rest, mut len, policy, .. } = self;
        let (mut state, mut pace) = (P::State::default(), Pace::endless(BLOCK_NANOS, 0));
        // A sum may be rounded where a block ends, and another crate's block may be dear to set up.
        let mut block = if policy.fixed || policy.units != Units::Own { len } else { 1 };
        while block < len {
            let front;
            (front, rest) = rest.split_at(block);
            folder = folder.consume_iter(front.block(&mut state));
            if folder.full() {
                return then_drop(folder, rest);
            }
            len -= block;
            block = pace.next_block(block);
        }
        folder.consume_iter(rest.block(&mut state))
    }
}
