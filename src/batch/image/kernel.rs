//! Cropping, flipping and normalising images.
//!
//! The kernel works on an image in bands of lines that fit the L1 cache, and meanwhile prefetches
//! the next band's input and output. A large batch fits no cache, so each store would otherwise
//! wait for memory.

use super::resize::{Scale, resize};
use crate::batch::RowRng;
use crate::batch::error::{BatchError, Result};
use crate::batch::vector::{self, prefetch};
use ndarray::{ArrayView4, Axis, Dimension, Ix4};
use std::ops::Range;

const BAND_PIXELS: usize = 512;

/// The most to fetch early in one place. The CPU follows on by itself.
const PREFETCH_BYTES: usize = 4096;

/// One direction of a crop.
pub(super) struct Span {
    image: usize,
    padding: usize,
    crop: usize,
    /// The crop starts at one of `placements` positions, from `first` on.
    first: usize,
    placements: usize,
}

impl Span {
    pub(super) fn new(
        name: &'static str,
        image: usize,
        padding: usize,
        crop: usize,
    ) -> Result<Self> {
        let most = (isize::MAX as usize - image) / 2;
        BatchError::require(padding <= most, "padding", padding, format_args!("at most {most}"))?;
        let padded = image + 2 * padding;
        let expected = format_args!("from 1 to that of the padded image, {padded}");
        BatchError::require((1..=padded).contains(&crop), name, crop, expected)?;
        Ok(Self { image, padding, crop, first: 0, placements: padded - crop + 1 })
    }

    /// Fixes the crop in the middle. An odd margin is halved to the even number, as in torchvision.
    pub(super) fn centred(self) -> Self {
        let margin = self.placements - 1;
        Self { first: margin / 2 + usize::from(margin % 4 == 3), placements: 1, ..self }
    }

    /// Places the crop. Returns the part of the image in it, and where in the crop that starts.
    fn draw(&self, rng: &mut RowRng) -> (Range<usize>, usize) {
        let start = self.first + rng.below(self.placements);
        let in_image = |padded: usize| padded.saturating_sub(self.padding).min(self.image);
        let lead = self.padding.saturating_sub(start).min(self.crop);
        (in_image(start)..in_image(start + self.crop), lead)
    }
}

/// Steps that suit one size of image.
pub(in crate::batch) struct Kernel {
    /// The height and width of an image, if it is resized to those of the spans.
    pub(super) resizes_from: Option<(usize, usize)>,
    pub(super) vertical: Span,
    pub(super) horizontal: Span,
    pub(super) flip: f64,
    /// The slope and intercept of each channel's normalisation.
    pub(super) scalings: Vec<(f32, f32)>,
}

/// The random choices for one image.
#[derive(Clone)]
pub(in crate::batch) struct Choice {
    vertical: (Range<usize>, usize),
    horizontal: (Range<usize>, usize),
    flips: bool,
    /// The width of the image that the spans lie in.
    width: usize,
}

impl Kernel {
    pub(in crate::batch) fn shape(&self, images: usize) -> Ix4 {
        Ix4(images, self.scalings.len(), self.vertical.crop, self.horizontal.crop)
    }

    pub(in crate::batch) fn row_bytes(&self) -> usize {
        self.shape(1).size_checked().map_or(usize::MAX, |it| it.saturating_mul(size_of::<f32>()))
    }

    /// `choose` gets the place of an image among the `rows`.
    pub(in crate::batch) fn run(
        &self,
        images: ArrayView4<'_, u8>,
        rows: &[usize],
        choose: &dyn Fn(usize) -> Choice,
        output: &mut [f32],
    ) {
        let (height, width) = (self.vertical.crop, self.horizontal.crop);
        let (channels, band_lines) = (self.scalings.len(), (BAND_PIXELS / width).clamp(1, height));
        let mut band = vec![0; band_lines * width * channels];
        let source_bytes = band_lines * self.horizontal.image * channels;
        let image_at = |row| images.index_axis(Axis(0), row);
        let bytes_of = |&row: &usize| image_at(row).to_slice().unwrap_or_default();
        // In one burst, because the CPU then walks the page tables for several images at once.
        for bytes in rows.iter().map(bytes_of) {
            prefetch(bytes, 1);
            prefetch(&bytes[bytes.len().saturating_sub(1)..], 1);
        }
        for (place, &row) in rows.iter().enumerate() {
            let (image, mut choice) = (image_at(row), choose(place));
            let image = image.as_standard_layout();
            let image = image.as_slice().expect("it is row-major");
            let resized = self.resizes_from.map(|size| self.resized(image, size, &mut choice));
            let image = resized.as_deref().unwrap_or(image);
            for first in (0..height).step_by(band_lines) {
                let next = if first + band_lines < height {
                    self.lines_from(image, &choice, first + band_lines)
                } else {
                    rows.get(place + 1).map(bytes_of).unwrap_or_default()
                };
                prefetch(next, source_bytes.min(PREFETCH_BYTES));
                let band = &mut band[..band_lines.min(height - first) * width * channels];
                self.crop(image, &choice, first, band);
                let output = &mut output[(place * channels * height + first) * width..];
                vector::widest(
                    #[inline(always)]
                    // A constant stride lets the compiler use shuffles.
                    || match channels {
                        1 => self.normalize(1, band, choice.flips, output),
                        3 => self.normalize(3, band, choice.flips, output),
                        4 => self.normalize(4, band, choice.flips, output),
                        _ => self.normalize(channels, band, choice.flips, output),
                    },
                );
            }
        }
    }

    /// The book fixes the order of the draws.
    #[inline]
    pub(in crate::batch) fn choose(&self, rng: &mut RowRng) -> Choice {
        let (vertical, horizontal) = (self.vertical.draw(rng), self.horizontal.draw(rng));
        Choice {
            vertical,
            horizontal,
            flips: rng.uniform() < self.flip,
            width: self.horizontal.image,
        }
    }

    /// Resizes only what the crop takes, and makes `choice` refer to that.
    fn resized(
        &self,
        image: &[u8],
        (height, width): (usize, usize),
        choice: &mut Choice,
    ) -> Vec<u8> {
        let scale = |from, span: &Span, part: &mut Range<usize>| Scale {
            from,
            to: span.image,
            wanted: std::mem::replace(part, 0..part.len()),
        };
        let vertical = scale(height, &self.vertical, &mut choice.vertical.0);
        let horizontal = scale(width, &self.horizontal, &mut choice.horizontal.0);
        choice.width = horizontal.wanted.len();
        resize(image, self.scalings.len(), vertical, horizontal)
    }

    /// The whole lines of `image` that the crop takes from its line `first` on.
    fn lines_from<'a>(&self, image: &'a [u8], choice: &Choice, first: usize) -> &'a [u8] {
        let ((ys, top), line) = (&choice.vertical, choice.width * self.scalings.len());
        &image[(ys.start + first.saturating_sub(*top)).min(ys.end) * line..ys.end * line]
    }

    /// Fills `band` with the lines of the crop from `first` on.
    ///
    /// For a flip they go from the bottom up: the band read backwards then has each line mirrored.
    fn crop(&self, image: &[u8], choice: &Choice, first: usize, band: &mut [u8]) {
        let Choice { vertical: (_, top), horizontal: (xs, left), flips, width } = choice;
        let channels = self.scalings.len();
        let (line, crop_line) = (width * channels, self.horizontal.crop * channels);
        let lines = band.len() / crop_line;
        band.fill(0);
        let source = self.lines_from(image, choice, first).chunks_exact(line.max(1));
        for (y, from) in (top.saturating_sub(first)..lines).zip(source) {
            let y = if *flips { lines - 1 - y } else { y };
            let from = &from[xs.start * channels..xs.end * channels];
            band[y * crop_line + left * channels..][..from.len()].copy_from_slice(from);
        }
    }

    /// Writes a band to each channel's plane. `output` starts at its place in the first of them.
    #[inline(always)]
    fn normalize(&self, channels: usize, band: &[u8], flips: bool, output: &mut [f32]) {
        let (plane, len) = (self.vertical.crop * self.horizontal.crop, band.len() / channels);
        for (channel, &(slope, intercept)) in self.scalings[..channels].iter().enumerate() {
            let (cells, later) = output[channel * plane..].split_at_mut(len);
            prefetch(later, size_of_val(cells).min(PREFETCH_BYTES));
            let scaled = |pixel: &[u8]| f32::from(pixel[channel]) * slope + intercept;
            let pixels = band.chunks_exact(channels);
            if flips {
                for (cell, pixel) in cells.iter_mut().rev().zip(pixels) {
                    *cell = scaled(pixel);
                }
            } else {
                for (cell, pixel) in cells.iter_mut().zip(pixels) {
                    *cell = scaled(pixel);
                }
            }
        }
    }
}
