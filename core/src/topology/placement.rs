//! The order in which a pool's workers take CPUs.

use super::Topology;

impl Topology {
    /// Every usable CPU, in the order that workers take them.
    ///
    /// One CPU of each physical core comes first, fast kinds before slow ones, and the cores' other
    /// hardware threads last. Among equals, one node and within it one L3 is filled before the
    /// next, and nodes follow by their distance from the first.
    ///
    /// ```
    /// use nearfork::topology::Topology;
    ///
    /// let machine = Topology::builder().core([0, 1]).core([2, 3]).build()?;
    /// assert_eq!(machine.placement(), [0, 2, 1, 3]);
    /// # Ok::<(), nearfork::topology::TopologyError>(())
    /// ```
    pub fn placement(&self) -> Vec<usize> {
        let fastest = self.sites.iter().map(|site| (site.kind, site.node)).min();
        let first_node = fastest.map_or(0, |(_, node)| node);
        let from_first = &self.nodes()[first_node].distances;
        let mut order: Vec<_> = self.cpus().iter().copied().zip(&self.sites).collect();
        order.sort_by_cached_key(|&(cpu, site)| {
            let siblings = site.core.map_or(&[][..], |core| &self.cores()[core]);
            let thread = siblings.partition_point(|&sibling| sibling < cpu);
            let node = (site.node != first_node, from_first[site.node], site.node);
            (thread, site.kind, node, site.l3)
        });
        order.into_iter().map(|(cpu, _)| cpu).collect()
    }
}
