//! The serial steps of the number sort, which each instruction set provides.

use super::word::{Below, Coding};

/// Functions that may need CPU features, and are otherwise safe.
pub(super) struct Table<W> {
    /// The longest slice that `sort_leaf` takes. Shorter ones need not suit `partition`.
    pub(super) leaf_len: usize,
    pub(super) sort_leaf: unsafe fn(&mut [W], Coding<W>),
    pub(super) partition: unsafe fn(&mut [W], Below<W>) -> usize,
    pub(super) is_sorted: unsafe fn(&[W], Coding<W>) -> bool,
}
