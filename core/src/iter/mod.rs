//! Parallel iterators that choose their own splits.
//!
//! Bring the traits into scope with `use nearfork::prelude::*`, and write `par_iter()` for
//! `iter()`. By default a loop starts at once on the calling thread and times itself as it goes: a
//! small one costs about what the serial loop does, and a large one is shared among the pool's
//! threads.
//!
//! ```
//! use nearfork::prelude::*;
//!
//! let readings = [3.0, -1.0, 4.0, -1.0, 5.0];
//! let energy: f64 = readings.par_iter().filter(|x| **x > 0.0).map(|x| x * x).sum();
//! assert_eq!(energy, 50.0);
//! ```

mod adaptors;
pub(crate) mod collect;
mod convert;
mod custom;
pub(crate) mod engine;
mod indexed;
mod indexed_adaptors;
mod parallel;
pub mod plumbing;
mod scan;
mod sinks;
pub(crate) mod sources;
mod unindexed;

pub use adaptors::*;
pub use collect::{FromParallelIterator, ParallelExtend};
pub use convert::{IntoParallelIterator, IntoParallelRefIterator, IntoParallelRefMutIterator};
pub use custom::{FromSource, IndexedSource, from_source};
pub use either::Either;
pub use indexed::IndexedParallelIterator;
pub use indexed_adaptors::*;
pub use parallel::ParallelIterator;
pub use scan::ParallelScan;
pub use sources::drain::{ParallelDrainFull, ParallelDrainRange};
#[allow(deprecated)]
pub use sources::repeat::repeatn;
pub use sources::repeat::{Empty, Once, Repeat, RepeatN, empty, once, repeat, repeat_n};
pub use unindexed::*;
