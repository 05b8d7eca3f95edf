//! One value for each run of adjacent items.

use crate::iter::ParallelIterator;
use crate::iter::engine::{Position, Sink};
use std::{fmt, iter};

/// The iterator of [`fold`](ParallelIterator::fold).
#[must_use = "iterator adaptors are lazy and do nothing unless consumed"]
#[derive(Clone)]
pub struct Fold<I, ID, F> {
    base: I,
    identity: ID,
    fold_op: F,
}

impl<I, ID, F> Fold<I, ID, F> {
    pub(crate) fn new(base: I, identity: ID, fold_op: F) -> Self {
        Self { base, identity, fold_op }
    }
}

impl<I: fmt::Debug, ID, F> fmt::Debug for Fold<I, ID, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fold").field("base", &self.base).finish_non_exhaustive()
    }
}

impl<I, ID, F, U> ParallelIterator for Fold<I, ID, F>
where
    I: ParallelIterator,
    ID: Fn() -> U + Sync + Send,
    F: Fn(U, I::Item) -> U + Sync + Send,
    U: Send,
{
    type Item = U;

    fn drive<S: Sink<U>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        let folding = Folding { identity: &self.identity, fold_op: &self.fold_op, sink };
        // Even an empty loop yields one value.
        let acc = self.base.drive(&folding, (Some((self.identity)()), acc), at);
        folding.flush(acc, at)
    }
}

struct Folding<'a, ID, F, S> {
    identity: &'a ID,
    fold_op: &'a F,
    sink: &'a S,
}

impl<ID, F, S> Folding<'_, ID, F, S> {
    fn flush<U>(&self, (folded, acc): (Option<U>, S::Acc), at: &Position<'_>) -> S::Acc
    where
        S: Sink<U>,
    {
        match folded {
            Some(folded) if !self.sink.is_full(&acc, at) => {
                self.sink.feed(acc, iter::once(folded), at)
            }
            _ => acc,
        }
    }
}

impl<T, U, ID, F, S> Sink<T> for Folding<'_, ID, F, S>
where
    ID: Fn() -> U + Sync,
    F: Fn(U, T) -> U + Sync,
    S: Sink<U>,
{
    type Acc = (Option<U>, S::Acc);
    type Out = S::Out;

    fn start(&self, at: &Position<'_>) -> Self::Acc {
        (None, self.sink.start(at))
    }

    #[inline]
    fn feed(&self, acc: Self::Acc, items: impl Iterator<Item = T>, _: &Position<'_>) -> Self::Acc {
        (Some(items.fold(acc.0.unwrap_or_else(self.identity), self.fold_op)), acc.1)
    }

    fn finish(&self, acc: Self::Acc, at: &Position<'_>) -> S::Out {
        self.sink.finish(self.flush(acc, at), at)
    }

    fn append(&self, acc: Self::Acc, right: S::Out, at: &Position<'_>) -> Self::Acc {
        (None, self.sink.append(self.flush(acc, at), right, at))
    }

    fn is_full(&self, acc: &Self::Acc, at: &Position<'_>) -> bool {
        self.sink.is_full(&acc.1, at)
    }
}
