//! The sorts, argsort and selection: against std, under hostile comparisons, and their costs.

#[path = "../../benches/workloads/keys.rs"]
mod keys;
#[path = "../support/peak.rs"]
mod peak;
#[path = "../support/mod.rs"]
mod support;

mod costs;
mod hostile;
mod paths;
mod results;

use nearfork::prelude::*;
use nearfork::{ThreadPool, ThreadPoolBuilder};
use std::cmp::Ordering;
use std::sync::LazyLock;

static POOLS: LazyLock<[ThreadPool; 4]> = LazyLock::new(|| {
    [1, 2, 3, 8].map(|threads| ThreadPoolBuilder::new().num_threads(threads).build().unwrap())
});

/// Whole chunks of a partition, and enough of them for two or three threads to share it.
const SHARED_LEN: usize = 9 << 14;

/// Runs `test` inside each pool.
fn on_each_pool(test: &(dyn Fn() + Sync)) {
    POOLS.iter().for_each(|pool| pool.install(test));
}

/// Runs `test` inside one of the pools, chosen by `number`.
fn on_pool<R: Send>(number: usize, test: impl FnOnce() -> R + Send) -> R {
    POOLS[number % POOLS.len()].install(test)
}

type Compare<'a, T> = &'a (dyn Fn(&T, &T) -> Ordering + Sync);

/// The algorithms that move items by a comparison.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Algorithm {
    Stable,
    Unstable,
    Median,
}

impl Algorithm {
    const SORTS: [Self; 2] = [Self::Stable, Self::Unstable];
    const ALL: [Self; 3] = [Self::Stable, Self::Unstable, Self::Median];

    fn run<T: Send + Sync>(self, items: &mut [T], compare: Compare<'_, T>) {
        match self {
            Self::Median => _ = items.par_select_nth_unstable_by(items.len() / 2, compare),
            _ => self.sort(items, compare),
        }
    }

    fn sort<T: Send>(self, items: &mut [T], compare: Compare<'_, T>) {
        match self {
            Self::Stable => items.par_sort_by(compare),
            Self::Unstable => items.par_sort_unstable_by(compare),
            Self::Median => unreachable!("it is no sort"),
        }
    }
}
