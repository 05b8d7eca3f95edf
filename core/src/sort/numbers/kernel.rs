//! Choosing the `Table` of functions for this CPU's instruction set, and calling them safely.

use super::table::Table;
use super::word::{Below, Coding, Word};
use crate::simd::Level;
use crate::sort::{marks, partition};

/// A word, with the tables for its width.
pub(super) trait Kernels: Word {
    fn table(level: Level) -> &'static Table<Self>;
}

macro_rules! kernels {
    ($($word:ty),*) => {$(
        impl Kernels for $word {
            fn table(level: Level) -> &'static Table<Self> {
                match level {
                    #[cfg(target_arch = "x86_64")]
                    Level::Avx512 => &const { super::x86::avx512::table() },
                    #[cfg(target_arch = "x86_64")]
                    Level::Avx2 => &const { super::x86::avx2::table() },
                    _ => &const { portable() },
                }
            }
        }
    )*};
}

kernels!(i32, i64);

/// A table that this CPU can run.
#[derive(Clone, Copy)]
pub(super) struct Kernel<W: 'static>(&'static Table<W>);

impl<W: Kernels> Kernel<W> {
    /// `level` comes from [`Level::detect`] or [`Level::available`].
    #[inline]
    pub(super) fn new(level: Level) -> Self {
        debug_assert!(Level::available().any(|available| available == level));
        Self(W::table(level))
    }

    pub(super) fn leaf_len(self) -> usize {
        self.0.leaf_len
    }

    /// Sorts at most [`leaf_len`](Self::leaf_len) words.
    pub(super) fn sort_leaf(self, words: &mut [W], coding: Coding<W>) {
        // SAFETY: the CPU has the table's features.
        unsafe { (self.0.sort_leaf)(words, coding) }
    }

    /// Moves the words that `below` accepts to the front, and counts them.
    pub(super) fn partition(self, words: &mut [W], below: Below<W>) -> usize {
        if words.len() < self.0.leaf_len {
            return partition_portably(words, below);
        }
        // SAFETY: the CPU has the table's features.
        unsafe { (self.0.partition)(words, below) }
    }

    pub(super) fn is_sorted(self, words: &[W], coding: Coding<W>) -> bool {
        // SAFETY: the CPU has the table's features.
        unsafe { (self.0.is_sorted)(words, coding) }
    }
}

const fn portable<W: Word>() -> Table<W> {
    Table {
        leaf_len: 1 << 14,
        sort_leaf: |words, coding| coding.sort_unstable(words),
        partition: partition_portably,
        is_sorted: |words, coding| words.is_sorted_by_key(|&word| coding.key(word)),
    }
}

fn partition_portably<W: Word>(words: &mut [W], below: Below<W>) -> usize {
    partition::serial(words, |block, way| marks::accepted(block, way, |&word| below.accepts(word)))
}
