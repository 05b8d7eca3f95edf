//! Tells fast cores from slow ones.

use super::cpus::CpuFolder;
use super::files;
use crate::topology::description::positions;
use std::cmp::Reverse;
use std::path::Path;

/// Cores of one kind differ by a few percent; a step down to below this share starts another.
const SAME_KIND_PERCENT: u64 = 90;

/// The CPUs of each kind, fastest first, by the first source that tells any apart.
pub(super) fn read(
    root: &Path,
    folder: &CpuFolder,
    cpus: &[usize],
    cores: &[Vec<usize>],
) -> Vec<Vec<usize>> {
    let by_speed = |file| by_speed(folder, file, cpus, cores).filter(|kinds| kinds.len() > 1);
    by_counter_unit(root, cpus)
        .or_else(|| by_speed("cpu_capacity"))
        .or_else(|| by_speed("cpufreq/cpuinfo_max_freq"))
        .unwrap_or_default()
}

/// Intel's hybrid processors have a performance-counter unit for each kind.
fn by_counter_unit(root: &Path, cpus: &[usize]) -> Option<Vec<Vec<usize>>> {
    let unit = |name| files::list(&root.join(format!("sys/devices/cpu_{name}/cpus")));
    let mut kinds = vec![unit("core")?, unit("atom")?, unit("lowpower").unwrap_or_default()];
    kinds.iter_mut().for_each(|kind| kind.retain(|cpu| cpus.binary_search(cpu).is_ok()));
    (kinds.iter().map(Vec::len).sum::<usize>() == cpus.len()).then_some(kinds)
}

/// Clusters the CPUs by the number in each core's `file`, if every core has one.
fn by_speed(
    folder: &CpuFolder,
    file: &str,
    cpus: &[usize],
    cores: &[Vec<usize>],
) -> Option<Vec<Vec<usize>>> {
    let mut core_of = vec![&[][..]; cpus.len()];
    for core in cores {
        positions(cpus, core).for_each(|position| core_of[position] = core);
    }
    let mut speeds = vec![0; cpus.len()];
    for (position, &cpu) in cpus.iter().enumerate() {
        if speeds[position] == 0 {
            let speed = files::number::<u32>(&folder.path(cpu, file)).filter(|&speed| speed > 0)?;
            speeds[position] = u64::from(speed);
            positions(cpus, core_of[position])
                .for_each(|sibling| speeds[sibling] = u64::from(speed));
        }
    }
    let mut ranked: Vec<_> = speeds.into_iter().zip(cpus).collect();
    ranked.sort_by_key(|&(speed, _)| Reverse(speed));
    let kinds = ranked.chunk_by(|faster, slower| slower.0 * 100 >= faster.0 * SAME_KIND_PERCENT);
    Some(kinds.map(|kind| kind.iter().map(|&(_, &cpu)| cpu).collect()).collect())
}
