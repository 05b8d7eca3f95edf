//! Cpusets and quotas, under both versions of cgroups.

use crate::tree::{Tree, two_sockets};

const V2: &str = "30 20 0:30 / /sys/fs/cgroup rw shared:4 - cgroup2 none rw";

fn in_cgroups(memberships: &[&str], mounts: &[&str]) -> Tree {
    let mut tree = Tree::of(&two_sockets());
    tree.set("proc/self/cgroup", memberships.join("\n"));
    tree.set("proc/self/mountinfo", mounts.join("\n"));
    tree
}

/// CPUs 1 to 6 and node 1's memory, with a quota of 3.5 CPUs on the parent.
pub fn limited() -> Tree {
    let mut tree = in_cgroups(&["0::/job/step"], &[V2]);
    tree.set("sys/fs/cgroup/job/step/cpuset.cpus", "");
    tree.set("sys/fs/cgroup/job/step/cpuset.cpus.effective", "1-6");
    tree.set("sys/fs/cgroup/job/step/cpuset.mems.effective", "1");
    tree.set("sys/fs/cgroup/job/step/cpu.max", "800000 100000");
    tree.set("sys/fs/cgroup/job/cpu.max", "350000 100000");
    tree
}

#[test]
fn v2_gives_the_effective_cpuset_and_the_tightest_quota() {
    let machine = limited().read();
    assert_eq!((machine.cpus(), machine.memory_nodes()), (&[1, 2, 3, 4, 5, 6][..], &[1][..]));
    assert_eq!((machine.quota(), machine.parallelism()), (Some(3), 3));
}

#[test]
fn a_quota_is_at_least_one_cpu_and_never_adds_any() {
    for (limit, expected) in [("1000 100000", 1), ("max 100000", 6), ("5 0", 6)] {
        let machine = limited().set("sys/fs/cgroup/job/cpu.max", limit).read();
        assert_eq!(machine.parallelism(), expected, "{limit}");
    }
}

#[test]
fn a_cgroup_without_the_controller_has_its_parents_cpuset() {
    let machine = limited().set("proc/self/cgroup", "0::/job/step/task").read();
    assert_eq!(machine, limited().read());
}

#[test]
fn a_cpuset_that_is_cut_short_or_leaves_nothing_is_ignored() {
    for text in ["1", "40-50\n"] {
        let mut tree = limited();
        tree.0.insert("sys/fs/cgroup/job/step/cpuset.cpus.effective".into(), text.into());
        assert_eq!(tree.read().cpus(), two_sockets().cpus());
    }
}

#[test]
fn v1_controllers_are_found_by_exact_name_beside_v2() {
    let mut tree = in_cgroups(
        &["4:cpuacct:/other", "3:cpuset:/set", "2:blkio,cpu:/a/b", "0::/"],
        &[
            V2,
            "31 20 0:31 / /v1/cpuacct rw - cgroup cgroup rw,cpuacct",
            "32 20 0:32 / /v1/cpuset rw - cgroup cgroup rw,cpuset",
            "33 20 0:33 / /v1/cpu rw - cgroup cgroup rw,blkio,cpu",
        ],
    );
    tree.set("sys/fs/cgroup/cpu.max", "100000 100000");
    tree.set("v1/cpuset/set/cpuset.cpus", "0-7").set("v1/cpuset/set/cpuset.effective_cpus", "4-9");
    for (folder, quota) in [("a", 125_000), ("a/b", -1)] {
        tree.set(format!("v1/cpu/{folder}/cpu.cfs_quota_us"), quota);
        tree.set(format!("v1/cpu/{folder}/cpu.cfs_period_us"), 50_000);
    }
    let machine = tree.read();
    assert_eq!((machine.cpus(), machine.quota()), (&[4, 5, 6, 7][..], Some(2)));
}

#[test]
fn the_old_cpuset_file_system_has_bare_names() {
    let mut tree = in_cgroups(&["1:cpuset:/a"], &["9 2 0:9 / /dev/cpuset rw - cpuset none rw"]);
    let machine = tree.set("dev/cpuset/a/cpus", "2-3").set("dev/cpuset/a/mems", "0").read();
    assert_eq!((machine.cpus(), machine.memory_nodes()), (&[2, 3][..], &[0][..]));
}

#[test]
fn a_mount_may_show_a_subtree_at_a_path_with_spaces() {
    let mount = r"30 20 0:30 /pods/x /my\040cgroups rw - cgroup2 none rw";
    let mut tree = in_cgroups(&["0::/pods/x/inner"], &[mount]);
    assert_eq!(tree.set("my cgroups/inner/cpu.max", "200000 100000").read().quota(), Some(2));
}

#[test]
fn a_cgroup_outside_the_namespace_sets_no_limit() {
    let mut tree = in_cgroups(&["0::/../elsewhere"], &[V2]);
    assert_eq!(tree.set("sys/fs/cgroup/cpu.max", "200000 100000").read().quota(), None);
}
