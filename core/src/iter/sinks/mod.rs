//! The consumers behind the methods that end a loop.

mod aggregate;
mod fallible;
mod feeding;
mod find;
mod try_reduce;

pub(crate) use aggregate::{Aggregate, Multiplying, Reducing, Summing};
pub(crate) use fallible::Try;
pub(crate) use feeding::{is_over, new_run, yield_after};
pub(crate) use find::{FindAny, FindFirst, FindLast};
pub(crate) use try_reduce::TryReducing;
