//! Resizing, cropping, flipping and normalising images.

mod kernel;
mod resize;
mod steps;

pub use steps::ImageSteps;
