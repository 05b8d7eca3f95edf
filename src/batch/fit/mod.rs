//! Transforms that are fitted to a table's columns.

mod apply;
mod chunks;
mod column;
mod float;
mod number;
mod preprocessor;
mod reader;
mod statistics;
#[cfg(feature = "serde")]
mod stored;

pub use column::{Column, Impute, Unknown};
pub use float::Float;
pub use number::{Number, Table};
pub use preprocessor::Preprocessor;
pub use statistics::Statistics;
