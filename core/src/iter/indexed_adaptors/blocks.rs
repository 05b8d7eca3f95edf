//! One loop as a series of parallel loops.

use crate::iter::adaptors::adaptor_type;
use crate::iter::engine::{
    Piece, PieceCallback, Policy, Portions, Position, Sink, Source, is_over, then_drop,
};
use crate::iter::plumbing::unindexed_methods;
use crate::iter::{IndexedParallelIterator, ParallelIterator};

adaptor_type! {
    /// The iterator of [`by_exponential_blocks`](IndexedParallelIterator::by_exponential_blocks).
    pub struct ExponentialBlocks<I> {}
}

impl<I: IndexedParallelIterator> ParallelIterator for ExponentialBlocks<I> {
    type Item = I::Item;

    fn __feed<S: Sink<I::Item>>(this: Self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        let len = this.base.len();
        I::__with_piece(this.base, Blocks { len, size: None, sink, acc, at })
    }

    unindexed_methods!();
}

adaptor_type! {
    /// The iterator of [`by_uniform_blocks`](IndexedParallelIterator::by_uniform_blocks).
    pub struct UniformBlocks<I> { block_size: usize }
}

impl<I: IndexedParallelIterator> ParallelIterator for UniformBlocks<I> {
    type Item = I::Item;

    fn __feed<S: Sink<I::Item>>(this: Self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        let (len, size) = (this.base.len(), Some(this.block_size));
        I::__with_piece(this.base, Blocks { len, size, sink, acc, at })
    }

    unindexed_methods!();
}

/// Feeds `len` items in blocks of one size or, with `None`, in blocks that double.
struct Blocks<'a, S, A> {
    len: usize,
    size: Option<usize>,
    sink: &'a S,
    acc: A,
    at: &'a Position<'a>,
}

impl<T, S: Sink<T>> PieceCallback<T> for Blocks<'_, S, S::Acc> {
    type Output = S::Acc;

    fn call(self, mut rest: impl Piece<Item = T>, policy: Policy) -> S::Acc {
        let Self { len: total, size, sink, mut acc, at } = self;
        let first = || if policy.fixed || at.is_fixed() { 1 } else { crate::current_num_threads() };
        let (mut wanted, mut done) = (size.unwrap_or_else(first), 0);
        while done < total && !is_over(sink, &acc, &at.part(done, total - done)) {
            let len = wanted.min(total - done);
            let portion;
            (portion, rest) = rest.split_at(len);
            acc = Portions { portion, len, policy }.feed_to(sink, acc, &at.part(done, len));
            done += len;
            wanted = size.unwrap_or(wanted.saturating_mul(2));
        }
        then_drop(acc, rest)
    }
}
