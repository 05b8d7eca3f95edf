//! The consumers behind the methods that end a loop.

mod aggregate;
mod fallible;
mod find;
mod try_reduce;

pub(crate) use aggregate::{Aggregate, Multiplying, Reducing, Summing};
pub(crate) use fallible::Try;
pub(crate) use find::{FindAny, FindFirst, FindLast};
pub(crate) use try_reduce::TryReducing;
