//! Why a topology could not be made.

use std::fmt;
use std::io;
use std::path::PathBuf;

/// Why a topology could not be read, built or narrowed.
///
/// # Examples
///
/// ```
/// use nearfork::topology::{Topology, TopologyError};
///
/// let outcome = Topology::flat(2).only_cpus(&[5]);
/// assert!(matches!(outcome, Err(TopologyError::UnusableCpu { cpu: 5, .. })));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TopologyError {
    /// A CPU was named that does not exist, is offline or is forbidden.
    #[non_exhaustive]
    UnusableCpu {
        /// The CPU that was named.
        cpu: usize,
        /// The CPUs that could have been.
        usable: Vec<usize>,
    },
    /// A node was named that does not exist or has no usable CPU.
    #[non_exhaustive]
    UnusableNode {
        /// The node that was named.
        node: usize,
        /// The nodes that could have been.
        usable: Vec<usize>,
    },
    /// The list of CPUs was empty.
    #[non_exhaustive]
    NoCpuChosen {
        /// The CPUs that could have been named.
        usable: Vec<usize>,
    },
    /// The list of nodes was empty.
    #[non_exhaustive]
    NoNodeChosen {
        /// The nodes that could have been named.
        usable: Vec<usize>,
    },
    /// Dividing the cores would have left one part with none.
    #[non_exhaustive]
    CannotSplit {
        /// How many cores the first part was to have.
        asked: usize,
        /// How many there are.
        cores: usize,
    },
    /// The folder to read a machine from could not be opened.
    #[non_exhaustive]
    UnreadableRoot {
        /// The folder.
        root: PathBuf,
        /// What the system said.
        cause: io::ErrorKind,
    },
    /// A hand-made machine is impossible.
    #[non_exhaustive]
    Inconsistent {
        /// What is wrong with it.
        reason: String,
    },
}

impl fmt::Display for TopologyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnusableCpu { cpu, usable } => {
                write!(f, "CPU {cpu} is not usable; the usable CPUs are {}", Ranges(usable))
            }
            Self::UnusableNode { node, usable } => {
                write!(f, "node {node} is not usable; the usable nodes are {}", Ranges(usable))
            }
            Self::NoCpuChosen { usable } => {
                write!(f, "the list of CPUs is empty; the usable CPUs are {}", Ranges(usable))
            }
            Self::NoNodeChosen { usable } => {
                write!(f, "the list of nodes is empty; the usable nodes are {}", Ranges(usable))
            }
            Self::CannotSplit { asked, cores } => {
                write!(f, "cannot split off {asked} of {cores} cores: each part needs at least one")
            }
            Self::UnreadableRoot { root, cause } => {
                write!(f, "cannot read a machine from {}: {cause}", root.display())
            }
            Self::Inconsistent { reason } => write!(f, "impossible topology: {reason}"),
        }
    }
}

impl std::error::Error for TopologyError {}

/// Shows sorted ids as the kernel does: `0-3,8`.
struct Ranges<'a>(&'a [usize]);

impl fmt::Display for Ranges<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, run) in self.0.chunk_by(|a, b| b - a == 1).enumerate() {
            write!(f, "{}{}", if index == 0 { "" } else { "," }, run[0])?;
            if let [_, .., last] = run {
                write!(f, "-{last}")?;
            }
        }
        Ok(())
    }
}
