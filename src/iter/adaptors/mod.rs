//! Adaptors of any parallel iterator.

mod elementwise;
mod flat_map;
mod fold;

pub use elementwise::*;
pub use flat_map::*;
pub use fold::*;
