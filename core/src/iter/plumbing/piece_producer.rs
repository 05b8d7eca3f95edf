//! One of our pieces as a producer, for another crate's callback.

use super::{Folder, Producer, ProducerCallback};
use crate::iter::engine::{Pace, Piece, PieceCallback, Policy, then_drop};

/// How long a folder runs between two looks at whether it should go on.
const BLOCK_NANOS: u64 = 16_000;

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

pub(super) struct PieceProducer<P> {
    pub(super) piece: P,
    pub(super) len: usize,
    pub(super) policy: Policy,
}

impl<P: Piece> Producer for PieceProducer<P> {
    type Item = P::Item;
    type IntoIter = Items<P>;

    #[inline]
    fn into_iter(self) -> Items<P> {
        Items { rest: Some(self.piece), len: self.len, state: P::State::default() }
    }

    fn min_len(&self) -> usize {
        self.policy.min_len
    }

    fn max_len(&self) -> usize {
        self.policy.max_len
    }

    #[inline]
    fn split_at(self, index: usize) -> (Self, Self) {
        let Self { piece, len, policy } = self;
        assert!(index <= len, "a producer of {len} items was split at {index}");
        let (left, right) = piece.split_at(index);
        (Self { piece: left, len: index, policy }, Self { piece: right, len: len - index, policy })
    }

    /// Gives the folder blocks, between which a long loop calls for help or stops.
    fn fold_with<F: Folder<P::Item>>(self, mut folder: F) -> F {
        let Self { piece: mut rest, mut len, policy } = self;
        let (mut state, mut pace) = (P::State::default(), Pace::endless(BLOCK_NANOS));
        // A sum may be rounded where a block ends.
        let mut block = if policy.fixed { len } else { 1 };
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

/// A piece's own iterator has no name and borrows its state, so this one splits off an item at a
/// time.
pub(super) struct Items<P: Piece> {
    rest: Option<P>,
    len: usize,
    state: P::State,
}

impl<P: Piece> Iterator for Items<P> {
    type Item = P::Item;

    #[inline]
    fn next(&mut self) -> Option<P::Item> {
        self.len = self.len.checked_sub(1)?;
        let (first, rest) = self.rest.take()?.split_at(1);
        self.rest = Some(rest);
        first.items(&mut self.state).next()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.len, Some(self.len))
    }

    #[inline]
    fn fold<A, F: FnMut(A, P::Item) -> A>(mut self, init: A, f: F) -> A {
        match self.rest {
            Some(rest) => rest.block(&mut self.state).fold(init, f),
            None => init,
        }
    }
}

impl<P: Piece> DoubleEndedIterator for Items<P> {
    #[inline]
    fn next_back(&mut self) -> Option<P::Item> {
        self.len = self.len.checked_sub(1)?;
        let (rest, last) = self.rest.take()?.split_at(self.len);
        self.rest = Some(rest);
        last.items(&mut self.state).next()
    }
}

impl<P: Piece> ExactSizeIterator for Items<P> {}
