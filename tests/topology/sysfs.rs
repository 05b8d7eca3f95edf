//! Each way in which real kernels and machines are irregular.

use crate::tree::{CPU, NODE, Tree, two_sockets};
use nearfork::topology::{Distance, Topology};

fn tree() -> Tree {
    Tree::of(&two_sockets())
}

#[test]
fn lists_alone_or_masks_alone_are_enough() {
    assert_eq!(tree().read(), two_sockets());
    assert_eq!(tree().remove("list").read(), two_sockets());
    assert_eq!(tree().remove("map").read(), two_sockets());
}

#[test]
fn the_newer_names_for_siblings_are_read() {
    let mut tree = tree();
    tree.rename("thread_siblings", "core_cpus").rename("core_siblings", "package_cpus");
    assert_eq!(tree.read(), two_sockets());
}

#[test]
fn a_nul_may_follow_the_last_line() {
    let mut tree = tree();
    tree.0.values_mut().for_each(|text| text.push('\0'));
    assert_eq!(tree.read(), two_sockets());
}

#[test]
fn masks_may_be_wider_than_1024_cpus_and_start_with_a_short_word() {
    let machine = Topology::builder().core([31, 32]).core([1023, 4100]).build().unwrap();
    let mut tree = Tree::of(&machine);
    tree.remove("list").set(format!("{CPU}/cpu31/topology/thread_siblings"), "1,80000000");
    assert_eq!(tree.read(), machine);
}

#[test]
fn offline_cpus_leave_every_group_that_still_names_them() {
    let expected = two_sockets().only_cpus(&[0, 1, 2, 3, 4, 6, 7]).unwrap();
    let mut tree = tree();
    tree.remove("cpu5/").remove("cpu0/online").set(format!("{CPU}/cpu5/online"), 0);
    assert_eq!(tree.set(format!("{CPU}/online"), "0-4,6-7").read(), expected);
    assert_eq!(tree.remove("cpu/online").read(), expected);
}

#[test]
fn a_caches_index_is_not_its_level() {
    let mut tree = tree();
    tree.rename("index2", "index7").rename("index3", "index2");
    tree.rename("cpu1/cache/index7", "cpu1/cache/index3");
    assert_eq!(tree.read(), two_sockets());
}

#[test]
fn absent_levels_have_no_groups() {
    let machine = tree().remove("index3").read();
    assert_eq!((machine.l2().len(), machine.l3().len()), (4, 0));
    assert_eq!(machine.distance(0, 1), Distance::Node);

    let machine = tree().remove("/cache/").remove("/topology/").remove(NODE).read();
    assert_eq!(machine, Topology::flat(8));
}

#[test]
fn sparse_nodes_are_found_in_a_distance_row_by_position() {
    let nodes = Topology::builder().node(2, [0]).node(10, [1]).node(33, []);
    let machine = nodes.node_distance(2, 10, 16).node_distance(2, 33, 14).node_distance(10, 33, 22);
    let machine = machine.build().unwrap();
    assert_eq!(Tree::of(&machine).read(), machine);
    assert_eq!(Tree::of(&machine).remove("node10/").read().node_distance(2, 33), Some(14));
}

#[test]
fn distances_may_be_asymmetric() {
    let machine = tree().set(format!("{NODE}/node1/distance"), "30 10").read();
    assert_eq!((machine.node_distance(0, 1), machine.node_distance(1, 0)), (Some(21), Some(30)));
}

#[test]
fn a_node_may_lack_memory() {
    assert_eq!(tree().set(format!("{NODE}/has_memory"), 1).read().memory_nodes(), [1]);
}

#[test]
fn a_cpu_in_two_nodes_stays_in_the_first() {
    assert_eq!(tree().set(format!("{NODE}/node1/cpulist"), "0-7").read(), two_sockets());
}

#[test]
fn a_cpu_in_no_node_joins_its_sibling() {
    assert_eq!(tree().set(format!("{NODE}/node1/cpulist"), "2").read(), two_sockets());
}

#[test]
fn groups_that_overlap_are_merged() {
    let machine = tree().set(format!("{CPU}/cpu1/topology/thread_siblings_list"), "1,4-5").read();
    assert_eq!(machine.cores(), [vec![0, 1, 4, 5], vec![2, 6], vec![3, 7]]);
}

fn set_speeds(tree: &mut Tree, file: &str, by_core: [u32; 4]) {
    for cpu in 0..8 {
        tree.set(format!("{CPU}/cpu{cpu}/{file}"), by_core[cpu % 4]);
    }
}

#[test]
fn kinds_come_from_the_best_source_that_tells_cores_apart() {
    let mut tree = tree();
    set_speeds(&mut tree, "cpu_capacity", [1024; 4]);
    set_speeds(&mut tree, "cpufreq/cpuinfo_max_freq", [4_800_000, 4_600_000, 4_700_000, 4_800_000]);
    assert!(tree.read().kinds().is_empty());

    set_speeds(&mut tree, "cpufreq/cpuinfo_max_freq", [3_500_000, 4_600_000, 4_700_000, 4_800_000]);
    assert_eq!(tree.read().kinds(), [vec![1, 2, 3, 5, 6, 7], vec![0, 4]]);

    set_speeds(&mut tree, "cpu_capacity", [380, 1024, 800, 390]);
    assert_eq!(tree.read().kinds(), [vec![1, 5], vec![2, 6], vec![0, 3, 4, 7]]);

    tree.set("sys/devices/cpu_core/cpus", "3,7").set("sys/devices/cpu_atom/cpus", "0-2,4-6");
    assert_eq!(tree.read().kinds(), [vec![3, 7], vec![0, 1, 2, 4, 5, 6]]);
}

#[test]
fn speeds_that_only_some_cores_report_make_no_kinds() {
    let mut tree = tree();
    set_speeds(&mut tree, "cpu_capacity", [380, 1024, 800, 390]);
    assert!(tree.remove("cpu2/cpu_capacity").read().kinds().is_empty());
}

#[test]
fn a_root_without_sysfs_is_flat_and_a_missing_root_is_an_error() {
    let machine = Tree::default().read();
    assert_eq!(machine, Topology::flat(machine.cpus().len()));
    let error = Topology::from_root("no/such/folder").unwrap_err().to_string();
    assert!(error.contains("no/such/folder") && error.contains("not found"), "{error}");
}

#[test]
fn this_machine_agrees_with_std() {
    let machine = Topology::current();
    assert!(machine.is_this_machine());
    assert!(machine.parallelism() <= std::thread::available_parallelism().unwrap().get());
    crate::damage::assert_consistent(machine);
}
