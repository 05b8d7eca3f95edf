//! Parallel iterators over slices, and parallel sorts.

mod mutable;
mod shared;

pub use crate::iter::sources::slice::*;
pub use crate::sort::Float;
pub use mutable::ParallelSliceMut;
pub use shared::ParallelSlice;
