//! The count of threads that are awake and looking for any work.

use crate::scheduler::sys::{AcqRel, AtomicUsize, Relaxed};
use crate::scheduler::tuning::SEARCHERS_A_LINE;
use crossbeam_utils::CachePadded;

/// Every job changes it twice, so a large pool counts in groups, and above them how many groups have
/// a searcher. That may lag. While it is too low a thread is woken for nothing; while it is too high
/// the thread that will lower it has yet to learn whether it was the last.
pub struct Searchers {
    groups: Box<[CachePadded<AtomicUsize>]>,
    top: CachePadded<AtomicUsize>,
}

impl Searchers {
    pub fn new(cores: usize) -> Self {
        let groups = if cores > SEARCHERS_A_LINE { cores.div_ceil(SEARCHERS_A_LINE) } else { 0 };
        Self { groups: (0..groups).map(|_| CachePadded::default()).collect(), top: <_>::default() }
    }

    /// Spares count with the first worker.
    fn group(&self, worker: Option<usize>) -> Option<&AtomicUsize> {
        Some(&self.groups[worker.unwrap_or(0).checked_rem(self.groups.len())?])
    }

    pub fn add(&self, worker: Option<usize>) {
        // AcqRel pairs with `remove`, so that a group is counted in before it is counted out.
        if self.group(worker).is_none_or(|group| group.fetch_add(1, AcqRel) == 0) {
            self.top.fetch_add(1, Relaxed);
        }
    }

    /// Returns whether it was the last.
    pub fn remove(&self, worker: Option<usize>) -> bool {
        self.group(worker).is_none_or(|group| group.fetch_sub(1, AcqRel) == 1)
            && self.top.fetch_sub(1, Relaxed) == 1
    }

    /// Exact only after a fence.
    #[inline]
    pub fn any(&self) -> bool {
        self.top.load(Relaxed) > 0
    }

    /// Whether so many search that most of a pool of that size may be idle.
    pub fn abound(&self, threads: usize) -> bool {
        self.top.load(Relaxed)
            >= if self.groups.is_empty() { threads / 2 } else { self.groups.len() }
    }

    pub fn count(&self) -> usize {
        let lines =
            if self.groups.is_empty() { std::slice::from_ref(&self.top) } else { &self.groups };
        lines.iter().map(|line| line.load(Relaxed)).sum()
    }
}
