//! Counts steals between NUMA nodes on a simulated machine, from outside the scheduler.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{thread, time::Duration};

use nearfork::{ThreadPool, ThreadPoolBuilder, topology::Topology};

const LEAVES_PER_WORKER: usize = 32;
const MEAN_LEAF_MICROS: usize = 2000;

/// A pool with a worker for each CPU of a machine. Worker `i` stands on `placement()[i]`.
pub struct Simulation {
    pool: ThreadPool,
    node_of_worker: Vec<Option<usize>>,
}

impl Simulation {
    /// The pool knows the machine.
    pub fn nearest_first(machine: &Topology) -> Self {
        Self::new(machine, machine.clone())
    }

    /// The pool is told that all CPUs are equally far apart, so it tries victims in uniform order.
    pub fn uniform(machine: &Topology) -> Self {
        Self::new(machine, Topology::flat(machine.cpus().len()))
    }

    fn new(machine: &Topology, told: Topology) -> Self {
        let builder = ThreadPoolBuilder::new().num_threads(told.cpus().len()).topology(told);
        let nodes = machine.placement().into_iter().map(|cpu| machine.node_of(cpu));
        Self {
            pool: builder.build().expect("cannot start a pool"),
            node_of_worker: nodes.collect(),
        }
    }

    /// Runs a tree of joins whose leaves sleep for unequal times. Returns how many arms ran on
    /// another node than the one that forked them.
    pub fn cross_node_steals(&self) -> usize {
        let (leaves, crossings) = (self.node_of_worker.len() * LEAVES_PER_WORKER, 0.into());
        assert_eq!(self.pool.install(|| self.fork(0, leaves, &crossings)), leaves);
        crossings.into_inner()
    }

    fn node(&self) -> Option<usize> {
        self.node_of_worker[nearfork::current_thread_index().expect("a job has an index")]
    }

    fn fork(&self, first: usize, leaves: usize, crossings: &AtomicUsize) -> usize {
        if leaves == 1 {
            let micros = MEAN_LEAF_MICROS / 2 + first * 7919 % MEAN_LEAF_MICROS;
            thread::sleep(Duration::from_micros(micros as u64));
            return 1;
        }
        let (forked_on, half) = (self.node(), leaves / 2);
        let arm = |first, leaves| {
            crossings.fetch_add(usize::from(self.node() != forked_on), Relaxed);
            self.fork(first, leaves, crossings)
        };
        let (left, right) =
            nearfork::join(|| arm(first, half), || arm(first + half, leaves - half));
        left + right
    }
}

/// Two sockets of two nodes, each socket under one L3: 40 cores of two threads.
pub fn eighty_cpus() -> Topology {
    let mut machine = Topology::builder();
    for core in 0..40 {
        machine = machine.core([core, core + 40]).l2([core, core + 40], 1 << 20);
    }
    for node in 0..4 {
        machine = machine.node(node, (node..80).step_by(4));
    }
    for socket in 0..2 {
        machine =
            machine.l3((socket..80).step_by(2), 28 << 20).node_distance(socket, socket + 2, 11);
    }
    machine.build().expect("a possible machine")
}

/// Two sockets of two nodes, each node with 32 cores under an L3 of its own.
pub fn hundred_and_twenty_eight_cpus() -> Topology {
    let mut machine = Topology::builder();
    for node in 0..4 {
        let cpus = node * 32..(node + 1) * 32;
        machine = machine.node(node, cpus.clone()).l3(cpus, 32 << 20);
    }
    for (a, b, distance) in [(0, 1, 16), (2, 3, 16), (1, 2, 25), (0, 2, 32), (1, 3, 32), (0, 3, 33)]
    {
        machine = machine.node_distance(a, b, distance);
    }
    machine.build().expect("a possible machine")
}
