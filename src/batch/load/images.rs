//! The steps that a user asks for on images, and their checks.

use super::image_kernel::{Kernel, Span};
use crate::batch::error::{BatchError, Result};

/// What [`Loader::images`](super::Loader::images) does to each image: crop, flip, then normalise.
///
/// With no step set, a byte becomes `byte / 255`.
///
/// # Examples
///
/// ```
/// use ndarray::Array4;
/// use nearfork::batch::{ImageSteps, Loader, Plan};
///
/// let images = Array4::<u8>::zeros((100, 32, 32, 3));
/// let steps = ImageSteps::new().random_crop(32, 32, 4).flip(0.5).normalize(&[0.5; 3], &[0.25; 3]);
/// let loader = Loader::images(images.view(), &steps)?;
/// loader.for_each(Plan::new(0..100, 25)?.shuffle(1).epoch(0), |batch| {
///     assert_eq!(batch.features.dim(), (25, 3, 32, 32));
///     assert_eq!(batch.features[[0, 0, 0, 0]], -2.0);
/// })?;
/// # Ok::<(), nearfork::batch::BatchError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct ImageSteps {
    crop: Option<(usize, usize)>,
    padding: usize,
    flip: f64,
    mean_and_deviation: Option<(Vec<f32>, Vec<f32>)>,
}

impl ImageSteps {
    /// No steps yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `padding` black pixels on every side, then cuts out `height` x `width` at random.
    pub fn random_crop(self, height: usize, width: usize, padding: usize) -> Self {
        Self { crop: Some((height, width)), padding, ..self }
    }

    /// Swaps left and right with this `probability`.
    pub fn flip(self, probability: f64) -> Self {
        Self { flip: probability, ..self }
    }

    /// Turns a byte into `(byte / 255 - mean) / deviation`, given one of each for every channel.
    pub fn normalize(self, mean: &[f32], deviation: &[f32]) -> Self {
        Self { mean_and_deviation: Some((mean.to_vec(), deviation.to_vec())), ..self }
    }

    pub(super) fn kernel(&self, height: usize, width: usize, channels: usize) -> Result<Kernel> {
        let size = [height, width, channels];
        BatchError::require(!size.contains(&0), "size of an image", size, "at least 1 each way")?;
        let is_probability = (0.0..=1.0).contains(&self.flip);
        BatchError::require(is_probability, "probability of a flip", self.flip, "from 0 to 1")?;

        let (crop_height, crop_width) = self.crop.unwrap_or((height, width));
        let vertical = Span::new("height of the crop", height, self.padding, crop_height)?;
        let horizontal = Span::new("width of the crop", width, self.padding, crop_width)?;

        let unchanged = (vec![0.0; channels], vec![1.0; channels]);
        let (mean, deviation) = self.mean_and_deviation.as_ref().unwrap_or(&unchanged);
        let is_valid = mean.len() == channels && mean.iter().all(|mean| mean.is_finite());
        let expected = format_args!("a finite number for each of {channels} channels");
        BatchError::require(is_valid, "mean", mean, expected)?;
        let is_valid =
            deviation.len() == channels && deviation.iter().all(|&it| it.is_normal() && it > 0.0);
        let expected = format_args!("a positive number for each of {channels} channels");
        BatchError::require(is_valid, "deviation", deviation, expected)?;

        let scaling =
            |(mean, deviation): (&f32, &f32)| ((255.0 * deviation).recip(), -mean / deviation);
        let scalings = mean.iter().zip(deviation).map(scaling).collect();
        Ok(Kernel { vertical, horizontal, flip: self.flip, scalings })
    }
}
