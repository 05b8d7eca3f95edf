//! Building batches in parallel, and delivering them in order.

mod batches;
mod loader;
mod sources;
mod spares;
mod steps;

pub use batches::Batches;
pub use loader::{Batch, Loader};
