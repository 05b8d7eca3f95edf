//! Fork-join parallelism on a cache- and NUMA-aware work-stealing pool.

#![deny(unsafe_code)]

pub mod iter;
pub mod kernels;
mod pool;
pub mod prelude;
mod scheduler;

pub use iter::sources::{range, range_inclusive, slice, vec};
pub use pool::*;
