//! The real scheduler on machines larger than this one.

#[path = "../../benches/workloads/steals.rs"]
mod steals;

use nearfork::topology::{Distance, Topology};
use nearfork::{ThreadPoolBuilder, current_thread_index};
use std::sync::{Barrier, mpsc};
use steals::Simulation;

pub fn assert_few_steals_cross_nodes(machine: &Topology) {
    let total = |simulation: Simulation| (0..10).map(|_| simulation.cross_node_steals()).sum();
    let near: usize = total(Simulation::nearest_first(machine));
    let uniform: usize = total(Simulation::uniform(machine));
    println!("{} CPUs: {near} cross-node steals against {uniform}", machine.cpus().len());
    assert!(near * 3 <= uniform, "{near} cross-node steals against {uniform} in uniform order");
}

#[test]
fn at_most_a_third_as_many_steals_cross_nodes_as_in_uniform_order() {
    assert_few_steals_cross_nodes(&steals::eighty_cpus());
    assert_few_steals_cross_nodes(&steals::hundred_and_twenty_eight_cpus());
}

#[test]
fn a_steal_is_counted_at_its_distance() {
    let new = Topology::builder;
    for (machine, distance) in [
        (new().core(0..2), Distance::Core),
        (new().l2(0..2, 1 << 20), Distance::L2),
        (new().l3(0..2, 1 << 24), Distance::L3),
        (new().cpus(0..2), Distance::Node),
        (new().node(0, [0]).node(1, [1]).l3(0..2, 1 << 24), Distance::Remote),
    ] {
        let builder = ThreadPoolBuilder::new().num_threads(2).topology(machine.build().unwrap());
        let (pool, both) = (builder.build().unwrap(), Barrier::new(2));
        pool.install(|| nearfork::join(|| both.wait(), || both.wait()));
        let stats = pool.stats();
        assert_eq!((stats.steals, stats.steals_at(distance)), (1, 1), "{distance:?}");
    }
}

#[test]
fn a_job_for_a_node_runs_on_one_of_its_workers() {
    let machine = crate::tree::two_sockets();
    let pool = ThreadPoolBuilder::new().num_threads(8).topology(machine.clone()).build().unwrap();
    let (sender, receiver) = mpsc::channel();
    for job in 0..40 {
        let (node, sender) = (job % 2, sender.clone());
        let report = move || sender.send((node, current_thread_index().unwrap())).unwrap();
        pool.spawn_on_node(node, report).unwrap();
    }
    for (node, worker) in receiver.iter().take(40) {
        assert_eq!(machine.node_of(machine.placement()[worker]), Some(node));
    }
    assert!(pool.spawn_on_node(2, || {}).unwrap_err().to_string().contains("node 2"));
}

#[test]
fn confining_a_pool_to_what_is_not_usable_lists_what_is() {
    let new = || ThreadPoolBuilder::new().topology(crate::tree::two_sockets());
    let error = new().cpus([8]).build().unwrap_err().to_string();
    assert!(error.contains("the usable CPUs are 0-7"), "{error}");
    let error = new().nodes([2]).build().unwrap_err().to_string();
    assert!(error.contains("the usable nodes are 0-1"), "{error}");
}

#[test]
fn a_job_for_a_node_whose_workers_are_blocked_gets_a_stand_in() {
    let machine = Topology::builder().node(0, [0]).node(1, [1]).build().unwrap();
    let pool = ThreadPoolBuilder::new().num_threads(2).topology(machine).build().unwrap();
    let (done, outcome) = mpsc::channel();
    let wait_for_a_neighbour = move || {
        let (sender, receiver) = mpsc::channel();
        nearfork::spawn_on_node(0, move || sender.send(7).unwrap()).unwrap();
        done.send(nearfork::blocking(|| receiver.recv().unwrap())).unwrap();
    };
    pool.spawn_on_node(0, wait_for_a_neighbour).unwrap();
    assert_eq!(outcome.recv_timeout(std::time::Duration::from_secs(60)), Ok(7));
}

#[test]
fn a_share_does_not_wait_for_a_worker_that_is_in_a_handler() {
    use nearfork::prelude::*;
    use std::sync::Arc;

    let sweep = || assert_eq!((0..100).into_par_iter().with_affinity().count(), 100);
    let swept = Arc::new(Barrier::new(2));
    let in_handler = Arc::clone(&swept);
    let builder = ThreadPoolBuilder::new().num_threads(2).exit_handler(move |_| sweep());
    let pool = builder.start_handler(move |index| _ = (index == 1).then(|| in_handler.wait()));
    let pool = pool.build().unwrap();
    pool.install(sweep);
    swept.wait();
    pool.shutdown();
}
