//! Sources whose length is unknown until they have run. They fork for themselves.

mod bridge;
mod split;
mod stopwatch;
mod tree_order;
mod walk_tree;

pub use bridge::{IterBridge, ParallelBridge};
pub use split::{Split, split};
pub use walk_tree::{
    WalkTree, WalkTreePostfix, WalkTreePrefix, walk_tree, walk_tree_postfix, walk_tree_prefix,
};
