//! What the program, the input and the sink have said about splitting a loop.

use crate::scheduler::trace;
use std::mem::needs_drop;

/// How finely an input with no length is halved at most, unless it has refused a halving and so
/// shown that it has an end.
const UNITS_PER_THREAD: usize = 1 << 12;

/// No block is more than this share of what its thread started with.
const MIN_BLOCKS: usize = 4;

/// What a loop's units are. Each kind lets the pace assume less than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Units {
    /// Ours, which cost nothing to cut.
    Own,
    /// The items of another crate's producer, for which a block may be dear to set up.
    Foreign,
    /// Equal shares of an input that has no length, and can only be halved.
    Halvings,
    /// Items that no driver cuts, and whose number nobody knows.
    Endless,
}

/// Where a run should end although nothing was stolen. Runs are joined as the loop was halved, so
/// short ones make a reduction a balanced tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Runs {
    /// Nowhere.
    Whole,
    /// As `Few`, once items have become much slower, which a growing accumulator would explain.
    UntilSlower,
    /// Several times in each thread's share. Each level of the tree may copy all the operands.
    Few,
    /// At every halving.
    Many,
}

impl Runs {
    /// For a sink that combines values of type `A`.
    pub(crate) const fn reducing<A>() -> Self {
        match size_of::<A>() {
            0 => Self::Whole,
            ..=64 if !needs_drop::<A>() => Self::Many,
            _ => Self::Few,
        }
    }

    pub(crate) const fn are_a_tree(self) -> bool {
        matches!(self, Self::Few | Self::Many)
    }

    /// For runs that may be dear to start, and whose accumulator is an `A`.
    pub(crate) const fn sparing<A>() -> Self {
        if needs_drop::<A>() { Self::UntilSlower } else { Self::Whole }
    }
}

/// The limits on a loop's blocks and runs.
#[derive(Clone, Copy, Debug)]
pub struct Policy {
    /// No piece is split below this length.
    pub(crate) min_len: usize,
    /// No accumulator takes more items than this, unless `min_len` forbids the split.
    pub(crate) max_len: usize,
    /// No block is longer than this, with the same exception.
    pub(crate) max_block: usize,
    /// The first block is as long as those limits allow.
    pub(crate) starts_large: bool,
    /// This is only a part of a loop, so it is not remembered.
    pub(crate) is_part: bool,
    /// Splits depend on the length alone.
    pub(crate) fixed: bool,
    pub(crate) units: Units,
    pub(crate) runs: Runs,
}

impl Policy {
    pub(crate) const ADAPTIVE: Self = Self {
        min_len: 1,
        max_len: usize::MAX,
        max_block: usize::MAX,
        starts_large: false,
        is_part: false,
        fixed: false,
        units: Units::Own,
        runs: Runs::Whole,
    };

    /// The policy and the number of units for an input that can only be halved.
    #[inline]
    pub(crate) fn halvings(starts_large: bool, fixed: bool) -> (Self, usize) {
        let threads = if fixed { 1 } else { crate::current_num_threads().next_power_of_two() };
        (
            Self { units: Units::Halvings, starts_large, ..Self::ADAPTIVE },
            UNITS_PER_THREAD * threads,
        )
    }

    /// The policy that satisfies both.
    #[inline]
    pub(crate) fn and(self, other: Self) -> Self {
        Self {
            min_len: self.min_len.max(other.min_len),
            max_len: self.max_len.min(other.max_len),
            fixed: self.fixed || other.fixed,
            units: self.units.max(other.units),
            ..self
        }
    }

    /// The same limits, for an adaptor that makes one item of every `size`.
    pub(crate) fn per_group(self, size: usize) -> Self {
        Self { min_len: self.min_len.div_ceil(size), max_len: (self.max_len / size).max(1), ..self }
    }

    /// The longest block of a thread that starts with `len` units, and may assume `safe` of them.
    #[inline]
    pub(super) fn largest_block(&self, len: usize, safe: usize) -> usize {
        len.div_ceil(MIN_BLOCKS).max(safe).min(self.max_block).max(self.min_len)
    }

    /// The longest block of the thread that starts the whole loop, after `resolve`.
    #[inline]
    pub(super) fn whole_block(&self) -> usize {
        self.max_block.max(self.min_len)
    }

    /// Fits the limits to a loop of `len` units.
    #[inline]
    pub(crate) fn resolve(&mut self, len: usize, nested: bool) {
        if self.fixed || !nested && trace::cores().is_some() {
            self.max_len = self.max_len.min(longest_fixed_run(len, self.fixed));
        }
        self.max_len = self.max_len.max(self.min_len.saturating_mul(2) - 1);
        // Half of one thread's even share. The shortest loops are spared a look at the pool.
        let share = || len / (2 * crate::current_num_threads());
        self.max_block = if len <= MIN_BLOCKS { 1 } else { share().min(len.div_ceil(MIN_BLOCKS)) };
    }
}

#[cold]
fn longest_fixed_run(len: usize, is_deterministic: bool) -> usize {
    let runs = match trace::cores() {
        // Nothing is stolen during a measurement, so split off the runs that steals would make.
        Some(cores) if !is_deterministic => cores,
        // They grow in number as the root of the length: enough for many threads, and too few to
        // cost anything.
        _ => (len.isqrt() / 8).max(64),
    };
    len.div_ceil(runs).max(1)
}
