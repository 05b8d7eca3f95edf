//! Where a pool's threads are, and how far from each other: the one table from which thieves
//! order their victims and wakers their sleepers.

use crate::topology::{Distance, Topology, os};
use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The rank of the nearest other node.
pub(super) const REMOTE: u8 = Distance::Remote as u8;

/// The CPU on which a thread was last seen. Only a hint, so loom need not see it.
pub(super) struct Place(AtomicUsize);

const UNKNOWN: usize = usize::MAX;

impl Default for Place {
    fn default() -> Self {
        Self(AtomicUsize::new(UNKNOWN))
    }
}

impl Place {
    pub(super) fn get(&self) -> usize {
        self.0.load(Relaxed)
    }

    pub(super) fn set(&self, cpu: usize) {
        if self.get() != cpu {
            self.0.store(cpu, Relaxed);
        }
    }
}

/// The CPUs to which a pool's threads are bound.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Binding {
    #[default]
    None,
    /// Any of the topology's.
    Pool,
    /// Those of the worker's home node.
    Node,
    /// The worker's home alone.
    Cpu,
}

/// The CPU that a worker belongs on, by the topology's placement order.
#[derive(Clone, Copy)]
pub(super) struct Home {
    pub(super) cpu: usize,
    pub(super) node: usize,
}

#[derive(Clone, Default)]
pub(crate) struct Layout {
    /// `None` stands for this machine's, which the first worker detects.
    topology: Option<Topology>,
    /// Whether workers are taken to be at home, wherever the system runs them.
    simulated: bool,
    binding: Binding,
    homes: OnceLock<Box<[Home]>>,
}

thread_local! {
    /// Whether we have narrowed this thread's mask, which threads that it starts would inherit.
    static BOUND: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn current_thread_is_bound() -> bool {
    BOUND.get()
}

/// What a thread that this one starts must call, to shed the binding that it inherits.
pub(crate) fn unbinder() -> impl FnOnce() + Send + 'static {
    let inherited = current_thread_is_bound();
    move || _ = inherited.then(|| os::pin_current_thread(Topology::current().cpus()))
}

impl Layout {
    pub(crate) fn new(topology: Option<Topology>, simulated: bool, binding: Binding) -> Self {
        Self { topology, simulated, binding, homes: OnceLock::new() }
    }

    pub(crate) fn topology(&self) -> &Topology {
        self.topology.as_ref().unwrap_or_else(|| Topology::current())
    }

    /// The homes in placement order; worker `i` has entry `i`, wrapping round.
    fn homes(&self) -> &[Home] {
        self.homes.get_or_init(|| {
            let topology = self.topology();
            let home = |cpu| Home { cpu, node: topology.node_of(cpu).unwrap_or(0) };
            topology.placement().into_iter().map(home).collect()
        })
    }

    pub(super) fn home(&self, worker: usize) -> Home {
        let homes = self.homes();
        homes[worker % homes.len()]
    }

    /// As `home`, but never the cause of a detection.
    pub(super) fn known_home(&self, worker: usize) -> usize {
        self.homes.get().map_or(UNKNOWN, |homes| homes[worker % homes.len()].cpu)
    }

    /// How far apart two CPUs are: a [`Distance`], and past `REMOTE` the order of other nodes.
    pub(super) fn rank(&self, from: usize, to: usize) -> u8 {
        let known = |cpu| self.topology().node_of(cpu).is_some();
        if self.homes.get().is_some() && known(from) && known(to) {
            self.topology().rank(from, to)
        } else {
            Distance::Node as u8
        }
    }

    /// Where the calling thread is, given its index if it is a worker.
    #[inline]
    pub(super) fn locate(&self, worker: Option<usize>) -> usize {
        if self.simulated {
            worker.map_or(UNKNOWN, |worker| self.home(worker).cpu)
        } else {
            os::current_cpu().filter(|_| !cfg!(nearfork_loom)).unwrap_or(UNKNOWN)
        }
    }

    fn cpus_of_node(&self, node: usize) -> Vec<usize> {
        self.homes().iter().filter(|home| home.node == node).map(|home| home.cpu).collect()
    }

    fn mask(&self, worker: Option<usize>) -> Vec<usize> {
        match (self.binding, worker) {
            (Binding::Cpu, Some(worker)) => vec![self.home(worker).cpu],
            (Binding::Node, Some(worker)) => self.cpus_of_node(self.home(worker).node),
            (Binding::None, _) => Topology::current().cpus().to_vec(),
            _ => self.topology().cpus().to_vec(),
        }
    }

    /// Puts a new thread of the pool in its place. A refused binding only costs speed.
    pub(super) fn settle(&self, worker: Option<usize>, started_by_bound_thread: bool) {
        self.homes();
        if self.binding != Binding::None || started_by_bound_thread {
            os::pin_current_thread(&self.mask(worker));
            BOUND.set(self.binding != Binding::None);
        }
    }

    fn is_off_node(&self, node: usize, cpu: usize) -> bool {
        self.topology().node_of(cpu).is_some_and(|current| current != node)
    }

    /// Moves the calling thread from the CPU `here` to a node, and leaves it as free as it was.
    pub(super) fn move_to(&self, node: usize, here: usize) {
        if self.is_off_node(node, here) {
            os::move_current_thread(&self.cpus_of_node(node));
        }
    }

    /// As `move_to`, for a worker's own node. Its own CPU is the one that no other worker wants.
    pub(super) fn move_home(&self, worker: usize, here: usize) {
        let home = self.home(worker);
        if self.is_off_node(home.node, here) {
            os::move_current_thread(&[home.cpu]);
        }
    }
}
