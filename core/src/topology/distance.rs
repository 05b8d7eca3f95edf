//! How far one CPU is from another.

use super::Topology;

/// The nearest thing that two CPUs share; nearer compares as less.
///
/// # Examples
///
/// ```
/// use nearfork::topology::{Distance, Topology};
///
/// let machine = Topology::builder().l3(0..2, 1 << 20).l3(2..4, 1 << 20).build()?;
/// let is_near = |cpu: &usize| machine.distance(0, *cpu) <= Distance::L3;
/// assert_eq!(Vec::from_iter((0..4).filter(is_near)), [0, 1]);
/// # Ok::<(), nearfork::topology::TopologyError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Distance {
    /// They are one CPU, or hardware threads of one core.
    Core,
    /// They share a level 2 cache.
    L2,
    /// They share a level 3 cache and a node.
    L3,
    /// They share only a node.
    Node,
    /// They are on different nodes, even if under one L3.
    Remote,
}

impl Distance {
    /// The distance that a [`Topology::rank`] stands for.
    pub(crate) fn from_rank(rank: u8) -> Distance {
        match rank {
            0 => Distance::Core,
            1 => Distance::L2,
            2 => Distance::L3,
            3 => Distance::Node,
            _ => Distance::Remote,
        }
    }
}

impl Topology {
    /// How far apart two CPUs are. One that is not usable is remote from all others.
    ///
    /// ```
    /// use nearfork::topology::{Distance, Topology};
    ///
    /// let machine = Topology::builder().node(0, 0..4).node(1, 4..8).core([0, 1]).build()?;
    /// assert_eq!(machine.distance(0, 1), Distance::Core);
    /// assert_eq!(machine.distance(0, 2), Distance::Node);
    /// assert_eq!(machine.distance(0, 4), Distance::Remote);
    /// # Ok::<(), nearfork::topology::TopologyError>(())
    /// ```
    pub fn distance(&self, cpu_a: usize, cpu_b: usize) -> Distance {
        Distance::from_rank(self.rank(cpu_a, cpu_b))
    }

    /// The NUMA distance from one node to another, by id, or `None` if either does not exist.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::topology::Topology;
    ///
    /// let machine = Topology::builder().node(0, [0]).node(1, [1]).node_distance(0, 1, 32).build()?;
    /// assert_eq!([0, 1, 2].map(|to| machine.node_distance(0, to)), [Some(10), Some(32), None]);
    /// # Ok::<(), nearfork::topology::TopologyError>(())
    /// ```
    pub fn node_distance(&self, from: usize, to: usize) -> Option<u32> {
        let position = |id| self.nodes().binary_search_by_key(&id, |node| node.id).ok();
        Some(self.nodes()[position(from)?].distances[position(to)?])
    }

    /// [`Distance`] as a number, with remote CPUs from 4 up in order of NUMA distance.
    /// A CPU that is not usable ranks with the farthest.
    pub(crate) fn rank(&self, from: usize, to: usize) -> u8 {
        let remote =
            |step: usize| u8::try_from(Distance::Remote as usize + step).unwrap_or(u8::MAX);
        if from == to {
            return Distance::Core as u8;
        }
        let (Some(from), Some(to)) = (self.site(from), self.site(to)) else {
            return remote(self.remote_distances.len().saturating_sub(1));
        };
        if from.node != to.node {
            let distance = self.nodes()[from.node].distances[to.node];
            return remote(self.remote_distances.partition_point(|&nearer| nearer < distance));
        }
        let levels = [(from.core, to.core), (from.l2, to.l2), (from.l3, to.l3)];
        let shared = levels.iter().position(|(ours, theirs)| ours.is_some() && ours == theirs);
        shared.map_or(Distance::Node as u8, |level| level as u8)
    }
}

#[cfg(test)]
mod tests {
    use super::Topology;

    #[test]
    fn ranks_rise_through_the_caches_and_then_with_numa_distance() {
        let near = Topology::builder().core(0..2).l2(0..3, 1).l3([0, 1, 2, 3, 5], 1).node(0, 0..5);
        let far = near.node(2, [6]).node(7, [5]).node(9, []);
        let machine = far
            .node_distance(0, 2, 32)
            .node_distance(0, 7, 12)
            .node_distance(0, 9, 11)
            .build()
            .unwrap();
        let ranks: Vec<_> = (0..8).map(|cpu| machine.rank(0, cpu)).collect();
        // Nodes 2 and 7 are at the default 20, which takes rank 5. CPU 7 does not exist.
        assert_eq!(ranks, [0, 0, 1, 2, 3, 4, 6, 6]);
    }
}
