//! Sizing and placing a pool of the real rayon by a topology, for dependencies that use it.

use super::Pin;
use crate::scheduler::parts::{Binding, Layout};
use crate::topology::{Topology, TopologyError};

impl Topology {
    /// Starts a rayon pool with a thread for each CPU that can run at once, kept to this
    /// topology's CPUs.
    ///
    /// It needs the feature `rayon`, which Cargo refuses in a program that patches rayon-core with
    /// nearfork's stand-in. A patched program has only nearfork's pools, so it has no use for this.
    ///
    /// With `pin`, thread `i` is bound exactly as worker `i` of a nearfork pool is. Without, it may
    /// run on any of the CPUs. The result is rayon's own `ThreadPoolBuilder`: finish it with `build`
    /// or `build_global`. Giving it another `start_handler` undoes the placement.
    ///
    /// Rayon's choice of victims and its way of waiting stay as they are.
    ///
    /// # Examples
    ///
    /// One core for dependencies that use rayon, and the rest for nearfork:
    ///
    /// ```
    /// use nearfork::{ThreadPoolBuilder, topology::Topology};
    ///
    /// if let Ok((theirs, ours)) = Topology::current().split_cores(1) {
    ///     theirs.rayon_pool_builder(None)?.build_global()?;
    ///     ThreadPoolBuilder::new().cpus(ours.cpus().to_vec()).build_global()?;
    ///     assert_eq!(rayon::current_num_threads(), theirs.parallelism());
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the topology has a CPU that this process cannot use.
    pub fn rayon_pool_builder(
        &self,
        pin: Option<Pin>,
    ) -> Result<rayon_core::ThreadPoolBuilder, TopologyError> {
        Topology::current().only_cpus(self.cpus())?;
        let layout =
            Layout::new(Some(self.clone()), false, pin.map_or(Binding::Pool, Pin::binding));
        let settle = move |index| layout.settle(Some(index), false);
        let builder = rayon_core::ThreadPoolBuilder::new();
        Ok(builder.num_threads(self.parallelism()).start_handler(settle))
    }
}
