//! `by_exponential_blocks` and `by_uniform_blocks`, which run one loop as a series of parallel
//! loops. These blocks are not the engine's: it cuts each of them further.

use crate::iter::adaptors::adaptor;
use crate::iter::engine::{Piece, PieceCallback, Policy, Portions, Position, Sink, Source};
use crate::iter::engine::{is_over, then_drop};
use crate::iter::{IndexedParallelIterator, ParallelIterator};

adaptor! {
    /// The iterator of [`by_exponential_blocks`](IndexedParallelIterator::by_exponential_blocks).
    pub struct ExponentialBlocks<I> {}
    impl[] Item = I::Item where [I: IndexedParallelIterator]
    feed |this, sink, acc, at| {
        let len = this.base.len();
        I::__with_piece(this.base, Blocks { len, size: None, sink, acc, at })
    };
}

adaptor! {
    /// The iterator of [`by_uniform_blocks`](IndexedParallelIterator::by_uniform_blocks).
    pub struct UniformBlocks<I> { block_size: usize }
    impl[] Item = I::Item where [I: IndexedParallelIterator]
    feed |this, sink, acc, at| {
        let (len, size) = (this.base.len(), Some(this.block_size));
        I::__with_piece(this.base, Blocks { len, size, sink, acc, at })
    };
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
