//! One loop as a series of parallel loops.

use crate::iter::adaptors::adaptor_type;
use crate::iter::engine::{Piece, Position, Sink, drive_portion};
use crate::iter::sinks::is_over;
use crate::iter::{IndexedParallelIterator, ParallelIterator};

adaptor_type! {
    /// The iterator of [`by_exponential_blocks`](IndexedParallelIterator::by_exponential_blocks).
    pub struct ExponentialBlocks<I> {}
}

impl<I: IndexedParallelIterator> ParallelIterator for ExponentialBlocks<I> {
    type Item = I::Item;

    fn drive<S: Sink<I::Item>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        let fixed = self.base.policy().fixed || at.is_fixed();
        let first = if fixed { 1 } else { crate::current_num_threads() };
        drive_blocks(self.base, first, 2, sink, acc, at)
    }
}

adaptor_type! {
    /// The iterator of [`by_uniform_blocks`](IndexedParallelIterator::by_uniform_blocks).
    pub struct UniformBlocks<I> { block_size: usize }
}

impl<I: IndexedParallelIterator> ParallelIterator for UniformBlocks<I> {
    type Item = I::Item;

    fn drive<S: Sink<I::Item>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        drive_blocks(self.base, self.block_size, 1, sink, acc, at)
    }
}

/// Drives a block of `size` items, then blocks that are each `growth` times as long.
fn drive_blocks<I: IndexedParallelIterator, S: Sink<I::Item>>(
    mut base: I,
    mut size: usize,
    growth: usize,
    sink: &S,
    mut acc: S::Acc,
    at: &Position<'_>,
) -> S::Acc {
    let (total, policy) = (base.len(), base.policy());
    let (mut rest, mut done) = (base.piece(), 0);
    while done < total && !is_over(sink, &acc, &at.part(done, total - done)) {
        let len = size.min(total - done);
        let block;
        (block, rest) = rest.split_at(len);
        acc = drive_portion(block, len, policy, sink, acc, &at.part(done, len));
        done += len;
        size = size.saturating_mul(growth);
    }
    acc
}
