//! What the machine looks like: its usable CPUs, and the cores, caches and NUMA nodes they share.
//!
//! ```
//! use nearfork::topology::Topology;
//!
//! let machine = Topology::current();
//! for node in machine.nodes() {
//!     println!("node {} has CPUs {:?}", node.id(), node.cpus());
//! }
//! assert!(machine.parallelism() <= machine.cpus().len());
//! ```

mod builder;
mod description;
mod distance;
mod error;
mod machine;
#[allow(unsafe_code)]
pub(crate) mod os;
mod placement;
mod subset;
mod sysfs;

pub use builder::TopologyBuilder;
pub use distance::Distance;
pub use error::TopologyError;
pub use machine::{Cache, Node, Topology};
