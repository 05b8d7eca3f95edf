//! Adaptors of indexed parallel iterators.

mod enumerate;
mod tuning;
mod zip;

pub use enumerate::*;
pub use tuning::*;
pub use zip::Zip;
