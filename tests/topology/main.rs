//! Reading, describing and using a machine's topology.

#[path = "../../examples/topology.rs"]
#[allow(dead_code)]
mod example;
#[cfg(target_os = "linux")]
mod kernel;
#[path = "../support/mod.rs"]
mod support;
mod tree;

mod cgroups;
mod damage;
mod hand_made;
#[cfg(target_os = "linux")]
mod numa;
#[cfg(target_os = "linux")]
mod pinning;
mod real_machines;
mod simulated;
mod sysfs;
