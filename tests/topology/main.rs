//! Reading, describing and using a machine's topology.

#[path = "../../examples/topology.rs"]
#[allow(dead_code)]
mod example;
#[path = "../support/mod.rs"]
mod support;
mod tree;

mod cgroups;
mod damage;
mod hand_made;
mod real_machines;
mod sysfs;
