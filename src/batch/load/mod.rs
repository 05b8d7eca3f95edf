//! Building batches in parallel, and delivering them in order.

mod batches;
mod image_kernel;
mod images;
mod loader;
mod sources;
mod spares;
mod steps;

pub use batches::Batches;
pub use images::ImageSteps;
pub use loader::{Batch, Loader};
