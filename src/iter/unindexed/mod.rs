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

use super::engine::{Position, Sink};

/// Runs `body` with an accumulator of its own, as a thief must.
fn new_run<T, S: Sink<T>>(
    sink: &S,
    at: &Position<'_>,
    body: impl FnOnce(S::Acc) -> S::Acc,
) -> S::Out {
    at.guard(|| sink.finish(body(sink.start(at)), at))
}

/// Whether the items from `at` on can be left alone.
#[inline]
fn is_over<T, S: Sink<T>>(sink: &S, acc: &S::Acc, at: &Position<'_>) -> bool {
    at.is_abandoned() || sink.is_full(acc, at)
}
