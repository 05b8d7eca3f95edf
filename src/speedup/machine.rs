//! Where a sweep ran.

use crate::topology::{Cache, Topology};
use std::env::consts::{ARCH, OS};

/// The machine that a report was measured on, as far as the process could use it.
///
/// # Examples
///
/// ```
/// use nearfork::{kernels::fib, kernels::fib_serial, speedup::Sweep, topology::Topology};
///
/// let sweep = Sweep::strong("fib", || 10, fib_serial, fib).threads([1]).rounds(1);
/// let machine = sweep.run()?.machine;
/// println!("measured on {machine}");
/// assert_eq!(machine.cpus, Topology::current().cpus().len());
/// assert!(machine.platform.ends_with(std::env::consts::OS));
/// # Ok::<(), nearfork::speedup::SpeedupError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Machine {
    /// The processor's name, if the system gives it.
    pub processor: Option<String>,
    /// The architecture and operating system, such as `x86_64 linux`.
    pub platform: String,
    /// Logical CPUs.
    pub cpus: usize,
    /// Physical cores.
    pub cores: usize,
    /// The CPUs' worth of time that the process's cgroups grant.
    pub quota: Option<usize>,
    /// NUMA nodes.
    pub nodes: usize,
    /// The size of the largest level 2 cache.
    pub l2_bytes: Option<usize>,
    /// The size of the largest level 3 cache.
    pub l3_bytes: Option<usize>,
    /// The version of this library.
    pub nearfork_version: String,
}

/// What keeps a thread count from having a core for each thread.
///
/// # Examples
///
/// ```
/// use nearfork::speedup::{Limit, Sweep};
/// use nearfork::{kernels::fib, kernels::fib_serial, topology::Topology};
///
/// let too_many = Topology::current().parallelism() + 1;
/// let report = Sweep::strong("fib", || 10, fib_serial, fib).threads([too_many]).rounds(1).run()?;
/// let points = &report.curves[0].points;
/// assert_eq!(points[0].beyond, None);
/// assert!(matches!(points[1].beyond, Some(Limit::Cores | Limit::Quota)));
/// # Ok::<(), nearfork::speedup::SpeedupError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Limit {
    /// The number of physical cores.
    Cores,
    /// The CPU quota.
    Quota,
}

impl Machine {
    pub(super) fn current() -> Self {
        Self { processor: processor_name(), ..Self::of(Topology::current()) }
    }

    pub(super) fn of(topology: &Topology) -> Self {
        let largest = |caches: &[Cache]| caches.iter().filter_map(Cache::size).max();
        let (cpus, cores) = (topology.cpus().len(), topology.cores().len());
        Self {
            processor: None,
            platform: format!("{ARCH} {OS}"),
            cpus,
            cores: if cores == 0 { cpus } else { cores },
            quota: topology.quota(),
            nodes: topology.nodes().len(),
            l2_bytes: largest(topology.l2()),
            l3_bytes: largest(topology.l3()),
            nearfork_version: env!("CARGO_PKG_VERSION").into(),
        }
    }

    /// The lowest limit that a thread count passes.
    pub(super) fn limit_passed_by(&self, threads: usize) -> Option<Limit> {
        match self.quota {
            Some(quota) if quota < self.cores.min(threads) => Some(Limit::Quota),
            _ => (threads > self.cores).then_some(Limit::Cores),
        }
    }
}

fn processor_name() -> Option<String> {
    let text = (!cfg!(miri)).then(|| std::fs::read_to_string("/proc/cpuinfo").ok())??;
    let line = text.lines().find(|line| line.starts_with("model name"))?;
    Some(line.split_once(':')?.1.trim().into())
}
