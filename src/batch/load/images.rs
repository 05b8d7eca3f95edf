//! Cropping, flipping and normalising images.

use crate::batch::error::{BatchError, Result};
use crate::batch::{Cursor, RowRng, vector};
use ndarray::{ArrayView4, Axis, Ix4};
use std::ops::Range;

/// How much of the next image to fetch early. The CPU follows on by itself.
const PREFETCH_BYTES: usize = 4096;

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

        let line =
            |(mean, deviation): (&f32, &f32)| ((255.0 * deviation).recip(), -mean / deviation);
        let lines = mean.iter().zip(deviation).map(line).collect();
        Ok(Kernel { vertical, horizontal, flip: self.flip, lines })
    }
}

/// One direction of a crop.
struct Span {
    image: usize,
    padding: usize,
    crop: usize,
    placements: usize,
}

impl Span {
    fn new(name: &'static str, image: usize, padding: usize, crop: usize) -> Result<Self> {
        let most = (isize::MAX as usize - image) / 2;
        BatchError::require(padding <= most, "padding", padding, format_args!("at most {most}"))?;
        let padded = image + 2 * padding;
        let expected = format_args!("from 1 to that of the padded image, {padded}");
        BatchError::require((1..=padded).contains(&crop), name, crop, expected)?;
        Ok(Self { image, padding, crop, placements: padded - crop + 1 })
    }

    /// Places the crop. Returns the part of the image in it, and where in the crop that starts.
    fn draw(&self, rng: &mut RowRng) -> (Range<usize>, usize) {
        let start = rng.below(self.placements);
        let in_image = |padded: usize| padded.saturating_sub(self.padding).min(self.image);
        let lead = self.padding.saturating_sub(start).min(self.crop);
        (in_image(start)..in_image(start + self.crop), lead)
    }
}

/// Steps that suit one size of image.
pub(super) struct Kernel {
    vertical: Span,
    horizontal: Span,
    flip: f64,
    /// The slope and intercept of each channel's normalisation.
    lines: Vec<(f32, f32)>,
}

impl Kernel {
    pub(super) fn shape(&self, images: usize) -> Ix4 {
        Ix4(images, self.lines.len(), self.vertical.crop, self.horizontal.crop)
    }

    pub(super) fn run(
        &self,
        images: ArrayView4<'_, u8>,
        rows: &[usize],
        cursor: &Cursor,
        output: &mut [f32],
    ) {
        let mut cropped = vec![0; output.len() / rows.len()];
        for (place, output) in output.chunks_mut(cropped.len()).enumerate() {
            let next =
                rows.get(place + 1).and_then(|&row| images.index_axis(Axis(0), row).to_slice());
            vector::prefetch(next.unwrap_or_default(), PREFETCH_BYTES);
            let mut rng = RowRng::new(cursor.seed(), cursor.epoch(), rows[place], 0);
            let image = images.index_axis(Axis(0), rows[place]);
            let image = image.as_standard_layout();
            self.crop(image.as_slice().expect("it is row-major"), &mut rng, &mut cropped);
            let flips = rng.uniform() < self.flip;
            vector::widest(
                #[inline(always)]
                || {
                    // A constant stride lets the compiler use shuffles.
                    match self.lines.len() {
                        1 => self.normalize(1, &cropped, output),
                        3 => self.normalize(3, &cropped, output),
                        4 => self.normalize(4, &cropped, output),
                        channels => self.normalize(channels, &cropped, output),
                    }
                    if flips {
                        output.chunks_exact_mut(self.horizontal.crop).for_each(<[f32]>::reverse);
                    }
                },
            );
        }
    }

    fn crop(&self, image: &[u8], rng: &mut RowRng, cropped: &mut [u8]) {
        let ((ys, top), (xs, left)) = (self.vertical.draw(rng), self.horizontal.draw(rng));
        let channels = self.lines.len();
        let from = image.chunks_exact(self.horizontal.image * channels).take(ys.end).skip(ys.start);
        cropped.fill(0);
        for (from, to) in
            from.zip(cropped.chunks_exact_mut(self.horizontal.crop * channels).skip(top))
        {
            let from = &from[xs.start * channels..xs.end * channels];
            to[left * channels..][..from.len()].copy_from_slice(from);
        }
    }

    #[inline(always)]
    fn normalize(&self, channels: usize, pixels: &[u8], output: &mut [f32]) {
        let mut planes = output.chunks_exact_mut(pixels.len() / channels);
        for (channel, &(slope, intercept)) in self.lines[..channels].iter().enumerate() {
            let plane = planes.next().expect("each channel has one");
            for (cell, pixel) in plane.iter_mut().zip(pixels.chunks_exact(channels)) {
                *cell = f32::from(pixel[channel]) * slope + intercept;
            }
        }
    }
}
