//! Argsort of numbers: the leading bits of each key are packed with its index into one integer.

use super::quick;
use super::word::{self, Coding, Word};
use crate::sort::tasks::{self, PASS_LEN};
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

/// Fewer entries are sorted by looking their keys up.
const MIN_PACKED_LEN: usize = 12;

/// The indices of `items` in the order of a stable sort, if they are numbers.
pub(in crate::sort) fn try_argsort<T>(items: &[T]) -> Option<Vec<usize>> {
    fn narrow(words: &[i32], coding: Coding<i32>) -> Vec<usize> {
        of(words, coding)
    }
    fn wide(words: &[i64], coding: Coding<i64>) -> Vec<usize> {
        of(words, coding)
    }

    let indices = word::view(items).map(|(words, coding)| narrow(words, coding));
    indices.or_else(|| word::view(items).map(|(words, coding)| wide(words, coding)))
}

fn of<W: Word>(words: &[W], coding: Coding<W>) -> Vec<usize> {
    let key = |index: usize| -> i64 { coding.key(words[index]).into() };
    let mut entries = vec![0; words.len()];
    // These guard no other data, and are read after the pass has been joined.
    let (least, greatest) = (AtomicI64::new(i64::MAX), AtomicI64::new(i64::MIN));
    tasks::pass(&mut entries, &|start, chunk| {
        let (mut low, mut high) = (i64::MAX, i64::MIN);
        for (entry, index) in chunk.iter_mut().zip(start..) {
            (*entry, low, high) = (index, low.min(key(index)), high.max(key(index)));
        }
        least.fetch_min(low, Relaxed);
        greatest.fetch_max(high, Relaxed);
    });
    let (least, greatest) = (least.into_inner(), greatest.into_inner());
    if least < greatest {
        let offset = |index| key(index).wrapping_sub(least) as u64;
        let packer = Packer { offset, index_bits: (words.len() - 1).ilog2() + 1 };
        packer.sort(&mut entries, greatest.abs_diff(least).ilog2() + 1);
        packer.update(&mut entries, |index| index);
    }
    entries
}

/// An entry holds an index in its low `index_bits`, and some bits of that index's offset above.
struct Packer<F> {
    /// How far the key at an index lies above the least key.
    offset: F,
    index_bits: u32,
}

impl<F: Fn(usize) -> u64 + Sync> Packer<F> {
    fn index(&self, entry: usize) -> usize {
        entry & ((1 << self.index_bits) - 1)
    }

    /// Replaces each entry with what `from_index` makes of its index.
    fn update(&self, entries: &mut [usize], from_index: impl Fn(usize) -> usize + Sync) {
        tasks::pass(entries, &|_, chunk| {
            chunk.iter_mut().for_each(|entry| *entry = from_index(self.index(*entry)));
        });
    }

    /// Sorts entries whose offsets differ only in their low `bits`, by offset and then by index.
    fn sort(&self, entries: &mut [usize], bits: u32) {
        if entries.len() < MIN_PACKED_LEN {
            return entries.sort_unstable_by_key(|&entry| {
                let index = self.index(entry);
                ((self.offset)(index), index)
            });
        }
        let left_out = bits.saturating_sub(usize::BITS - self.index_bits);
        self.update(entries, |index| {
            (((self.offset)(index) >> left_out) as usize) << self.index_bits | index
        });
        assert!(quick::try_sort(entries), "a `usize` is a number");
        if left_out > 0 {
            self.break_ties(entries, left_out);
        }
    }

    /// Sorts each group of sorted entries that hold the same bits by the `bits` after those.
    fn break_ties(&self, entries: &mut [usize], bits: u32) {
        let (len, packed) = (entries.len(), |entry: &usize| entry >> self.index_bits);
        if len <= PASS_LEN {
            let groups = entries.chunk_by_mut(|a, b| packed(a) == packed(b));
            return groups.filter(|ties| ties.len() > 1).for_each(|ties| self.sort(ties, bits));
        }
        let central = packed(&entries[len / 2]);
        let (front, rest) = entries.split_at_mut(entries.partition_point(|x| packed(x) < central));
        let (ties, back) = rest.split_at_mut(rest.partition_point(|x| packed(x) == central));
        let mut sides =
            || tasks::each(&mut [&mut *front, back], len, &|side| self.break_ties(side, bits));
        tasks::fork(len, &mut sides, &mut || self.sort(ties, bits));
    }
}
