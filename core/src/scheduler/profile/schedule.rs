//! How long the measured program would take on each of several core counts.
//!
//! Work and span alone give the time only to within a factor of two, because they do not say
//! whether the serial parts overlap the parallel ones. So the times are computed as the program
//! runs: those of consecutive steps add up, and a region that forks takes as long as its longest
//! branch or as its work shared out, whichever is more.

use super::Costs;
use std::array::from_fn;

/// The core counts that are modelled.
pub const CORES: [usize; 10] = [2, 4, 8, 16, 32, 64, 128, 256, 512, 1024];

/// The nanoseconds in which each of [`CORES`] reaches a point of the program.
#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    /// If sharing were free, and short branches could be divided at will.
    pub ideal: [f64; CORES.len()],
    pub expected: [f64; CORES.len()],
}

/// A region that has forked. Times are in nanoseconds.
pub(super) struct Section {
    pub(super) work: f64,
    pub(super) span: f64,
    /// How long nothing had been forked when it began.
    pub(super) lull: f64,
}

impl Times {
    pub(super) fn after(&self, nanos: f64) -> Self {
        Self {
            ideal: self.ideal.map(|it| it + nanos),
            expected: self.expected.map(|it| it + nanos),
        }
    }

    pub(super) fn max(&self, other: &Self) -> Self {
        Self {
            ideal: from_fn(|at| self.ideal[at].max(other.ideal[at])),
            expected: from_fn(|at| self.expected[at].max(other.expected[at])),
        }
    }

    /// Moves the end of a section's longest branch to when the cores have done all its work.
    pub(super) fn share(&mut self, start: &Self, section: Section, costs: &Costs) {
        let Section { work, span, lull } = section;
        let wake = if lull > costs.brief_nanos { costs.wake_nanos } else { 0.0 };
        let serial_share = span / work.max(1.0);
        // More cores never make a section slower: it takes the best time of any count so far.
        let mut least = work;
        for (at, cores) in CORES.map(|cores| cores as f64).into_iter().enumerate() {
            let (even, doublings) = (work / cores, (at + 1) as f64);
            // Work spreads in a tree, and the first thread does not wait for the others to wake.
            let spreading = costs.steal_nanos * doublings + wake * (doublings - 0.5);
            // The last branches end unevenly, unless there is a core for each.
            let tail = span / 2.0 * (1.0 - serial_share * cores).max(0.0);
            least = least.min(even.max(span) + spreading + tail);
            self.expected[at] = self.expected[at].max(start.expected[at] + least);
            let branch = if span < costs.brief_nanos { 0.0 } else { self.ideal[at] };
            self.ideal[at] = branch.max(start.ideal[at] + even);
        }
    }
}
