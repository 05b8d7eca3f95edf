//! Fork-join parallelism on a cache- and NUMA-aware work-stealing pool.
//!
//! Fork with [`join`], spawn with [`scope`], and loop with the traits of the [`prelude`].
//! Everything in rayon's API has the same name and path here. Unlike in rayon, the calling thread
//! runs items too, and a lock may be held across a parallel call, unless that call's own jobs or a
//! broadcast need it.
//!
//! ```
//! use nearfork::prelude::*;
//!
//! let squares = || (1..=100u32).into_par_iter().map(|n| n * n).sum::<u32>();
//! assert_eq!(nearfork::join(squares, || "done"), (338_350, "done"));
//! ```

#![deny(unsafe_code)]

#[cfg(doctest)]
mod book;

pub mod array;
#[cfg(feature = "ndarray")]
pub mod batch;
pub mod kernels;
#[cfg(feature = "ndarray")]
pub mod linalg;
pub mod prelude;
pub mod speedup;

#[doc(inline)]
pub use nearfork_core::*;
