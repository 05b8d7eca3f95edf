//! Counts, means, variances and ranges that can be merged.

use super::Number;
use super::reader::RowReader;
use crate::batch::error::{BatchError, Result};
use crate::batch::{Rows, vector};
use ndarray::ArrayView2;
use std::ops::Range;

/// Rows summed in one piece: few enough to be in the cache for a second pass.
const BLOCK: usize = 256;

/// The count, mean, variance and range of each column of a table, without its NaNs.
///
/// To fit a [`Preprocessor`](super::Preprocessor) on data that is spread over machines, take
/// `Statistics::of` each part, `merge` the results, and call `Preprocessor::from_statistics`. The
/// same parts merged in the same order give the same bits. Statistics are not enough for one-hot
/// columns, medians or most frequent values.
///
/// # Examples
///
/// ```
/// use ndarray::array;
/// use nearfork::batch::{Column, Preprocessor, Statistics};
///
/// let mut all = Statistics::of(array![[1.0], [f64::NAN]].view(), 0..2)?;
/// all.merge(&Statistics::of(array![[5.0]].view(), 0..1)?)?;
/// assert_eq!((all.rows(), all.width(), all.range(0)), (3, 1, Some((1.0, 5.0))));
/// assert_eq!((all.count(0), all.mean(0), all.variance(0)), (2, Some(3.0), Some(4.0)));
///
/// let fitted = Preprocessor::from_statistics(&all, &[Column::standardize()])?;
/// assert_eq!(fitted.scaling(0), Some((3.0, 2.0)));
/// # Ok::<(), nearfork::batch::BatchError>(())
/// ```
///
/// # Panics
///
/// Every method that takes a `column` panics if there is no such column.
#[derive(Clone, Debug, PartialEq)]
pub struct Statistics {
    pub(super) rows: u64,
    /// `None` for a column without a number.
    pub(super) columns: Vec<Option<Moments>>,
}

/// A summary of one number or more. Its fields are part of the stored format.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(super) struct Moments {
    pub(super) count: u64,
    pub(super) mean: f64,
    /// The sum of the squared distances from the mean.
    pub(super) squares: f64,
    pub(super) min: f64,
    pub(super) max: f64,
}

impl Moments {
    pub(super) fn repeated(value: f64, count: u64) -> Option<Self> {
        (count > 0).then_some(Self { count, mean: value, squares: 0.0, min: value, max: value })
    }

    /// The update of Chan, Golub and LeVeque, which subtracts no two large sums.
    pub(super) fn merged(a: Option<Self>, b: Option<Self>) -> Option<Self> {
        let (Some(a), Some(b)) = (a, b) else { return a.or(b) };
        let count = a.count + b.count;
        let (gap, share) = (b.mean - a.mean, b.count as f64 / count as f64);
        let (min, max) = (lesser(a.min, b.min), greater(a.max, b.max));
        let squares = a.squares + b.squares + gap * gap * (a.count as f64 * share);
        Some(Self { count, mean: (a.mean + gap * share).clamp(min, max), squares, min, max })
    }

    pub(super) fn variance(&self) -> f64 {
        self.squares / self.count as f64
    }

    pub(super) fn is_finite(&self) -> bool {
        [self.mean, self.squares, self.min, self.max].iter().all(|value| value.is_finite())
    }
}

// Unlike `f64::min` and `max`, these choose between 0.0 and -0.0 alike on every CPU.
#[inline(always)]
fn lesser(so_far: f64, value: f64) -> f64 {
    if value < so_far { value } else { so_far }
}

#[inline(always)]
fn greater(so_far: f64, value: f64) -> f64 {
    if value > so_far { value } else { so_far }
}

impl Statistics {
    /// Summarises the chosen `rows` of `table` in parallel, with the same bits on any thread count.
    ///
    /// # Errors
    ///
    /// If a row is beyond the table, a cell is infinite, or a variance overflows.
    pub fn of<A>(
        table: ArrayView2<'_, impl Number<A> + Sync>,
        rows: impl Into<Rows>,
    ) -> Result<Self> {
        let rows = rows.into();
        rows.require_within(table.nrows())?;
        let summarise = |places: Range<usize>| {
            let block = Vec::from_iter(places.map(|place| rows.get(place)));
            vector::widest(
                #[inline(always)]
                || Self::of_block(table, &block),
            )
        };
        Self::by_halves(0..rows.len(), &summarise).checked().map_err(|overflow| {
            let infinite = rows.iter().find_map(|row| {
                let column = table.row(row).iter().position(|&cell| cell.to_f64().is_infinite())?;
                Some(BatchError::Infinite { row, column })
            });
            infinite.unwrap_or(overflow)
        })
    }

    /// Adds the rows that `other` summarises.
    ///
    /// # Errors
    ///
    /// If the widths differ, or a variance overflows. Nothing is changed then.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        BatchError::require_width(self.width(), other.width())?;
        let fits = self.rows.checked_add(other.rows).is_some();
        BatchError::require(fits, "number of rows to add", other.rows, "small enough to count")?;
        *self = self.clone().merged(other).checked()?;
        Ok(())
    }

    /// The number of rows, with or without NaNs.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// How many cells of `column` are not NaN.
    pub fn count(&self, column: usize) -> u64 {
        self.columns[column].map_or(0, |moments| moments.count)
    }

    /// The mean of `column`, if it has a number.
    pub fn mean(&self, column: usize) -> Option<f64> {
        self.columns[column].map(|moments| moments.mean)
    }

    /// The population variance of `column`, if it has a number.
    pub fn variance(&self, column: usize) -> Option<f64> {
        self.columns[column].map(|moments| moments.variance())
    }

    /// The least and the greatest number of `column`, if it has one.
    pub fn range(&self, column: usize) -> Option<(f64, f64)> {
        self.columns[column].map(|moments| (moments.min, moments.max))
    }

    /// The shape of this tree, and so each rounding, depends on the number of rows alone.
    fn by_halves(places: Range<usize>, summarise: &(dyn Fn(Range<usize>) -> Self + Sync)) -> Self {
        if places.len() <= BLOCK {
            return summarise(places);
        }
        let middle = places.start + (places.len() / 2).next_multiple_of(BLOCK);
        let (left, right) = crate::join(
            || Self::by_halves(places.start..middle, summarise),
            || Self::by_halves(middle..places.end, summarise),
        );
        left.merged(&right)
    }

    /// Two passes, each vectorised across the columns. The second also corrects the first's mean.
    #[inline(always)]
    fn of_block<M, A: Number<M>>(table: ArrayView2<'_, A>, rows: &[usize]) -> Self {
        let (width, mut reader) = (table.ncols(), RowReader::new(table));
        let (mut counts, mut means) = (vec![0.0; width], vec![0.0; width]);
        let (mut mins, mut maxes) = (vec![f64::INFINITY; width], vec![f64::NEG_INFINITY; width]);
        for place in 0..rows.len() {
            let cells = &reader.read(rows, place)[..width];
            for column in 0..width {
                let value: f64 = cells[column].to_f64();
                counts[column] += if value.is_nan() { 0.0 } else { 1.0 };
                means[column] += if value.is_nan() { 0.0 } else { value };
                mins[column] = lesser(mins[column], value);
                maxes[column] = greater(maxes[column], value);
            }
        }
        for column in 0..width {
            means[column] =
                lesser(maxes[column], greater(mins[column], means[column] / counts[column]));
        }

        let (mut gaps, mut squares) = (vec![0.0; width], vec![0.0; width]);
        for place in 0..rows.len() {
            let cells = &reader.read(rows, place)[..width];
            for column in 0..width {
                let value: f64 = cells[column].to_f64();
                let gap = if value.is_nan() { 0.0 } else { value - means[column] };
                gaps[column] += gap;
                squares[column] += gap * gap;
            }
        }

        let moments = |column: usize| {
            let (count, min, max) = (counts[column], mins[column], maxes[column]);
            let correction = gaps[column] / count;
            let squares = squares[column] - correction * gaps[column];
            (count > 0.0).then(|| Moments {
                count: count as u64,
                mean: (means[column] + correction).clamp(min, max),
                squares: greater(squares, 0.0),
                min,
                max,
            })
        };
        Self { rows: rows.len() as u64, columns: (0..width).map(moments).collect() }
    }

    fn merged(mut self, other: &Self) -> Self {
        self.rows += other.rows;
        for (own, &other) in self.columns.iter_mut().zip(&other.columns) {
            *own = Moments::merged(*own, other);
        }
        self
    }

    fn checked(self) -> Result<Self> {
        match self.columns.iter().position(|column| column.is_some_and(|it| !it.is_finite())) {
            Some(column) => Err(BatchError::Overflow { row: None, column }),
            None => Ok(self),
        }
    }
}
