//! Parallel iterators over std's types. The crate's root gives these modules their public paths.

pub mod array;
pub mod collections;
pub(super) mod declare;
mod delimited;
pub(super) mod drain;
pub mod option;
#[allow(unsafe_code)]
mod owned;
pub mod range;
pub mod range_inclusive;
pub(super) mod repeat;
pub mod result;
pub(crate) mod slice;
pub(super) mod steps;
pub mod str;
pub mod string;
pub mod vec;
