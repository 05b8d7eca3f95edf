//! `/sys/devices/system/cpu`: which CPUs are online, and what they share.

use super::files;
use crate::topology::Cache;
use crate::topology::description::{positions, sorted};
use std::path::{Path, PathBuf};

pub(super) struct CpuFolder(PathBuf);

impl CpuFolder {
    pub(super) fn new(root: &Path) -> Self {
        Self(root.join("sys/devices/system/cpu"))
    }

    pub(super) fn path(&self, cpu: usize, name: &str) -> PathBuf {
        self.0.join(format!("cpu{cpu}/{name}"))
    }

    /// The CPUs that are online, by the machine's list or by their own `online` file.
    pub(super) fn online(&self) -> Vec<usize> {
        let listed = files::whole_list(&self.0.join("online"));
        let is_unlisted = |cpu| listed.as_ref().is_none_or(|all| all.binary_search(cpu).is_err());
        let present = files::numbered(&self.0, "cpu");
        let others = present.iter().filter(|&cpu| is_unlisted(cpu)).filter(|&&cpu| {
            // A CPU that cannot be taken offline has no such file.
            let state = files::number::<u8>(&self.path(cpu, "online"));
            state.map_or(listed.is_none(), |state| state != 0)
        });
        sorted(others.chain(listed.iter().flatten()).copied().collect())
    }

    pub(super) fn cores(&self, cpus: &[usize]) -> Vec<Vec<usize>> {
        self.sibling_groups(cpus, ["thread_siblings", "core_cpus"])
    }

    pub(super) fn packages(&self, cpus: &[usize]) -> Vec<Vec<usize>> {
        self.sibling_groups(cpus, ["core_siblings", "package_cpus"])
    }

    /// The groups that masks of these old and new names describe. Ids such as `core_id` repeat or
    /// are unset on too many machines to be of use.
    fn sibling_groups(&self, cpus: &[usize], names: [&str; 2]) -> Vec<Vec<usize>> {
        let read = |cpu| {
            let folder = self.path(cpu, "topology");
            names.iter().find_map(|name| sharers(cpu, &folder, &format!("{name}_list"), name))
        };
        groups(cpus, read, |group| group)
    }

    pub(super) fn caches(&self, cpus: &[usize], level: usize) -> Vec<Cache> {
        let mut likely_index = level;
        let read = |cpu| {
            let folder = self.data_cache(cpu, level, &mut likely_index)?;
            let cpus = sharers(cpu, &folder, "shared_cpu_list", "shared_cpu_map")?;
            Some(Cache { cpus, size: files::size(&folder.join("size")) })
        };
        groups(cpus, read, |cache| &cache.cpus)
    }

    pub(super) fn l1_data_size(&self, cpu: usize) -> Option<usize> {
        files::size(&self.data_cache(cpu, 1, &mut 0)?.join("size"))
    }

    /// The folder of the CPU's data or unified cache of this level. Its index says nothing of its
    /// level, but is mostly the same as on the CPU before.
    fn data_cache(&self, cpu: usize, level: usize, likely_index: &mut usize) -> Option<PathBuf> {
        let caches = self.path(cpu, "cache");
        let folder = |index| caches.join(format!("index{index}"));
        let fits = |index: &usize| {
            files::number(&folder(*index).join("level")) == Some(level)
                && files::text(&folder(*index).join("type")).as_deref() != Some("Instruction")
        };
        if !fits(likely_index) {
            *likely_index = files::numbered(&caches, "index").into_iter().find(fits)?;
        }
        Some(folder(*likely_index))
    }
}

/// The CPUs in a list file, or else in a mask file. A group that lacks `cpu` itself is damaged.
fn sharers(cpu: usize, folder: &Path, list: &str, mask: &str) -> Option<Vec<usize>> {
    let has_cpu = |group: &Vec<usize>| group.binary_search(&cpu).is_ok();
    let listed = files::list(&folder.join(list)).filter(has_cpu);
    listed.or_else(|| files::mask(&folder.join(mask)).filter(has_cpu))
}

/// Reads the group of each CPU that no earlier group has named.
fn groups<G>(
    cpus: &[usize],
    mut read: impl FnMut(usize) -> Option<G>,
    members: fn(&G) -> &Vec<usize>,
) -> Vec<G> {
    let mut covered = vec![false; cpus.len()];
    let mut groups = Vec::new();
    for (position, &cpu) in cpus.iter().enumerate() {
        if !covered[position]
            && let Some(group) = read(cpu)
        {
            positions(cpus, members(&group)).for_each(|position| covered[position] = true);
            groups.push(group);
        }
    }
    groups
}
