//! Sources whose length is unknown until they have run. The engine's driver cuts `split`;
//! `par_bridge` and the tree walks make their own forks.

mod bridge;
mod split;
mod tree_order;
mod walk_tree;

pub use bridge::{IterBridge, ParallelBridge};
pub use split::{Split, split};
pub use walk_tree::{
    WalkTree, WalkTreePostfix, WalkTreePrefix, walk_tree, walk_tree_postfix, walk_tree_prefix,
};
