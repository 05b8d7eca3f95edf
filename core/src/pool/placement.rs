//! Putting a pool's threads, and single jobs, on chosen parts of the machine.

use super::current::with_registry;
use crate::scheduler::parts::{self, Binding, Layout, Registry};
use crate::topology::{Topology, TopologyError};
use std::sync::Arc;
use std::{error, fmt};

/// What [`ThreadPoolBuilder::pin`](crate::ThreadPoolBuilder::pin) binds each worker to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pin {
    /// One CPU, on a physical core of its own while there are enough.
    Cores,
    /// The CPUs of one NUMA node.
    Nodes,
}

impl Pin {
    pub(super) fn binding(self) -> Binding {
        match self {
            Self::Cores => Binding::Cpu,
            Self::Nodes => Binding::Node,
        }
    }
}

/// What a builder has been told about the machine.
#[derive(Default)]
pub(super) struct Placement {
    pub(super) pin: Option<Pin>,
    pub(super) cpus: Option<Vec<usize>>,
    pub(super) nodes: Option<Vec<usize>>,
    pub(super) topology: Option<Topology>,
}

impl Placement {
    fn is_confined(&self) -> bool {
        self.cpus.is_some() || self.nodes.is_some()
    }

    fn is_simulated(&self) -> bool {
        self.topology.is_some() && self.pin.is_none()
    }

    pub(super) fn binds_threads(&self) -> bool {
        self.pin.is_some() || self.is_confined() && !self.is_simulated()
    }

    /// The pool's part of the machine, or `None` for all of it.
    pub(super) fn resolve(&self) -> Result<Option<Topology>, TopologyError> {
        let mut part = match &self.topology {
            Some(given) => given.clone(),
            None if self.is_confined() => Topology::current().clone(),
            None => return Ok(None),
        };
        if let Some(nodes) = &self.nodes {
            part = part.only_nodes(nodes)?;
        }
        if let Some(cpus) = &self.cpus {
            part = part.only_cpus(cpus)?;
        }
        if self.binds_threads() {
            Topology::current().only_cpus(part.cpus())?;
        }
        Ok(Some(part))
    }

    pub(super) fn layout(&self, part: Option<Topology>) -> Layout {
        let binding = match self.pin {
            Some(pin) => pin.binding(),
            None if self.binds_threads() => Binding::Pool,
            None => Binding::None,
        };
        Layout::new(part, self.is_simulated(), binding)
    }
}

/// Like [`spawn`](crate::spawn), but the job starts on the given NUMA node.
///
/// Every worker has a home node, by the order of [`Topology::placement`], and only those at home on
/// `node` take the job, or a spare thread that first moves there. In a pool that is not pinned, a
/// worker that has drifted first moves back. What the job forks may be stolen from anywhere, nearest
/// first.
///
/// # Examples
///
/// ```
/// use nearfork::topology::Topology;
///
/// let machine = Topology::current();
/// let node = machine.node_of(machine.placement()[0]).unwrap();
/// let (sender, receiver) = std::sync::mpsc::channel();
/// nearfork::spawn_on_node(node, move || sender.send(vec![1u8; 4096]).unwrap()).unwrap();
/// assert_eq!(receiver.recv().unwrap().len(), 4096);
/// ```
///
/// # Errors
///
/// If no worker of the current pool is at home on `node`. The error holds the job.
pub fn spawn_on_node<F>(node: usize, func: F) -> Result<(), NoSuchNode<F>>
where
    F: FnOnce() + Send + 'static,
{
    with_registry(|registry| spawn_on_node_in(registry, node, func))
}

pub(super) fn spawn_on_node_in<F: FnOnce() + Send + 'static>(
    registry: &Arc<Registry>,
    node: usize,
    job: F,
) -> Result<(), NoSuchNode<F>> {
    let usable = registry.staffed_nodes();
    if !usable.contains(&node) {
        return Err(NoSuchNode { node, usable, job });
    }
    parts::spawn_on_node(registry, node, job);
    Ok(())
}

/// A job was sent to a node on which its pool has no worker.
pub struct NoSuchNode<F> {
    node: usize,
    usable: Vec<usize>,
    job: F,
}

impl<F> NoSuchNode<F> {
    /// The job, which has not run.
    pub fn into_job(self) -> F {
        self.job
    }
}

impl<F> fmt::Display for NoSuchNode<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the pool has no worker on node {}; it has some on {:?}", self.node, self.usable)
    }
}

impl<F> fmt::Debug for NoSuchNode<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NoSuchNode")
            .field("node", &self.node)
            .field("usable", &self.usable)
            .finish_non_exhaustive()
    }
}

impl<F> error::Error for NoSuchNode<F> {}
