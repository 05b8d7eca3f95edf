//! Making one batch of many samples.

use super::error::{BatchError, Result};
use ndarray::{Array, Array2, ArrayBase, Axis, Data, Dimension};

/// How to pad sequences to the longest of their batch.
///
/// # Examples
///
/// ```
/// use ndarray::array;
/// use nearfork::batch::Padding;
///
/// let padded = Padding::new(0).apply(&[vec![7, 8, 9], vec![5]]);
/// assert_eq!(padded.values, array![[7, 8, 9], [5, 0, 0]]);
/// assert_eq!(padded.mask, array![[true, true, true], [true, false, false]]);
/// assert_eq!(padded.lengths, [3, 1]);
///
/// let prompts = Padding::new(0).left().truncate(2)?.multiple_of(4)?;
/// assert_eq!(prompts.apply(&[vec![7, 8, 9], vec![5]]).values, array![[0, 0, 7, 8], [0, 0, 0, 5]]);
/// # Ok::<(), nearfork::batch::BatchError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Padding<A> {
    filler: A,
    is_left: bool,
    longest: usize,
    multiple: usize,
}

/// Sequences of one length, a row for each: see [`Padding`] for an example.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Padded<A> {
    /// The sequences and their padding.
    pub values: Array2<A>,
    /// True for a sequence's own items, and false for padding.
    pub mask: Array2<bool>,
    /// How many items of each row are its own.
    pub lengths: Vec<usize>,
}

/// Far above any hardware's tile, and low enough that rounding up cannot overflow.
const GREATEST_MULTIPLE: usize = 1 << 24;

impl<A: Clone> Padding<A> {
    /// Pads with `filler`, on the right.
    pub const fn new(filler: A) -> Self {
        Self { filler, is_left: false, longest: usize::MAX, multiple: 1 }
    }

    /// Pads on the left, as prompts for generation need.
    pub fn left(self) -> Self {
        Self { is_left: true, ..self }
    }

    /// Keeps only the first `length` items of a longer sequence.
    ///
    /// # Errors
    ///
    /// If `length` is zero.
    pub fn truncate(self, length: usize) -> Result<Self> {
        BatchError::require_positive("length to truncate to", length)?;
        Ok(Self { longest: length, ..self })
    }

    /// Rounds the width up to a multiple of `items`. To truncate to `items` too gives a fixed width.
    ///
    /// # Errors
    ///
    /// Unless `items` is from 1 to 2^24.
    pub fn multiple_of(self, items: usize) -> Result<Self> {
        let is_valid = (1..=GREATEST_MULTIPLE).contains(&items);
        BatchError::require(is_valid, "multiple to pad to", items, "from 1 to 2^24")?;
        Ok(Self { multiple: items, ..self })
    }

    /// Pads `sequences`.
    pub fn apply(&self, sequences: &[impl AsRef<[A]>]) -> Padded<A> {
        let lengths =
            Vec::from_iter(sequences.iter().map(|it| it.as_ref().len().min(self.longest)));
        let width =
            lengths.iter().max().map_or(0, |longest| longest.next_multiple_of(self.multiple));
        let shape = (lengths.len(), width);
        let cells = shape.0.saturating_mul(width);
        let (mut values, mut mask) = (Vec::with_capacity(cells), vec![false; cells]);
        for (row, (sequence, &length)) in sequences.iter().zip(&lengths).enumerate() {
            let first = row * width + if self.is_left { width - length } else { 0 };
            values.resize(first, self.filler.clone());
            values.extend_from_slice(&sequence.as_ref()[..length]);
            mask[first..first + length].fill(true);
        }
        values.resize(cells, self.filler.clone());
        Padded {
            values: Array2::from_shape_vec(shape, values).expect("it has that many cells"),
            mask: Array2::from_shape_vec(shape, mask).expect("it has that many cells"),
            lengths,
        }
    }
}

/// Joins samples of one shape along a new first axis, into a row-major array.
///
/// # Errors
///
/// If there are no samples, or their shapes differ.
///
/// # Examples
///
/// ```
/// use ndarray::array;
///
/// assert_eq!(nearfork::batch::stack(&[array![1, 2], array![3, 4]])?, array![[1, 2], [3, 4]]);
/// # Ok::<(), nearfork::batch::BatchError>(())
/// ```
pub fn stack<S, D>(samples: &[ArrayBase<S, D>]) -> Result<Array<S::Elem, D::Larger>>
where
    S: Data<Elem: Clone>,
    D: Dimension,
{
    BatchError::require_positive("number of samples", samples.len())?;
    let mut shape = samples[0].view().insert_axis(Axis(0)).raw_dim();
    shape[0] = samples.len();
    let mut cells = Vec::with_capacity(shape.size());
    for sample in samples {
        BatchError::require_shape(samples[0].shape(), sample.shape())?;
        match sample.as_slice() {
            Some(adjacent) => cells.extend_from_slice(adjacent),
            None => cells.extend(sample.iter().cloned()),
        }
    }
    Ok(Array::from_shape_vec(shape, cells).expect("it has that many cells"))
}
