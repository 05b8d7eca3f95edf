//! Parallel iterators over std's types. The crate's root gives these modules their public paths.

#[allow(unsafe_code)]
mod owned;
pub mod range;
pub mod range_inclusive;
pub mod slice;
pub mod vec;
