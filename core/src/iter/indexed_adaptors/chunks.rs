//! `chunks` and `fold_chunks`, which make one item of each group of adjacent items.

use super::indexed;
use crate::iter::IndexedParallelIterator;
use crate::iter::engine::{Piece, adapt, adapted, exact_iterator};
use crate::iter::plumbing::indexed_methods;

/// The indexed methods of an adaptor with a `base` and a `chunk_size`.
macro_rules! by_chunk {
    (|$this:ident| $gather:expr) => {
        fn len(&self) -> usize {
            self.base.len().div_ceil(self.chunk_size)
        }

        indexed_methods!(|$this, callback| {
            let (len, size, gather) = ($this.base.len(), $this.chunk_size, $gather);
            adapted($this.base, Grouped { base: (), len, size, gather }, callback)
        });

        const __AFFINITY: bool = I::__AFFINITY;
    };
}

indexed! {
    /// The iterator of [`chunks`](IndexedParallelIterator::chunks).
    pub struct Chunks<I> { base: I, chunk_size: usize }
    impl[] Item = Vec<I::Item> where [I: IndexedParallelIterator] {
        const __RUNS_CLOSURES: bool = I::__RUNS_CLOSURES;

        by_chunk!(|this| IntoVec);
    }
}

indexed! {
    /// The iterator of [`fold_chunks`](IndexedParallelIterator::fold_chunks).
    pub struct FoldChunks<I, ID, F> { base: I, chunk_size: usize; identity: ID, fold_op: F }
    impl[U] Item = U
    where [
        I: IndexedParallelIterator,
        ID: Fn() -> U + Send + Sync,
        F: Fn(U, I::Item) -> U + Send + Sync,
        U: Send,
    ] {
        by_chunk!(|this| Folded(&this.identity, &this.fold_op));
    }
}

indexed! {
    /// The iterator of [`fold_chunks_with`](IndexedParallelIterator::fold_chunks_with).
    pub struct FoldChunksWith<I, U, F> { base: I, chunk_size: usize, init: U; fold_op: F }
    impl[] Item = U
    where [I: IndexedParallelIterator, U: Send + Clone, F: Fn(U, I::Item) -> U + Send + Sync] {
        by_chunk!(|this| {
            // `U` need not be `Sync`, so each piece has its own.
            let init = this.init;
            Folded(move || init.clone(), &this.fold_op)
        });
    }
}

/// Makes one item of a group.
pub(super) trait Gather<T>: Clone + Send {
    type Out;

    fn gather<P: Piece<Item = T>>(&self, group: P, state: &mut P::State) -> Self::Out;
}

#[derive(Clone)]
struct IntoVec;

impl<T> Gather<T> for IntoVec {
    type Out = Vec<T>;

    #[inline]
    fn gather<P: Piece<Item = T>>(&self, group: P, state: &mut P::State) -> Vec<T> {
        group.items(state).collect()
    }
}

#[derive(Clone)]
struct Folded<ID, F>(ID, F);

impl<T, U, ID, F> Gather<T> for Folded<ID, F>
where
    ID: Fn() -> U + Clone + Send,
    F: Fn(U, T) -> U + Clone + Send,
{
    type Out = U;

    #[inline]
    fn gather<P: Piece<Item = T>>(&self, group: P, state: &mut P::State) -> U {
        group.items(state).fold((self.0)(), &self.1)
    }
}

/// The `len` items of `base`, in groups of `size`.
pub(super) struct Grouped<P, G> {
    pub(super) base: P,
    pub(super) len: usize,
    pub(super) size: usize,
    pub(super) gather: G,
}

adapt! {
    impl[T, G: Gather<T>] Grouped<(), G>, T => G::Out:
    |this, base, policy| {
        let Self { len, size, gather, .. } = this;
        (Grouped { base, len, size, gather }, policy.per_group(size))
    }
}

impl<P: Piece, G: Gather<P::Item>> Piece for Grouped<P, G> {
    type Item = G::Out;
    type State = P::State;

    #[inline]
    fn split_at(self, index: usize) -> (Self, Self) {
        let Self { base, len, size, gather } = self;
        let cut = index.saturating_mul(size).min(len);
        let (left, right) = base.split_at(cut);
        (
            Self { base: left, len: cut, size, gather: gather.clone() },
            Self { base: right, len: len - cut, size, gather },
        )
    }

    #[inline]
    fn items(
        self,
        state: &mut Self::State,
    ) -> impl DoubleEndedIterator<Item = G::Out> + ExactSizeIterator {
        let Self { base, len, size, gather } = self;
        Groups { rest: Some(base), len, size, gather, state }
    }
}

/// Splits groups off either end, so that each is always read forwards, by a loop of its own.
struct Groups<'a, P: Piece, G> {
    rest: Option<P>,
    len: usize,
    size: usize,
    gather: G,
    state: &'a mut P::State,
}

exact_iterator! {
    impl[P: Piece, G: Gather<P::Item>] Groups<'_, P, G>, Item = G::Out;
    |self| len self.len.div_ceil(self.size);
    next {
        let rest = self.rest.take().filter(|_| self.len > 0)?;
        self.len = self.len.saturating_sub(self.size);
        if self.len == 0 {
            return Some(self.gather.gather(rest, self.state));
        }
        let (group, rest) = rest.split_at(self.size);
        self.rest = Some(rest);
        Some(self.gather.gather(group, self.state))
    };
    next_back {
        let start = self.len.checked_sub(1)? / self.size * self.size;
        let (rest, group) = self.rest.take()?.split_at(start);
        (self.rest, self.len) = (Some(rest), start);
        Some(self.gather.gather(group, self.state))
    };
    {
        #[inline]
        fn fold<A, F: FnMut(A, G::Out) -> A>(self, mut acc: A, mut f: F) -> A {
            let Self { rest: Some(mut rest), len: len @ 1.., size, gather, state } = self else {
                return acc;
            };
            for _ in 0..(len - 1) / size {
                let group;
                (group, rest) = rest.split_at(size);
                acc = f(acc, gather.gather(group, state));
            }
            f(acc, gather.gather(rest, state))
        }
    }
}
