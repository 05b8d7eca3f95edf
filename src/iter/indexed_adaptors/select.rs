//! Adaptors that keep items by their index.

use super::chunks::{Gather, Grouped};
use super::indexed;
use crate::iter::engine::{Piece, Policy, Position, Sink, drive_portion};
use crate::iter::{IndexedParallelIterator, ParallelIterator};

/// Whether making a piece's items runs the program's closures, whose effects must not be lost when
/// the items are left out. Every such piece keeps a slot in its state, and no other does.
const fn runs_closures<P: Piece>(_: &P) -> bool {
    size_of::<P::State>() != 0
}

indexed! {
    /// The iterator of [`take`](IndexedParallelIterator::take).
    pub struct Take<I> { base: I, n: usize }
    impl[] Item = I::Item where [I: IndexedParallelIterator] {
        fn len(&self) -> usize {
            self.base.len().min(self.n)
        }

        fn piece(&mut self) -> impl Piece<Item = I::Item> {
            let len = self.len();
            self.base.piece().split_at(len).0
        }

        const AFFINITY: bool = I::AFFINITY;

        fn policy(&self) -> Policy {
            self.base.policy()
        }
    }
}

indexed! {
    /// The iterator of [`skip`](IndexedParallelIterator::skip).
    pub struct Skip<I> { base: I, n: usize }
    impl[] Item = I::Item where [I: IndexedParallelIterator] {
        fn len(&self) -> usize {
            self.base.len().saturating_sub(self.n)
        }

        fn piece(&mut self) -> impl Piece<Item = I::Item> {
            let (len, policy) = (self.base.len().min(self.n), self.policy());
            let (piece, rest) = self.base.piece().split_at(len);
            if runs_closures(&piece) {
                Skipped { piece, len, policy }.for_each(drop);
            }
            rest
        }

        const AFFINITY: bool = I::AFFINITY;

        fn policy(&self) -> Policy {
            self.base.policy()
        }
    }
}

/// The items that `skip` leaves out, as a loop of their own.
struct Skipped<P> {
    piece: P,
    len: usize,
    policy: Policy,
}

impl<P: Piece<Item: Send>> ParallelIterator for Skipped<P> {
    type Item = P::Item;

    fn drive<S: Sink<P::Item>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        drive_portion(self.piece, self.len, self.policy, sink, acc, at)
    }

    fn opt_len(&self) -> Option<usize> {
        Some(self.len)
    }
}

indexed! {
    /// The iterator of [`step_by`](IndexedParallelIterator::step_by).
    pub struct StepBy<I> { base: I, step: usize }
    impl[] Item = I::Item where [I: IndexedParallelIterator] {
        fn len(&self) -> usize {
            self.base.len().div_ceil(self.step)
        }

        fn piece(&mut self) -> impl Piece<Item = I::Item> {
            Grouped { len: self.base.len(), base: self.base.piece(), size: self.step, gather: First }
        }

        const AFFINITY: bool = I::AFFINITY;

        fn policy(&self) -> Policy {
            self.base.policy().per_group(self.step)
        }
    }
}

/// Takes the first item of a group. A long step over plain data costs no more than a short one.
#[derive(Clone)]
struct First;

impl<T> Gather<T> for First {
    type Out = T;
    type Slot = ();

    #[inline]
    fn gather<P: Piece<Item = T>>(&self, group: P, state: &mut P::State) -> T {
        let has_effects = runs_closures(&group);
        let mut items = group.items(state);
        let first = items.next().expect("no group is empty");
        if has_effects {
            items.for_each(drop);
        }
        first
    }
}
