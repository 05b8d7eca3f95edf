//! The process's cpuset and CPU quota, under cgroups v1, v2 or both at once.

use super::files;
use std::path::{Component, Path, PathBuf};

/// For each controller, the folders of the process's cgroup and its ancestors, innermost first.
pub(super) struct Cgroups {
    cpu: Vec<PathBuf>,
    cpuset: Vec<PathBuf>,
}

impl Cgroups {
    pub(super) fn find(root: &Path) -> Self {
        let read = |name| files::text(&root.join("proc/self").join(name)).unwrap_or_default();
        let (memberships, mounts) = (read("cgroup"), read("mountinfo"));
        let folders = |controller| folders(root, &memberships, &mounts, controller);
        Self {
            cpu: folders("cpu").unwrap_or_default(),
            cpuset: folders("cpuset").unwrap_or_default(),
        }
    }

    /// The allowed `"cpus"` or `"mems"`. A cgroup without the files has its parent's.
    pub(super) fn cpuset(&self, what: &str) -> Option<Vec<usize>> {
        let names = [
            format!("cpuset.{what}.effective"),
            format!("cpuset.effective_{what}"),
            format!("cpuset.{what}"),
            what.to_owned(),
        ];
        let read = |folder: &PathBuf| names.iter().find_map(|n| files::whole_list(&folder.join(n)));
        self.cpuset.iter().find_map(read)
    }

    /// The tightest quota, in whole CPUs: a child may state more than its parent grants.
    pub(super) fn quota(&self) -> Option<usize> {
        self.cpu.iter().filter_map(|folder| quota(folder)).min()
    }
}

/// "No limit" is `max` or -1, and neither parses.
fn quota(folder: &Path) -> Option<usize> {
    let (time, period): (u64, u64) = match files::text(&folder.join("cpu.max")) {
        Some(text) => {
            let (time, period) = text.split_once(' ')?;
            (time.parse().ok()?, period.parse().ok()?)
        }
        None => (
            files::number(&folder.join("cpu.cfs_quota_us"))?,
            files::number(&folder.join("cpu.cfs_period_us"))?,
        ),
    };
    time.checked_div(period)?.try_into().ok()
}

fn folders(root: &Path, memberships: &str, mounts: &str, controller: &str) -> Option<Vec<PathBuf>> {
    let names_controller = |list: &str| list.split(',').any(|name| name == controller);
    let memberships =
        || memberships.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
    // A controller that is in a v1 hierarchy is not in the unified one, whose list is empty.
    let v1 = memberships().find(|(controllers, _)| names_controller(controllers));
    let (_, cgroup) =
        v1.or_else(|| memberships().find(|(controllers, _)| controllers.is_empty()))?;

    let serves = |mount: &Mount| match mount.file_system {
        "cgroup2" => v1.is_none(),
        "cgroup" => v1.is_some() && names_controller(mount.options),
        other => v1.is_some() && other == controller,
    };
    let chain = |mount: Mount| {
        let below = Path::new(cgroup).strip_prefix(unescape(mount.root)).ok()?;
        // A cgroup outside the process's namespace shows as `/..`, and has no folder.
        let is_inside = below.components().all(|part| matches!(part, Component::Normal(_)));
        let top = root.join(unescape(mount.point).trim_start_matches('/'));
        is_inside.then(|| below.ancestors().map(|level| top.join(level)).collect::<Vec<_>>())
    };
    // Of several mounts, the one that shows most ancestors; of equals the last, which is on top.
    mounts.lines().filter_map(Mount::parse).filter(serves).filter_map(chain).max_by_key(Vec::len)
}

/// A line of `mountinfo`.
struct Mount<'a> {
    /// The cgroup that appears at `point`.
    root: &'a str,
    point: &'a str,
    file_system: &'a str,
    options: &'a str,
}

impl<'a> Mount<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (place, source) = line.split_once(" - ")?;
        let (mut place, mut source) = (place.split(' '), source.split(' '));
        let (root, point) = (place.nth(3)?, place.next()?);
        Some(Self { root, point, file_system: source.next()?, options: source.nth(1)? })
    }
}

fn unescape(path: &str) -> String {
    let escapes = [("\\040", " "), ("\\011", "\t"), ("\\012", "\n"), ("\\134", "\\")];
    escapes.iter().fold(path.to_owned(), |path, (escape, plain)| path.replace(escape, plain))
}
