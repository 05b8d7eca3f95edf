//! The scheduler, pools, parallel iterators and sorts of nearfork.
//!
//! Programs depend on `nearfork`, which offers everything here under the same paths. This crate is
//! separate so that the packages that replace rayon in `[patch]` can use it. They cannot use
//! `nearfork`, because that depends on ndarray, which depends on rayon.

#![deny(unsafe_code)]

#[doc(hidden)]
#[path = "internal.rs"]
pub mod __internal;
#[allow(unsafe_code)]
mod cpu_time;
mod environment;
pub mod iter;
mod parcel;
pub mod placed;
mod pool;
pub mod prelude;
mod scheduler;
mod simd;
pub mod slice;
mod sort;
pub mod topology;

pub use iter::sources::{
    array, collections, option, range, range_inclusive, result, str, string, vec,
};
pub use pool::*;
