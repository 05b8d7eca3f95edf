//! A machine's description, and the ways to get one.

use super::description::Description;
use super::{TopologyBuilder, TopologyError, os, sysfs};
use std::path::Path;
use std::sync::OnceLock;

static CURRENT: OnceLock<Topology> = OnceLock::new();

/// A machine's usable CPUs, and the cores, caches, packages and NUMA nodes that they share.
///
/// CPUs and nodes go by the kernel's ids, which may be sparse. Every list is sorted and holds only
/// usable CPUs. A CPU is in exactly one node and in at most one group of each other level; a level
/// that the machine does not report has no groups. Levels need not nest: an L3 can span two nodes.
///
/// # Examples
///
/// ```
/// use nearfork::topology::Topology;
///
/// let machine = Topology::current();
/// println!("{} CPUs on {} cores", machine.cpus().len(), machine.cores().len());
/// assert!(machine.cpus().iter().all(|&cpu| machine.node_of(cpu).is_some()));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Topology {
    pub(super) parts: Description,
    /// One for each of `parts.cpus`.
    pub(super) sites: Vec<Site>,
    /// The distinct distances between different nodes that have CPUs, ascending.
    pub(super) remote_distances: Vec<u32>,
}

/// The groups that one CPU is in, as positions in their lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Site {
    pub(super) core: Option<usize>,
    pub(super) l2: Option<usize>,
    pub(super) l3: Option<usize>,
    pub(super) kind: Option<usize>,
    pub(super) node: usize,
}

/// One cache and the CPUs that share it.
///
/// # Examples
///
/// ```
/// use nearfork::topology::Topology;
///
/// let machine = Topology::builder().l3(0..4, 32 << 20).l3(4..8, 32 << 20).build()?;
/// let cache = &machine.l3()[1];
/// assert_eq!((cache.cpus(), cache.size()), (&[4, 5, 6, 7][..], Some(32 << 20)));
/// # Ok::<(), nearfork::topology::TopologyError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cache {
    pub(super) cpus: Vec<usize>,
    pub(super) size: Option<usize>,
}

impl Cache {
    /// The usable CPUs that share this cache.
    pub fn cpus(&self) -> &[usize] {
        &self.cpus
    }

    /// The cache's size in bytes, if the machine reports it.
    pub fn size(&self) -> Option<usize> {
        self.size
    }
}

/// One NUMA node.
///
/// # Examples
///
/// ```
/// use nearfork::topology::Topology;
///
/// let machine = Topology::builder().node(0, 0..2).node(3, 2..4).node_distance(0, 3, 21).build()?;
/// let node = &machine.nodes()[1];
/// assert_eq!((node.id(), node.cpus(), node.distances()), (3, &[2, 3][..], &[21, 10][..]));
/// # Ok::<(), nearfork::topology::TopologyError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub(super) id: usize,
    pub(super) cpus: Vec<usize>,
    pub(super) distances: Vec<u32>,
}

impl Node {
    /// The kernel's id for this node.
    pub fn id(&self) -> usize {
        self.id
    }

    /// The node's usable CPUs, of which it may have none.
    pub fn cpus(&self) -> &[usize] {
        &self.cpus
    }

    /// The relative cost of reaching each of [`Topology::nodes`], in that order; its own is 10.
    pub fn distances(&self) -> &[u32] {
        &self.distances
    }
}

fn flat_like_this_machine() -> Description {
    Description::flat(os::within_mask(num_cpus::get()))
}

impl Topology {
    /// Looks at this machine now, within the process's affinity mask, cpuset and CPU quota.
    ///
    /// The mask is the main thread's, so a pinned thread gets the same answer as any other.
    /// Elsewhere than on Linux the machine is [flat](Self::flat).
    ///
    /// # Examples
    ///
    /// ```
    /// let machine = nearfork::topology::Topology::detect();
    /// assert!(machine.is_this_machine() && !machine.cpus().is_empty());
    /// ```
    pub fn detect() -> Topology {
        let on_linux = cfg!(all(target_os = "linux", not(miri)));
        let parts = on_linux.then(|| sysfs::describe(Path::new("/"), os::process_cpus()));
        let parts = parts.flatten().unwrap_or_else(flat_like_this_machine);
        Description { is_this_machine: true, ..parts }.reconcile()
    }

    /// This machine, [detected](Self::detect) on the first call and remembered.
    ///
    /// # Examples
    ///
    /// ```
    /// let machine = nearfork::topology::Topology::current();
    /// let l2_bytes = machine.l2().first().and_then(|cache| cache.size()).unwrap_or(256 << 10);
    /// println!("tiles of {} bytes fill half of a level 2 cache", l2_bytes / 2);
    /// ```
    pub fn current() -> &'static Topology {
        CURRENT.get_or_init(Topology::detect)
    }

    /// Makes this the simulator's machine.
    #[cfg(nearfork_sim)]
    pub fn make_current(self) {
        assert!(CURRENT.set(self).is_ok(), "the machine is known already");
    }

    /// Reads a Linux machine from `root/sys` and `root/proc`, ignoring this process's own mask.
    ///
    /// Missing, truncated or contradictory files give a coarser topology. A folder that names no
    /// CPU at all gives a flat machine with as many as this one.
    ///
    /// # Errors
    ///
    /// If `root` is not a folder that can be read.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::topology::Topology;
    ///
    /// // A container that has the host's `/sys` and `/proc` under `/host`.
    /// match Topology::from_root("/host") {
    ///     Ok(host) => println!("the host has {} CPUs", host.cpus().len()),
    ///     Err(error) => println!("{error}"),
    /// }
    /// ```
    pub fn from_root(root: impl AsRef<Path>) -> Result<Topology, TopologyError> {
        let root = root.as_ref();
        if let Err(error) = root.read_dir() {
            return Err(TopologyError::UnreadableRoot { root: root.into(), cause: error.kind() });
        }
        let parts = sysfs::describe(root, None);
        Ok(parts.unwrap_or_else(flat_like_this_machine).reconcile())
    }

    /// A machine of CPUs `0..cpus` on one node, all equally far from each other.
    ///
    /// # Panics
    ///
    /// If `cpus` is zero.
    ///
    /// # Examples
    ///
    /// ```
    /// let machine = nearfork::topology::Topology::flat(3);
    /// assert_eq!((machine.cpus(), machine.nodes().len()), (&[0, 1, 2][..], 1));
    /// ```
    #[track_caller]
    pub fn flat(cpus: usize) -> Topology {
        assert!(cpus > 0, "`cpus` must not be zero");
        Description::flat(cpus).reconcile()
    }

    /// Starts to describe a machine by hand.
    pub fn builder() -> TopologyBuilder {
        TopologyBuilder::default()
    }

    /// Whether this was detected, or cut from one that was, and not made up or read from a folder.
    pub fn is_this_machine(&self) -> bool {
        self.parts.is_this_machine
    }

    /// The usable CPUs, of which there is at least one.
    pub fn cpus(&self) -> &[usize] {
        &self.parts.cpus
    }

    /// The CPUs of each physical core.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::topology::Topology;
    ///
    /// let machine = Topology::builder().core([0, 2]).core([1, 3]).build()?;
    /// let one_of_each = Vec::from_iter(machine.cores().iter().map(|core| core[0]));
    /// assert_eq!(one_of_each, [0, 1]);
    /// # Ok::<(), nearfork::topology::TopologyError>(())
    /// ```
    pub fn cores(&self) -> &[Vec<usize>] {
        &self.parts.cores
    }

    /// The size in bytes of a core's level 1 data cache; the smallest, if kinds of core differ.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::topology::Topology;
    ///
    /// // How many `f64`s fill half of the cache, with a guess for a machine that does not say.
    /// let block = |machine: &Topology| machine.l1_data_size().unwrap_or(32 << 10) / 2 / 8;
    /// assert_eq!(block(&Topology::builder().cpus(0..4).l1_data_size(48 << 10).build()?), 3072);
    /// assert_eq!(block(&Topology::flat(4)), 2048);
    /// # Ok::<(), nearfork::topology::TopologyError>(())
    /// ```
    pub fn l1_data_size(&self) -> Option<usize> {
        self.parts.l1_data_size
    }

    /// The level 2 caches.
    pub fn l2(&self) -> &[Cache] {
        &self.parts.l2
    }

    /// The level 3 caches.
    pub fn l3(&self) -> &[Cache] {
        &self.parts.l3
    }

    /// The CPUs of each package, or socket.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::topology::Topology;
    ///
    /// let machine = Topology::builder().package(0..2).package(2..4).build()?;
    /// let second_socket = machine.only_cpus(&machine.packages()[1])?;
    /// assert_eq!(second_socket.cpus(), [2, 3]);
    /// # Ok::<(), nearfork::topology::TopologyError>(())
    /// ```
    pub fn packages(&self) -> &[Vec<usize>] {
        &self.parts.packages
    }

    /// Every online node, with usable CPUs or without; a machine without NUMA has one, node 0.
    pub fn nodes(&self) -> &[Node] {
        &self.parts.nodes
    }

    /// The ids of the nodes whose memory the process may use.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::topology::Topology;
    ///
    /// // Node 1 has memory, but no CPU.
    /// let machine = Topology::builder().node(0, 0..4).node(1, []).build()?;
    /// assert_eq!(machine.memory_nodes(), [0, 1]);
    /// # Ok::<(), nearfork::topology::TopologyError>(())
    /// ```
    pub fn memory_nodes(&self) -> &[usize] {
        &self.parts.memory_nodes
    }

    /// The CPUs of each kind of core, fastest kind first; empty if all are of one kind.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::topology::Topology;
    ///
    /// let machine = Topology::builder().kind(4..6).kind(0..4).build()?;
    /// let fast = machine.only_cpus(&machine.kinds()[0])?;
    /// assert_eq!(fast.cpus(), [4, 5]);
    /// # Ok::<(), nearfork::topology::TopologyError>(())
    /// ```
    pub fn kinds(&self) -> &[Vec<usize>] {
        &self.parts.kinds
    }

    /// The id of the node that holds `cpu`, or `None` if that CPU is not usable.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::topology::Topology;
    ///
    /// let machine = Topology::builder().node(0, 0..2).node(1, 2..4).build()?;
    /// assert_eq!((machine.node_of(3), machine.node_of(4)), (Some(1), None));
    /// # Ok::<(), nearfork::topology::TopologyError>(())
    /// ```
    pub fn node_of(&self, cpu: usize) -> Option<usize> {
        self.site(cpu).map(|site| self.nodes()[site.node].id)
    }

    /// How many CPUs' worth of time the process's cgroups grant, rounded down but at least 1.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::topology::Topology;
    ///
    /// // A container sees every CPU of its host, but gets the time of four.
    /// let container = Topology::builder().cpus(0..64).quota(4).build()?;
    /// assert_eq!((container.cpus().len(), container.quota()), (64, Some(4)));
    /// assert_eq!(Topology::flat(64).quota(), None);
    /// # Ok::<(), nearfork::topology::TopologyError>(())
    /// ```
    pub fn quota(&self) -> Option<usize> {
        self.parts.quota
    }

    /// How many threads can run at once: the number of usable CPUs, capped by the quota.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::topology::Topology;
    ///
    /// assert_eq!(Topology::builder().cpus(0..64).quota(4).build()?.parallelism(), 4);
    /// # Ok::<(), nearfork::topology::TopologyError>(())
    /// ```
    pub fn parallelism(&self) -> usize {
        self.cpus().len().min(self.quota().unwrap_or(usize::MAX))
    }

    /// The [memory nodes](Self::memory_nodes) that have usable CPUs.
    pub(crate) fn local_memory_nodes(&self) -> Vec<usize> {
        let with_cpus = self.nodes().iter().filter(|node| !node.cpus.is_empty()).map(Node::id);
        with_cpus.filter(|id| self.memory_nodes().contains(id)).collect()
    }

    pub(super) fn site(&self, cpu: usize) -> Option<&Site> {
        self.cpus().binary_search(&cpu).ok().map(|position| &self.sites[position])
    }
}
