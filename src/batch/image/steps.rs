//! The steps that a user asks for on images, and their checks.

use super::kernel::{Kernel, Span};
use crate::batch::RowRng;
use crate::batch::error::{BatchError, Result};
use ndarray::{Array3, Array4, ArrayView3, Axis};

/// What [`Loader::images`](crate::batch::Loader::images) does to each image: resize, crop, flip, then normalise.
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
    resize: Option<Resize>,
    crop: Option<(usize, usize)>,
    is_centred: bool,
    padding: usize,
    flip: f64,
    mean_and_deviation: Option<(Vec<f32>, Vec<f32>)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Resize {
    To(usize, usize),
    Shorter(usize),
}

/// The longest side that a resize may be asked for: that of a JPEG.
const LONGEST_SIDE: usize = 65_535;

impl Resize {
    fn of(self, height: usize, width: usize) -> Result<(usize, usize)> {
        let checked = |side: usize| {
            let expected = format_args!("from 1 to {LONGEST_SIDE}");
            BatchError::require(
                (1..=LONGEST_SIDE).contains(&side),
                "side to resize to",
                side,
                expected,
            )
            .map(|()| side)
        };
        Ok(match self {
            Self::To(height, width) => (checked(height)?, checked(width)?),
            Self::Shorter(side) => {
                let (side, shorter) = (checked(side)? as u128, height.min(width) as u128);
                let scaled =
                    |it: usize| (it as u128 * side / shorter).min(isize::MAX as u128) as usize;
                (scaled(height), scaled(width))
            }
        })
    }
}

impl ImageSteps {
    /// No steps yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Resizes to `height` x `width`, bilinearly and with antialiasing, as Pillow and torchvision do.
    ///
    /// # Examples
    ///
    /// ```
    /// use ndarray::array;
    /// use nearfork::batch::{ImageSteps, RowRng};
    ///
    /// // One row of two grey pixels becomes one of four.
    /// let grey = array![[[0], [200]]];
    /// let image = ImageSteps::new().resize(1, 4).apply(grey.view(), &mut RowRng::new(0, 0, 0))?;
    /// assert_eq!(image.mapv(|cell| (cell * 255.0).round()), array![[[0.0, 50.0, 150.0, 200.0]]]);
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn resize(self, height: usize, width: usize) -> Self {
        Self { resize: Some(Resize::To(height, width)), ..self }
    }

    /// Like [`resize`](Self::resize), but to a shorter side of `side`, with the proportions kept.
    pub fn resize_shorter(self, side: usize) -> Self {
        Self { resize: Some(Resize::Shorter(side)), ..self }
    }

    /// Cuts `height` x `width` out of the middle, in place of a random crop.
    ///
    /// # Examples
    ///
    /// ```
    /// use ndarray::Array3;
    /// use nearfork::batch::{ImageSteps, RowRng};
    ///
    /// let validation = ImageSteps::new().resize_shorter(32).center_crop(28, 28);
    /// let white = Array3::from_elem((48, 64, 3), 255);
    /// let image = validation.apply(white.view(), &mut RowRng::new(0, 0, 0))?;
    /// assert_eq!(image, Array3::from_elem((3, 28, 28), 1.0_f32));
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn center_crop(self, height: usize, width: usize) -> Self {
        Self { is_centred: true, ..self.random_crop(height, width, 0) }
    }

    /// Adds `padding` black pixels on every side, then cuts out `height` x `width` at random.
    pub fn random_crop(self, height: usize, width: usize, padding: usize) -> Self {
        Self { crop: Some((height, width)), is_centred: false, padding, ..self }
    }

    /// Swaps left and right with this `probability`.
    pub fn flip(self, probability: f64) -> Self {
        Self { flip: probability, ..self }
    }

    /// Turns a byte into `(byte / 255 - mean) / deviation`, given one of each for every channel.
    pub fn normalize(self, mean: &[f32], deviation: &[f32]) -> Self {
        Self { mean_and_deviation: Some((mean.to_vec(), deviation.to_vec())), ..self }
    }

    /// Takes one decoded `image` of H x W x C bytes through the steps, to C x H x W.
    ///
    /// Call it in [`Loader::samples`](crate::batch::Loader::samples) for images of different sizes.
    ///
    /// # Errors
    ///
    /// If a step's argument is out of range or does not suit the size of the image.
    ///
    /// # Examples
    ///
    /// ```
    /// use ndarray::Array3;
    /// use nearfork::batch::{ImageSteps, Loader, Plan, stack};
    ///
    /// let decode = |row: usize| Array3::<u8>::zeros((40 + row, 60, 3));
    /// let steps = ImageSteps::new().resize_shorter(32).center_crop(28, 28);
    /// let loader = Loader::samples(
    ///     8,
    ///     |row, random| Ok(steps.apply(decode(row).view(), random)?),
    ///     |images| Ok(stack(&images)?),
    /// );
    /// loader.for_each(Plan::new(0..8, 4)?.epoch(0), |it| assert_eq!(it.features.dim(), (4, 3, 28, 28)))?;
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn apply(&self, image: ArrayView3<'_, u8>, random: &mut RowRng) -> Result<Array3<f32>> {
        let (height, width, channels) = image.dim();
        let kernel = self.kernel(height, width, channels)?;
        let (mut output, choice) = (Array4::zeros(kernel.shape(1)), kernel.choose(random));
        let cells = output.as_slice_mut().expect("it is row-major");
        kernel.run(image.insert_axis(Axis(0)), &[0], &|_| choice.clone(), cells);
        Ok(output.remove_axis(Axis(0)))
    }

    pub(in crate::batch) fn kernel(
        &self,
        height: usize,
        width: usize,
        channels: usize,
    ) -> Result<Kernel> {
        let size = [height, width, channels];
        BatchError::require(!size.contains(&0), "size of an image", size, "at least 1 each way")?;
        let is_probability = (0.0..=1.0).contains(&self.flip);
        BatchError::require(is_probability, "probability of a flip", self.flip, "from 0 to 1")?;

        let given = (height, width);
        let (height, width) = self.resize.map_or(Ok(given), |resize| resize.of(height, width))?;
        let resizes_from = Some(given).filter(|&given| given != (height, width));
        let (crop_height, crop_width) = self.crop.unwrap_or((height, width));
        let placed = |span: Span| if self.is_centred { span.centred() } else { span };
        let vertical = placed(Span::new("height of the crop", height, self.padding, crop_height)?);
        let horizontal = placed(Span::new("width of the crop", width, self.padding, crop_width)?);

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
        Ok(Kernel { resizes_from, vertical, horizontal, flip: self.flip, scalings })
    }
}
