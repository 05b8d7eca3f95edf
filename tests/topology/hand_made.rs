//! Distances, placement, subsets and errors, on machines made by hand.

use crate::example;
use crate::tree::two_sockets;
use nearfork::topology::{Distance, Topology, TopologyBuilder, TopologyError};

#[test]
fn distance_is_the_nearest_thing_shared_within_a_node() {
    let caches = Topology::builder().core(0..2).l2(0..3, 1 << 20).l3([0, 1, 2, 3, 5], 1 << 24);
    let machine = caches.node(0, 0..5).node(1, [5]).build().unwrap();
    use Distance::*;
    let distances = [0, 1, 2, 3, 4, 5, 99].map(|cpu| machine.distance(0, cpu));
    assert_eq!(distances, [Core, Core, L2, L3, Node, Remote, Remote]);
}

#[test]
fn placement_takes_fast_cores_then_slow_cores_then_siblings() {
    let cores = Topology::builder().core([2, 3]).core([4, 5]).core([0]).core([1]);
    let machine = cores.kind(2..6).kind(0..2).build().unwrap();
    assert_eq!(machine.placement(), [2, 4, 0, 1, 3, 5]);
    assert_eq!(machine.only_cpus(&[0, 3, 4, 5]).unwrap().placement(), [3, 4, 0, 5]);
}

#[test]
fn placement_fills_a_node_and_then_the_nearest() {
    let nodes = Topology::builder().node(0, [0, 3]).node(1, [1, 4]).node(2, [2, 5]);
    assert_eq!(nodes.node_distance(0, 2, 11).build().unwrap().placement(), [0, 3, 2, 5, 1, 4]);
}

#[test]
fn a_subset_keeps_the_groups_of_its_cpus() {
    let machine = two_sockets().only_nodes(&[1]).unwrap();
    assert_eq!(machine.cores(), [[2, 6], [3, 7]]);
    assert_eq!((machine.node_of(0), machine.node_of(2)), (None, Some(1)));
    assert_eq!(machine, two_sockets().only_cpus(&[7, 6, 3, 2, 2]).unwrap());
}

#[test]
fn splitting_divides_whole_cores_and_the_quota() {
    let machine = Topology::builder().core([0, 2]).core([1, 3]).cpus(4..8).quota(4);
    let (first, rest) = machine.build().unwrap().split_cores(1).unwrap();
    assert_eq!((first.cpus(), first.parallelism()), (&[0, 2][..], 1));
    assert_eq!((rest.cpus(), rest.parallelism()), (&[1, 3, 4, 5, 6, 7][..], 3));
}

#[test]
fn naming_what_is_not_usable_lists_what_is() {
    let machine = two_sockets().only_cpus(&[0, 1, 4]).unwrap();
    let message = |result: Result<Topology, TopologyError>| result.unwrap_err().to_string();
    assert_eq!(message(machine.only_cpus(&[5])), "CPU 5 is not usable; the usable CPUs are 0-1,4");
    assert_eq!(message(machine.only_nodes(&[1])), "node 1 is not usable; the usable nodes are 0");
    assert!(message(machine.only_cpus(&[])).ends_with("empty; the usable CPUs are 0-1,4"));
    assert!(message(machine.only_nodes(&[])).ends_with("empty; the usable nodes are 0"));
    for cores in [0, 2] {
        assert!(machine.split_cores(cores).unwrap_err().to_string().contains("of 2 cores"));
    }
}

#[test]
fn an_impossible_machine_is_refused_with_the_reason() {
    let new = Topology::builder;
    let cases: [(TopologyBuilder, &str); 7] = [
        (new().node(0, []), "it has no CPU"),
        (new().core(0..2).core(1..3), "CPU 1 is in two cores"),
        (new().cpus(0..3).node(0, 0..2), "CPU 2 is in none of the nodes"),
        (new().node(4, [0]).node(4, [1]), "node 4 was added twice"),
        (new().cpus([0]).node_distance(0, 1, 20), "node 1 was not added"),
        (new().cpus([0]).memory_nodes([3]), "node 3 was not added"),
        (new().node(0, [0]).node(1, [1]).node_distance(0, 1, 9), "cannot be at distance 9"),
    ];
    for (builder, reason) in cases {
        let error = builder.build().unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn the_example_draws_the_tree_and_the_steal_order() {
    let drawing = example::draw(&two_sockets(), 2);
    let tree = "machine: CPUs 0-7
├─ package, node 0, L3 (8 MiB): CPUs 0-1,4-5
│  ├─ L2 (1 MiB), core: CPUs 0,4
│  └─ L2 (1 MiB), core: CPUs 1,5
└─ package, node 1, L3 (8 MiB): CPUs 2-3,6-7
";
    let order = "  1. same core: CPU 6
  2. same L3: CPUs 3,7
  3. nodes at distance 21: CPUs 0-1,4-5";
    assert!(drawing.starts_with(tree) && drawing.ends_with(order), "{drawing}");
}
