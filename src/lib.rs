//! Fork-join parallelism on a cache- and NUMA-aware work-stealing pool.

#![deny(unsafe_code)]

#[cfg(doctest)]
mod book;

pub mod array;
#[cfg(feature = "ndarray")]
pub mod batch;
pub mod iter;
pub mod kernels;
#[cfg(feature = "ndarray")]
pub mod linalg;
pub mod placed;
mod pool;
pub mod prelude;
mod scheduler;
mod simd;
mod sort;
pub mod speedup;
pub mod topology;

pub use iter::sources::{
    collections, option, range, range_inclusive, result, slice, str, string, vec,
};
pub use pool::*;
