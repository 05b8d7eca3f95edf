//! One loop as a series of parallel loops.

use crate::iter::engine::{Piece, Position, Sink, drive_portion};
use crate::iter::{IndexedParallelIterator, ParallelIterator};

/// The iterator of [`by_exponential_blocks`](IndexedParallelIterator::by_exponential_blocks).
#[must_use = "iterator adaptors are lazy and do nothing unless consumed"]
#[derive(Clone, Debug)]
pub struct ExponentialBlocks<I> {
    base: I,
}

impl<I> ExponentialBlocks<I> {
    pub(crate) fn new(base: I) -> Self {
        Self { base }
    }
}

impl<I: IndexedParallelIterator> ParallelIterator for ExponentialBlocks<I> {
    type Item = I::Item;

    fn drive<S: Sink<I::Item>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        let fixed = self.base.policy().fixed || at.is_fixed();
        let first = if fixed { 1 } else { crate::current_num_threads() };
        drive_blocks(self.base, first, 2, sink, acc, at)
    }
}

/// The iterator of [`by_uniform_blocks`](IndexedParallelIterator::by_uniform_blocks).
#[must_use = "iterator adaptors are lazy and do nothing unless consumed"]
#[derive(Clone, Debug)]
pub struct UniformBlocks<I> {
    base: I,
    block_size: usize,
}

impl<I> UniformBlocks<I> {
    pub(crate) fn new(base: I, block_size: usize) -> Self {
        Self { base, block_size }
    }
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
    while done < total && !at.is_abandoned() && !sink.is_full(&acc, &at.part(done, total - done)) {
        let (block, len);
        len = size.min(total - done);
        (block, rest) = rest.split_at(len);
        acc = drive_portion(block, len, policy, sink, acc, &at.part(done, len));
        done += len;
        size = size.saturating_mul(growth);
    }
    acc
}
