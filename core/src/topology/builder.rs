//! Machines described by hand.

use super::description::{Description, LOCAL, REMOTE, sorted};
use super::{Cache, Node, Topology, TopologyError};

/// Describes a machine by hand, to simulate it or to correct what was detected.
///
/// The machine has every CPU that any call names. Levels may be left out; without nodes it has
/// one, node 0.
///
/// ```
/// use nearfork::topology::{Distance, Topology};
///
/// let mut machine = Topology::builder().node_distance(0, 1, 21);
/// for socket in 0..2 {
///     let cpus = socket * 8..(socket + 1) * 8;
///     machine = machine.node(socket, cpus.clone()).l3(cpus, 32 << 20);
/// }
/// let machine = machine.build()?;
/// assert_eq!(machine.distance(0, 7), Distance::L3);
/// assert_eq!(machine.node_of(8), Some(1));
/// # Ok::<(), nearfork::topology::TopologyError>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "a builder does nothing until `build` is called"]
pub struct TopologyBuilder {
    parts: Description,
    distances: Vec<(usize, usize, u32)>,
}

impl TopologyBuilder {
    /// Adds CPUs without saying what they share.
    pub fn cpus(mut self, cpus: impl IntoIterator<Item = usize>) -> Self {
        self.parts.cpus.extend(cpus);
        self
    }

    /// Adds a physical core with these hardware threads.
    pub fn core(mut self, cpus: impl IntoIterator<Item = usize>) -> Self {
        let core = self.group(cpus);
        self.parts.cores.push(core);
        self
    }

    /// Sets the size in bytes of each core's level 1 data cache.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::topology::Topology;
    ///
    /// let machine = Topology::builder().cpus(0..4).l1_data_size(48 << 10).build()?;
    /// assert_eq!(machine.l1_data_size(), Some(48 << 10));
    /// # Ok::<(), nearfork::topology::TopologyError>(())
    /// ```
    pub fn l1_data_size(mut self, size: usize) -> Self {
        self.parts.l1_data_size = Some(size);
        self
    }

    /// Adds a level 2 cache of `size` bytes.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::topology::{Distance, Topology};
    ///
    /// // Two clusters of four CPUs, under one level 3 cache.
    /// let clusters = Topology::builder().l2(0..4, 2 << 20).l2(4..8, 2 << 20);
    /// let machine = clusters.l3(0..8, 16 << 20).build()?;
    /// assert_eq!((machine.distance(0, 3), machine.distance(0, 4)), (Distance::L2, Distance::L3));
    /// # Ok::<(), nearfork::topology::TopologyError>(())
    /// ```
    pub fn l2(mut self, cpus: impl IntoIterator<Item = usize>, size: usize) -> Self {
        let cpus = self.group(cpus);
        self.parts.l2.push(Cache { cpus, size: Some(size) });
        self
    }

    /// Adds a level 3 cache of `size` bytes.
    pub fn l3(mut self, cpus: impl IntoIterator<Item = usize>, size: usize) -> Self {
        let cpus = self.group(cpus);
        self.parts.l3.push(Cache { cpus, size: Some(size) });
        self
    }

    /// Adds a package.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::topology::Topology;
    ///
    /// // Two sockets whose CPUs are numbered in turn.
    /// let machine = Topology::builder().package([0, 2]).package([1, 3]).build()?;
    /// assert_eq!(machine.packages(), [[0, 2], [1, 3]]);
    /// # Ok::<(), nearfork::topology::TopologyError>(())
    /// ```
    pub fn package(mut self, cpus: impl IntoIterator<Item = usize>) -> Self {
        let package = self.group(cpus);
        self.parts.packages.push(package);
        self
    }

    /// Adds a kind of core, slower than those added before.
    pub fn kind(mut self, cpus: impl IntoIterator<Item = usize>) -> Self {
        let kind = self.group(cpus);
        self.parts.kinds.push(kind);
        self
    }

    /// Adds a NUMA node, which may have no CPUs.
    pub fn node(mut self, id: usize, cpus: impl IntoIterator<Item = usize>) -> Self {
        let cpus = self.group(cpus);
        self.parts.nodes.push(Node { id, cpus, distances: Vec::new() });
        self
    }

    /// Sets the distance between two nodes, both ways. A node is at 10 from itself, and by default
    /// at 20 from any other.
    pub fn node_distance(mut self, node_a: usize, node_b: usize, distance: u32) -> Self {
        self.distances.push((node_a, node_b, distance));
        self
    }

    /// Names the nodes whose memory may be used; by default, all.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::topology::Topology;
    ///
    /// // As under a cpuset that allows both nodes' CPUs, but only one's memory.
    /// let machine = Topology::builder().node(0, 0..2).node(1, 2..4).memory_nodes([1]).build()?;
    /// assert_eq!((machine.nodes().len(), machine.memory_nodes()), (2, &[1][..]));
    /// # Ok::<(), nearfork::topology::TopologyError>(())
    /// ```
    pub fn memory_nodes(mut self, nodes: impl IntoIterator<Item = usize>) -> Self {
        self.parts.memory_nodes.extend(nodes);
        self
    }

    /// Limits the machine to this many CPUs' worth of time, or to one if `cpus` is zero.
    pub fn quota(mut self, cpus: usize) -> Self {
        self.parts.quota = Some(cpus);
        self
    }

    /// Makes the machine.
    ///
    /// # Errors
    ///
    /// If it has no CPU; if a CPU is in two groups of one level, or left out of the nodes or kinds;
    /// if a node is added twice, or named but not added; or if a distance is impossible.
    ///
    /// # Examples
    ///
    /// ```
    /// let machine = nearfork::topology::Topology::builder().core([0, 1]).core([1, 2]);
    /// assert!(machine.build().unwrap_err().to_string().contains("CPU 1 is in two cores"));
    /// ```
    pub fn build(mut self) -> Result<Topology, TopologyError> {
        self.parts.cpus = sorted(self.parts.cpus);
        self.parts.nodes.sort_by_key(|node| node.id);
        match self.check_groups().and_then(|()| self.connect_nodes()) {
            Ok(()) => Ok(self.parts.reconcile()),
            Err(reason) => Err(TopologyError::Inconsistent { reason }),
        }
    }

    fn group(&mut self, cpus: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let cpus = sorted(cpus.into_iter().collect());
        self.parts.cpus.extend(&cpus);
        cpus
    }

    fn check_groups(&self) -> Result<(), String> {
        let parts = &self.parts;
        if parts.cpus.is_empty() {
            return Err("it has no CPU".into());
        }
        let cached = |caches: &[Cache]| caches.iter().flat_map(Cache::cpus).copied().collect();
        let on_nodes = parts.nodes.iter().flat_map(Node::cpus).copied().collect();
        let levels = [
            ("cores", parts.cores.concat(), false),
            ("L2 caches", cached(&parts.l2), false),
            ("L3 caches", cached(&parts.l3), false),
            ("packages", parts.packages.concat(), false),
            ("kinds", parts.kinds.concat(), !parts.kinds.is_empty()),
            ("nodes", on_nodes, !parts.nodes.is_empty()),
        ];
        for (level, mut members, must_hold_all) in levels {
            members.sort_unstable();
            if let Some(cpu) = repeated(&members) {
                return Err(format!("CPU {cpu} is in two {level}"));
            }
            let left_out = parts.cpus.iter().find(|cpu| members.binary_search(cpu).is_err());
            if let Some(cpu) = left_out.filter(|_| must_hold_all) {
                return Err(format!("CPU {cpu} is in none of the {level}"));
            }
        }
        Ok(())
    }

    fn connect_nodes(&mut self) -> Result<(), String> {
        let nodes = &mut self.parts.nodes;
        if nodes.is_empty() {
            nodes.push(Node { id: 0, cpus: Vec::new(), distances: Vec::new() });
        }
        let ids: Vec<_> = nodes.iter().map(Node::id).collect();
        if let Some(id) = repeated(&ids) {
            return Err(format!("node {id} was added twice"));
        }
        let position = |id| ids.binary_search(&id).map_err(|_| format!("node {id} was not added"));
        nodes.iter_mut().for_each(|node| node.distances = vec![REMOTE; ids.len()]);
        for &(a, b, distance) in &self.distances {
            if distance < LOCAL || (a == b && distance != LOCAL) {
                return Err(format!(
                    "nodes {a} and {b} cannot be at distance {distance}: a node is at {LOCAL} \
                     from itself and no nearer to another"
                ));
            }
            let (a, b) = (position(a)?, position(b)?);
            nodes[a].distances[b] = distance;
            nodes[b].distances[a] = distance;
        }
        self.parts.memory_nodes.iter().try_for_each(|&id| position(id).map(drop))
    }
}

fn repeated(sorted_ids: &[usize]) -> Option<usize> {
    sorted_ids.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0])
}
