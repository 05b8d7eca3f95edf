//! Parallel iterators over arrays.

pub use crate::iter::sources::array::IntoIter;
