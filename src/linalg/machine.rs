//! The cache sizes and instruction set from which block sizes are derived.

use crate::topology::{Cache, Topology};
use nearfork_core::__internal::Level;
use std::sync::LazyLock;

pub(super) const CACHE_LINE: usize = 64;

const KIB: usize = 1024;

/// The processor as a multiply sees it. Sizes are in bytes.
#[derive(Clone, Debug)]
pub(super) struct Machine {
    /// A level that this processor can run.
    pub(super) level: Level,
    /// The only size that decides where sums are cut, and so how they round. The others change
    /// with the CPUs that the process may use.
    pub(super) l1: usize,
    /// One CPU's share of its level 2 cache.
    pub(super) l2: usize,
    pub(super) l3: usize,
    pub(super) cpus_per_l3: usize,
    /// How many threads can run at once.
    pub(super) cpus: usize,
    /// The cycles of work that are not worth dividing.
    pub(super) leaf_cost: usize,
}

impl Machine {
    #[inline]
    pub(super) fn current() -> &'static Self {
        static CURRENT: LazyLock<Machine> = LazyLock::new(|| Machine::of(Topology::current()));
        &CURRENT
    }

    /// Sizes that are missing get a common value, and odd ones the nearest that is of use.
    fn of(topology: &Topology) -> Self {
        let share = |cache: &Cache| cache.size()?.checked_div(cache.cpus().len());
        let l2 = topology.l2().iter().filter_map(share).min();
        let l3 = topology.l3().iter().filter_map(Cache::size).min();
        Self {
            level: Level::detect(),
            l1: topology.l1_data_size().unwrap_or(32 * KIB).clamp(16 * KIB, 64 * KIB),
            l2: l2.unwrap_or(512 * KIB).clamp(256 * KIB, 2048 * KIB),
            l3: l3.unwrap_or(8192 * KIB).clamp(4096 * KIB, 32768 * KIB),
            cpus_per_l3: topology.cpus().len().div_ceil(topology.l3().len().max(1)),
            cpus: topology.parallelism(),
            leaf_cost: 32768,
        }
    }
}
