//! Whether a job uses the pool, and dividing it if so.
//!
//! Costs are rough counts of processor cycles. They come from shapes, never from a clock.

use super::cuts::middle;
use super::machine::Machine;
use nearfork_core::__internal::{self as scheduler, Watch, trace};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

/// About how long a leaf takes.
const LEAF_NANOS: u64 = 16_667;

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
    /// In a pool with more threads than CPUs, how many more forks may be open. A thread that took
    /// one beyond those would only push another off its CPU and out of its cache.
    /// A fork that takes a CPU comes after the arm that left it (Acquire pairs with Release).
    free_cpus: Option<&'a AtomicUsize>,
}

impl Team<'_> {
    /// Runs `job`, in the pool if its cost repays that.
    #[inline]
    pub(super) fn gather(machine: &Machine, cost: usize, job: impl FnOnce(Team<'_>) + Send) {
        // A shorter job is over before another thread could help.
        if cost < machine.leaf_cost / 4 * 3 {
            return job(Team { threads: 1, watch: None, free_cpus: None });
        }
        scheduler::enter(None, |watch| {
            let in_order = scheduler::is_sequential();
            // A measurement of work and span runs in order, but stands for a machine of any size.
            let (offered, cpus) = match trace::cores() {
                Some(cores) => (cores, cores),
                None if in_order => (1, 1),
                None => (crate::current_num_threads(), machine.cpus),
            };
            let threads = offered.min(cpus);
            if threads > 1 {
                let nanos = (cost as u64).saturating_mul(LEAF_NANOS) / machine.leaf_cost as u64;
                scheduler::expect_work(nanos);
            }
            let free_cpus = (threads < offered).then(|| AtomicUsize::new(threads - 1));
            job(Team { threads, watch, free_cpus: free_cpus.as_ref() });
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
        let take = |cpus: &AtomicUsize| cpus.fetch_update(Acquire, Relaxed, |it| it.checked_sub(1));
        if self.threads == 1 || self.free_cpus.is_some_and(|cpus| take(cpus).is_err()) {
            first();
            return second();
        }
        let one_is_done = AtomicBool::new(false);
        // Whichever arm ends first leaves a CPU free.
        let finish = || {
            if let Some(cpus) = self.free_cpus
                && !one_is_done.swap(true, Relaxed)
            {
                cpus.fetch_add(1, Release);
            }
        };
        crate::join(
            || {
                // A leaf takes longer than a thief should wait for an answer.
                scheduler::offer_arms();
                first();
                finish();
            },
            || {
                second();
                finish();
            },
        );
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
        let middle = middle(len, self.unit);
        let (front, back) = (self.split)(part, middle);
        self.team.both(
            || self.run(front, start, middle),
            || self.run(back, start + middle, len - middle),
        );
    }
}
