//! What a pool has done so far.

use super::current::with_registry;
use crate::scheduler::parts::Registry;
use crate::topology::Distance;
use std::time::Duration;

/// Totals since a pool was built. Subtract two readings to measure what lies between them.
///
/// Forks are not counted: that would cost as much as a fork.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Times that a thread took work from another. One steal may move several jobs of a scope.
    pub steals: u64,
    /// The steals of work that the thief had to expose itself, with a memory barrier, because the
    /// victim was running long code that does not fork.
    pub forced_steals: u64,
    /// Times that a thread went to sleep, idle or in a wait.
    pub sleeps: u64,
    /// The time that workers spent searching, waiting or asleep, summed over workers.
    pub idle: Duration,
    steals_by_distance: [u64; 5],
}

impl Stats {
    /// The steals whose thief and victim were that far apart. Where the system does not say which
    /// CPU a thread is on, all count as [`Distance::Node`].
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::topology::Distance;
    ///
    /// let stats = nearfork::stats();
    /// assert!(stats.steals_at(Distance::Remote) <= stats.steals);
    /// ```
    pub fn steals_at(&self, distance: Distance) -> u64 {
        self.steals_by_distance[distance as usize]
    }

    pub(super) fn of(registry: &Registry) -> Self {
        let mut stats = Self::default();
        for counters in &registry.counters {
            stats.forced_steals += counters.forced_steals.get();
            for (total, count) in stats.steals_by_distance.iter_mut().zip(&counters.steals) {
                *total += count.get();
            }
            stats.sleeps += counters.sleeps.get();
            stats.idle += Duration::from_nanos(counters.idle.nanos());
        }
        stats.steals = stats.steals_by_distance.iter().sum();
        stats
    }
}

/// The statistics of the current pool: the one whose job is running, or else the global pool.
///
/// # Examples
///
/// ```
/// let before = nearfork::stats();
/// nearfork::sequential(|| nearfork::join(|| 1, || 2));
/// assert_eq!(nearfork::stats().steals, before.steals);
/// ```
pub fn stats() -> Stats {
    with_registry(|registry| Stats::of(registry))
}
