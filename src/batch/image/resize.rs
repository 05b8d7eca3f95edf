//! Bilinear resizing. To shrink an image, the filter widens so that every source pixel counts.

use crate::batch::vector;
use std::ops::Range;

/// One direction of a resize, and the part of its result that is wanted.
pub(super) struct Scale {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) wanted: Range<usize>,
}

/// For each wanted pixel, the source pixels that make it and where their weights start.
struct Taps {
    sources: Vec<(Range<usize>, usize)>,
    weights: Vec<f32>,
}

impl Taps {
    fn new(Scale { from, to, wanted }: Scale) -> Self {
        let ratio = from as f64 / to as f64;
        let (reach, mut weights) = (ratio.max(1.0), Vec::new());
        let sources = wanted.map(|pixel| {
            let centre = (pixel as f64 + 0.5) * ratio;
            let source =
                (centre - reach + 0.5) as usize..((centre + reach + 0.5) as usize).min(from);
            let weight = |at: usize| (reach - (at as f64 + 0.5 - centre).abs()).max(0.0);
            let (sum, first) = (source.clone().map(weight).sum::<f64>(), weights.len());
            weights.extend(source.clone().map(|at| (weight(at) / sum) as f32));
            (source, first)
        });
        Self { sources: sources.collect(), weights }
    }

    #[inline(always)]
    fn iter(&self) -> impl Iterator<Item = (usize, &[f32])> {
        self.sources
            .iter()
            .map(|(source, first)| (source.start, &self.weights[*first..][..source.len()]))
    }
}

/// The wanted part of the resized row-major `image`. The rest is never computed.
pub(super) fn resize(image: &[u8], channels: usize, vertical: Scale, horizontal: Scale) -> Vec<u8> {
    let (line, width) = (horizontal.from * channels, horizontal.wanted.len() * channels);
    let mut output = vec![0; vertical.wanted.len() * width];
    let (down, across) = (Taps::new(vertical), Taps::new(horizontal));
    let (Some((first, _)), Some((last, _))) = (across.sources.first(), across.sources.last())
    else {
        return output;
    };
    let mut blended = vec![0.0; (last.end - first.start) * channels];
    vector::widest(
        #[inline(always)]
        || {
            for ((top, weights), output) in down.iter().zip(output.chunks_exact_mut(width)) {
                blended.fill(0.0);
                for (y, &weight) in (top..).zip(weights) {
                    let bytes = &image[y * line + first.start * channels..];
                    blended
                        .iter_mut()
                        .zip(bytes)
                        .for_each(|(sum, &it)| *sum += weight * f32::from(it));
                }
                match channels {
                    1 => blend::<1>(&across, &blended, 1, output),
                    3 => blend::<3>(&across, &blended, 3, output),
                    4 => blend::<4>(&across, &blended, 4, output),
                    _ => (0..channels).for_each(|it| {
                        blend::<1>(&across, &blended[it..], channels, &mut output[it..])
                    }),
                }
            }
        },
    );
    output
}

/// Resizes the first `N` channels of a `line` that starts at the first source pixel.
#[inline(always)]
fn blend<const N: usize>(across: &Taps, line: &[f32], channels: usize, output: &mut [u8]) {
    let origin = across.sources[0].0.start;
    for ((left, weights), pixel) in across.iter().zip(output.chunks_mut(channels)) {
        // The half makes the cast round to the nearest.
        let mut sums = [0.5; N];
        for (x, weight) in (left - origin..).zip(weights) {
            sums.iter_mut()
                .zip(&line[x * channels..][..N])
                .for_each(|(sum, it)| *sum += weight * it);
        }
        pixel[..N].copy_from_slice(&sums.map(|sum: f32| sum as u8));
    }
}
