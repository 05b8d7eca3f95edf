//! The sinks behind the methods that end a loop, such as `sum` and `find_any`. A `Sink` is the
//! engine's counterpart of rayon's `Consumer`.

mod aggregate;
mod fallible;
mod find;
mod try_reduce;

pub(crate) use aggregate::{Aggregate, Multiplying, Reducing, Summing};
pub(crate) use fallible::Try;
pub(crate) use find::{FindAny, FindFirst, FindLast};
pub(crate) use try_reduce::TryReducing;
