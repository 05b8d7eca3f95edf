//! The consumers behind the methods that end a loop.

mod aggregate;
mod find;

pub(crate) use aggregate::{Aggregate, Reducing, Summing};
pub(crate) use find::FindFirst;
