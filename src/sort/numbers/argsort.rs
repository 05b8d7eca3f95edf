//! Argsort of numbers: the leading bits of each key are packed with its index into one integer.

use super::word::{Coding, Word};
use crate::prelude::*;

/// Fewer entries are sorted by looking their keys up.
const MIN_PACKED_LEN: usize = 48;

pub(super) fn of<W: Word>(words: &[W], coding: Coding<W>) -> Vec<usize> {
    let key = |&word: &W| -> i64 { coding.key(word).into() };
    if words.len() < MIN_PACKED_LEN {
        let mut indices: Vec<usize> = (0..words.len()).collect();
        indices.sort_by_key(|&index| key(&words[index]));
        return indices;
    }
    let (least, greatest) = words
        .par_iter()
        .map(|word| (key(word), key(word)))
        .reduce(|| (i64::MAX, i64::MIN), |a, b| (a.0.min(b.0), a.1.max(b.1)));
    let packer = Packer {
        offset: |index: usize| key(&words[index]).abs_diff(least),
        index_bits: (words.len() - 1).ilog2() + 1,
    };
    let mut entries: Vec<usize> = (0..words.len()).into_par_iter().collect();
    packer.sort(&mut entries, u64::BITS - greatest.abs_diff(least).leading_zeros());
    entries.par_iter_mut().for_each(|entry| *entry = packer.index(*entry));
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

    /// Sorts entries whose offsets differ only in their low `bits`, by offset and then by index.
    fn sort(&self, entries: &mut [usize], bits: u32) {
        if entries.len() < MIN_PACKED_LEN {
            return entries.sort_unstable_by_key(|&entry| {
                let index = self.index(entry);
                ((self.offset)(index), index)
            });
        }
        let left_out = bits.saturating_sub(usize::BITS - self.index_bits);
        entries.par_iter_mut().for_each(|entry| {
            let index = self.index(*entry);
            *entry = (((self.offset)(index) >> left_out) as usize) << self.index_bits | index;
        });
        entries.par_sort_unstable();
        if left_out > 0 {
            entries
                .par_chunk_by_mut(|a, b| (a ^ b) >> self.index_bits == 0)
                .filter(|ties| ties.len() > 1)
                .for_each(|ties| self.sort(ties, left_out));
        }
    }
}
