//! Whether a job uses the pool, and dividing it if so.
//!
//! Costs are rough counts of processor cycles. They come from shapes, never from a clock.

use super::machine::Machine;
use crate::scheduler::{self, cancel::Watch};

/// A job of fewer leaves is over before another thread could help.
const LEAVES_WORTH_SHARING: usize = 6;

/// A job of this many leaves repays waking a thread.
const LEAVES_WORTH_A_WAKE: usize = 24;

/// How many items of cost `each` make a part that is not worth dividing.
pub(super) fn items_per_leaf(machine: &Machine, each: usize) -> usize {
    (machine.leaf_cost / each.max(1)).max(1)
}

/// The threads that work on one job: the pool's, or the caller alone.
#[derive(Clone, Copy)]
pub(super) struct Team<'a> {
    /// How many threads may take part.
    pub(super) threads: usize,
    watch: Option<&'a Watch>,
}

impl Team<'_> {
    /// Runs `job`, in the pool if its cost repays that.
    #[inline]
    pub(super) fn gather(machine: &Machine, cost: usize, job: impl FnOnce(Team<'_>) + Send) {
        if cost < LEAVES_WORTH_SHARING * machine.leaf_cost {
            return job(Team { threads: 1, watch: None });
        }
        scheduler::enter(None, |watch| {
            let threads = crate::current_num_threads();
            if threads > 1 && cost >= LEAVES_WORTH_A_WAKE * machine.leaf_cost {
                scheduler::share_now();
            }
            job(Team { threads, watch });
        });
    }

    /// Unwinds if the job has been cancelled.
    pub(super) fn obey_cancellation(self) {
        if let Some(watch) = self.watch {
            watch.check();
        }
    }

    pub(super) fn both(self, first: impl FnOnce() + Send, second: impl FnOnce() + Send) {
        self.obey_cancellation();
        if self.threads > 1 {
            crate::join(first, second);
        } else {
            first();
            second();
        }
    }

    /// Halves `whole`, which is `len` long, into parts of `unit` and a shorter last one, and calls
    /// `leaf` with each part and its start.
    pub(super) fn divide<P: Send>(
        self,
        whole: P,
        len: usize,
        unit: usize,
        split: impl Fn(P, usize) -> (P, P) + Sync,
        leaf: impl Fn(P, usize) + Sync,
    ) {
        Division { team: self, unit, split, leaf }.run(whole, 0, len);
    }
}

struct Division<'a, S, L> {
    team: Team<'a>,
    unit: usize,
    split: S,
    leaf: L,
}

impl<S: Sync, L: Sync> Division<'_, S, L> {
    fn run<P: Send>(&self, part: P, start: usize, len: usize)
    where
        S: Fn(P, usize) -> (P, P),
        L: Fn(P, usize),
    {
        if len <= self.unit {
            return (self.leaf)(part, start);
        }
        let middle = len.div_ceil(self.unit) / 2 * self.unit;
        let (front, back) = (self.split)(part, middle);
        self.team.both(
            || self.run(front, start, middle),
            || self.run(back, start + middle, len - middle),
        );
    }
}
