//! Reads a Linux machine from `/sys` and `/proc`. What cannot be read is left out.

mod cgroup;
mod cpus;
mod files;
mod kinds;
mod nodes;

use super::description::{Description, sorted};
use cgroup::Cgroups;
use cpus::CpuFolder;
use std::path::Path;

/// Describes the machine under `root`, or returns `None` if nothing names a CPU.
///
/// An affinity `mask` already leaves out offline CPUs and those outside the cpuset.
pub(super) fn describe(root: &Path, mask: Option<Vec<usize>>) -> Option<Description> {
    let folder = CpuFolder::new(root);
    let cgroups = Cgroups::find(root);
    let nodes = nodes::read(root);
    let cpus = mask.filter(|mask| !mask.is_empty()).unwrap_or_else(|| {
        let mut online = folder.online();
        if online.is_empty() {
            online = sorted(nodes.iter().flat_map(|node| &node.cpus).copied().collect());
        }
        narrowed(online, cgroups.cpuset("cpus"))
    });
    if cpus.is_empty() {
        return None;
    }

    let mut memory_nodes: Vec<_> = nodes.iter().map(|node| node.id).collect();
    if memory_nodes.len() > 1 {
        memory_nodes = narrowed(memory_nodes, nodes::with_memory(root));
        memory_nodes = narrowed(memory_nodes, cgroups.cpuset("mems"));
    }
    let cores = folder.cores(&cpus);
    let kinds = kinds::read(root, &folder, &cpus, &cores);
    let one_of_each_kind = kinds.iter().filter_map(|kind| kind.first()).chain(&cpus[..1]);
    Some(Description {
        l1_data_size: one_of_each_kind.filter_map(|&cpu| folder.l1_data_size(cpu)).min(),
        l2: folder.caches(&cpus, 2),
        l3: folder.caches(&cpus, 3),
        packages: folder.packages(&cpus),
        quota: cgroups.quota(),
        is_this_machine: false,
        cpus,
        cores,
        kinds,
        nodes,
        memory_nodes,
    })
}

/// Those of `ids` that are `allowed`. A limit that leaves none cannot be true, and is ignored.
fn narrowed(ids: Vec<usize>, allowed: Option<Vec<usize>>) -> Vec<usize> {
    let allowed = allowed.unwrap_or_default();
    let both: Vec<_> = ids.iter().copied().filter(|id| allowed.binary_search(id).is_ok()).collect();
    if both.is_empty() { ids } else { both }
}
