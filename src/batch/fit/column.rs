//! What to do with one column, and what fitting makes of that.

use super::statistics::{Moments, Statistics};
use crate::batch::error::{BatchError, Result};
use std::cmp::Reverse;

/// What a [`Preprocessor`](super::Preprocessor) does with one column: impute, then scale or encode.
///
/// A missing value is a NaN. Unless it is imputed, fitting skips it and scaling passes it through.
///
/// A column of nothing but NaN is not dropped from the output. If such a column is scaled and not
/// imputed, its offset is 0 and its scale 1.
///
/// # Examples
///
/// ```
/// use ndarray::array;
/// use nearfork::batch::{Column, Impute, Preprocessor};
///
/// let ages = array![[20.0], [f64::NAN], [30.0], [70.0]];
/// let fitted = Preprocessor::fit(ages.view(), 0..4, &[Column::min_max().impute(Impute::Median)])?;
/// assert_eq!((fitted.fill(0), fitted.scaling(0)), (Some(30.0), Some((20.0, 50.0))));
/// # Ok::<(), nearfork::batch::BatchError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Column {
    impute: Option<Impute>,
    step: Step,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    Keep,
    Standardize,
    MinMax,
    OneHot(Unknown),
}

/// What replaces a column's NaNs. In a column without a number, all but `Constant` give 0.
///
/// # Examples
///
/// ```
/// use ndarray::array;
/// use nearfork::batch::{Column, Impute, Preprocessor};
///
/// let table = array![[1.0], [1.0], [f64::NAN], [3.0], [11.0]];
/// let fit = |impute| Preprocessor::fit(table.view(), 0..5, &[Column::keep().impute(impute)]);
/// assert_eq!(fit(Impute::Mean)?.fill(0), Some(4.0));
/// assert_eq!(fit(Impute::Median)?.fill(0), Some(2.0));
/// assert_eq!(fit(Impute::MostFrequent)?.fill(0), Some(1.0));
/// assert_eq!(fit(Impute::Constant(-1.0))?.fill(0), Some(-1.0));
/// # Ok::<(), nearfork::batch::BatchError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Impute {
    /// The mean.
    Mean,
    /// The middle value, or the mean of the middle two.
    Median,
    /// The most frequent value, and of several the smallest.
    MostFrequent,
    /// This finite number.
    Constant(f64),
}

/// What one-hot encoding does with a category that fitting did not see.
///
/// # Examples
///
/// ```
/// use ndarray::{Array2, array};
/// use nearfork::batch::{BatchError, Column, Preprocessor, Unknown};
///
/// let encode_unseen = |unknown| -> Result<Array2<f32>, BatchError> {
///     let fitted = Preprocessor::fit(array![[3], [8]].view(), 0..2, &[Column::one_hot(unknown)])?;
///     fitted.transform(array![[5]].view())
/// };
/// assert_eq!(encode_unseen(Unknown::Ignore)?, array![[0.0, 0.0]]);
/// assert!(matches!(encode_unseen(Unknown::Error), Err(BatchError::UnknownCategory { .. })));
/// # Ok::<(), nearfork::batch::BatchError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Unknown {
    /// Fails with [`BatchError::UnknownCategory`].
    Error,
    /// Gives zeros.
    Ignore,
}

/// A fitted column. Its fields, and those of [`Output`], are part of the stored format.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(super) struct Fitted {
    pub(super) fill: Option<f64>,
    pub(super) output: Output,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case", deny_unknown_fields))]
pub(super) enum Output {
    Scaled {
        offset: f64,
        scale: f64,
    },
    /// The categories ascend. If `missing` is set, NaN is one more after them.
    OneHot {
        categories: Vec<f64>,
        missing: bool,
        unknown: Unknown,
    },
}

impl Column {
    /// Leaves the values as they are.
    pub const fn keep() -> Self {
        Self { impute: None, step: Step::Keep }
    }

    /// Subtracts the mean and divides by the population standard deviation.
    ///
    /// A constant column is only centred. A column of `n` numbers counts as constant if its
    /// variance is within the rounding error of computing it: `var <= n*eps*var + (n*mean*eps)^2`,
    /// where `eps` is `f64::EPSILON`.
    pub const fn standardize() -> Self {
        Self { impute: None, step: Step::Standardize }
    }

    /// Maps the fitted range to 0 to 1. Later values outside it are not clipped.
    ///
    /// A constant column is only shifted to 0. A column counts as constant if
    /// `max - min < 10 * f64::EPSILON`.
    pub const fn min_max() -> Self {
        Self { impute: None, step: Step::MinMax }
    }

    /// Makes a column of zeros and ones for each distinct value, in ascending order.
    ///
    /// If fitting sees a NaN that is not imputed, that is the last category.
    pub const fn one_hot(unknown: Unknown) -> Self {
        Self { impute: None, step: Step::OneHot(unknown) }
    }

    /// Replaces NaNs first. The rest is fitted on the column as it is after that.
    pub const fn impute(self, impute: Impute) -> Self {
        Self { impute: Some(impute), ..self }
    }

    /// Whether fitting needs the numbers themselves.
    pub(super) fn needs_rows(&self) -> bool {
        matches!(self.impute, Some(Impute::Median | Impute::MostFrequent))
            || matches!(self.step, Step::OneHot(_))
    }

    /// Refuses categories that may be several integers, each rounded to the same `f64`.
    pub(super) fn require_exact(&self, statistics: &Statistics, column: usize) -> Result<()> {
        let limit = (1u64 << f64::MANTISSA_DIGITS) as f64;
        match (self.step, statistics.range(column)) {
            (Step::OneHot(_), Some((min, max))) if max.max(-min) >= limit => {
                Err(BatchError::Inexact { column })
            }
            _ => Ok(()),
        }
    }

    /// `counts` gives each distinct number in ascending order, and how often it occurs. It is called
    /// only if the column [needs](Self::needs_rows) them.
    pub(super) fn fit<I: Iterator<Item = (f64, u64)>>(
        &self,
        statistics: &Statistics,
        column: usize,
        counts: impl Fn() -> I,
    ) -> Result<Fitted> {
        let nth = |place: u64| {
            let mut seen = 0;
            let reaches = |&(_, count): &(f64, u64)| {
                seen += count;
                seen > place
            };
            counts().find(reaches).expect("there are that many").0
        };
        let fill = self.impute.map(|impute| match (impute, statistics.columns[column]) {
            (Impute::Constant(value), _) => value,
            (_, None) => 0.0,
            (Impute::Mean, Some(moments)) => moments.mean,
            (Impute::Median, Some(Moments { count, .. })) => {
                nth((count - 1) / 2).midpoint(nth(count / 2))
            }
            (Impute::MostFrequent, _) => {
                counts().min_by_key(|&(_, count)| Reverse(count)).expect("there is a number").0
            }
        });
        if let Some(fill) = fill {
            BatchError::require(fill.is_finite(), "constant to impute", fill, "finite")?;
        }

        let gaps = statistics.rows - statistics.count(column);
        let filled = fill.and_then(|fill| Moments::repeated(fill, gaps));
        let output = match (self.step, Moments::merged(statistics.columns[column], filled)) {
            (_, Some(moments)) if !moments.is_finite() => {
                return Err(BatchError::Overflow { row: None, column });
            }
            (Step::OneHot(unknown), _) => {
                let mut categories = Vec::from_iter(counts().map(|(value, _)| value));
                if let Some(Moments { mean: fill, .. }) = filled
                    && let Err(place) = search(&categories, fill)
                {
                    categories.insert(place, fill);
                }
                Output::OneHot { categories, missing: gaps > 0 && fill.is_none(), unknown }
            }
            (Step::Keep, _) | (_, None) => Output::Scaled { offset: 0.0, scale: 1.0 },
            (Step::Standardize, Some(moments)) => {
                let scale = if is_constant(&moments) { 1.0 } else { moments.variance().sqrt() };
                Output::Scaled { offset: moments.mean, scale }
            }
            (Step::MinMax, Some(Moments { min, max, .. })) => {
                let scale = if max - min < 10.0 * f64::EPSILON { 1.0 } else { max - min };
                Output::Scaled { offset: min, scale }
            }
        };
        Ok(Fitted { fill, output })
    }
}

/// Whether the variance is within the error bound of computing it.
fn is_constant(moments: &Moments) -> bool {
    let (error, variance) = (moments.count as f64 * f64::EPSILON, moments.variance());
    variance <= error * variance + (error * moments.mean) * (error * moments.mean)
}

/// The place of `value` among ascending `categories`, or else where it would go.
#[inline]
pub(super) fn search(categories: &[f64], value: f64) -> Result<usize, usize> {
    let place = categories.partition_point(|&category| category < value);
    if categories.get(place) == Some(&value) { Ok(place) } else { Err(place) }
}

impl Output {
    pub(super) fn width(&self) -> usize {
        match self {
            Self::Scaled { .. } => 1,
            Self::OneHot { categories, missing, .. } => categories.len() + usize::from(*missing),
        }
    }
}
