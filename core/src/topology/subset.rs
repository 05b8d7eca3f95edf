//! Narrowing a `Topology` to some of its CPUs, nodes or cores.

use super::description::{Description, sorted};
use super::{Topology, TopologyError};

impl Topology {
    /// The same machine with only these CPUs usable.
    ///
    /// # Errors
    ///
    /// If the list is empty or names a CPU that is not usable. The error lists those that are.
    ///
    /// # Examples
    ///
    /// ```
    /// let machine = nearfork::topology::Topology::flat(4);
    /// assert_eq!(machine.only_cpus(&[3, 1]).unwrap().cpus(), [1, 3]);
    /// let error = machine.only_cpus(&[4]).unwrap_err();
    /// assert_eq!(error.to_string(), "CPU 4 is not usable; the usable CPUs are 0-3");
    /// ```
    pub fn only_cpus(&self, cpus: &[usize]) -> Result<Topology, TopologyError> {
        let usable = || self.cpus().to_vec();
        match cpus.iter().find(|&&cpu| self.site(cpu).is_none()) {
            Some(&cpu) => Err(TopologyError::UnusableCpu { cpu, usable: usable() }),
            None if cpus.is_empty() => Err(TopologyError::NoCpuChosen { usable: usable() }),
            None => Ok(self.with_cpus(cpus.to_vec())),
        }
    }

    /// The same machine with only the CPUs of these nodes usable.
    ///
    /// # Errors
    ///
    /// If the list is empty or names a node that has no usable CPU. The error lists those that do.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::topology::Topology;
    ///
    /// let machine = Topology::builder().node(0, 0..2).node(1, 2..4).build().unwrap();
    /// assert_eq!(machine.only_nodes(&[1]).unwrap().cpus(), [2, 3]);
    /// ```
    pub fn only_nodes(&self, nodes: &[usize]) -> Result<Topology, TopologyError> {
        let with_cpus = || self.nodes().iter().filter(|node| !node.cpus.is_empty());
        let usable: Vec<_> = with_cpus().map(|node| node.id).collect();
        match nodes.iter().find(|node| !usable.contains(node)) {
            Some(&node) => Err(TopologyError::UnusableNode { node, usable }),
            None if nodes.is_empty() => Err(TopologyError::NoNodeChosen { usable }),
            None => {
                let chosen = with_cpus().filter(|node| nodes.contains(&node.id));
                Ok(self.with_cpus(chosen.flat_map(|node| &node.cpus).copied().collect()))
            }
        }
    }

    /// Divides the machine in two: the first `cores` physical cores in the order of
    /// [`placement`](Self::placement), and the rest. Two pools given one part each share no core.
    ///
    /// A quota is divided too, in proportion to the parts' CPUs.
    ///
    /// # Errors
    ///
    /// If either part would be empty.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::topology::Topology;
    ///
    /// let machine = Topology::builder().core([0, 3]).core([1, 4]).core([2, 5]).build()?;
    /// let (ours, theirs) = machine.split_cores(2)?;
    /// assert_eq!((ours.cpus(), theirs.cpus()), (&[0, 1, 3, 4][..], &[2, 5][..]));
    /// # Ok::<(), nearfork::topology::TopologyError>(())
    /// ```
    pub fn split_cores(&self, cores: usize) -> Result<(Topology, Topology), TopologyError> {
        let whole_core = |cpu| match self.site(cpu).and_then(|site| site.core) {
            Some(core) => (self.cores()[core][0] == cpu).then(|| self.cores()[core].clone()),
            None => Some(vec![cpu]),
        };
        let all: Vec<_> = self.placement().into_iter().filter_map(whole_core).collect();
        if cores == 0 || cores >= all.len() {
            return Err(TopologyError::CannotSplit { asked: cores, cores: all.len() });
        }
        let part = |cores: &[Vec<usize>]| {
            let cpus = sorted(cores.concat());
            let quota = self.quota().map(|_| self.parallelism() * cpus.len() / self.cpus().len());
            Description { cpus, quota, ..self.parts.clone() }.reconcile()
        };
        Ok((part(&all[..cores]), part(&all[cores..])))
    }

    fn with_cpus(&self, cpus: Vec<usize>) -> Topology {
        Description { cpus, ..self.parts.clone() }.reconcile()
    }
}
