//! A fitted transform of a whole table.

use super::apply::Program;
use super::column::{Fitted, Output};
use super::number::{counted, require_exact, sorted_numbers};
use super::{Column, Float, Number, Statistics, Unknown};
use crate::batch::Rows;
use crate::batch::error::{BatchError, Result};
use crate::prelude::*;
use ndarray::{Array2, ArrayView1, ArrayView2, s};
use std::{cell::LazyCell, fmt, sync::Arc};

/// The output cells that make a piece of work worth stealing.
const CELLS_PER_JOB: usize = 1 << 15;

/// Imputes, scales and one-hot encodes the columns of a table, in one pass.
///
/// The output keeps the order of the columns, with each one-hot column widened in its place. Clones
/// share the fitted values.
///
/// All arithmetic is in `f64`, and an `f32` output is rounded once, at the end. The bits do not
/// depend on the thread count, the array's layout or the CPU's vector instructions.
///
/// # Examples
///
/// ```
/// use ndarray::{Array2, array};
/// use nearfork::batch::{Column, Impute, Preprocessor, Unknown};
///
/// let table = array![[10.0, 7.0], [f64::NAN, 3.0], [30.0, 7.0]];
/// let columns = [Column::min_max().impute(Impute::Mean), Column::one_hot(Unknown::Error)];
/// let fitted = Preprocessor::fit(table.view(), 0..3, &columns)?;
/// assert_eq!((fitted.input_width(), fitted.output_width()), (2, 3));
///
/// let features: Array2<f32> = fitted.transform(table.view())?;
/// assert_eq!(features, array![[0.0, 0.0, 1.0], [0.5, 1.0, 0.0], [1.0, 0.0, 1.0]]);
/// assert_eq!(fitted.inverse(features.view())?, array![[10.0, 7.0], [20.0, 3.0], [30.0, 7.0]]);
/// # Ok::<(), nearfork::batch::BatchError>(())
/// ```
///
/// # Panics
///
/// Every method that takes a `column` panics if the input has no such column.
#[derive(Clone)]
pub struct Preprocessor(Arc<Program>);

impl Preprocessor {
    /// Fits `columns`, one for each of the table's, on the chosen `rows`.
    ///
    /// It runs in parallel, and gives the same bits on any number of threads. A median, a most
    /// frequent value or categories take a copy of their column while it is fitted.
    ///
    /// # Errors
    ///
    /// If there are no rows, or for any cause that [`Statistics::of`] has. If the table has not as
    /// many columns as `columns`, a constant to impute is not finite, or a one-hot column has
    /// integers of 2^53 or more.
    ///
    /// # Examples
    ///
    /// ```
    /// use ndarray::array;
    /// use nearfork::batch::{Column, Preprocessor};
    ///
    /// // The last row is held out, and so leaves no trace in the fit.
    /// let table = array![[1.0], [5.0], [1000.0]];
    /// let fitted = Preprocessor::fit(table.view(), 0..2, &[Column::standardize()])?;
    /// assert_eq!(fitted.scaling(0), Some((3.0, 2.0)));
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn fit<A>(
        table: ArrayView2<'_, impl Number<A> + Sync>,
        rows: impl Into<Rows>,
        columns: &[Column],
    ) -> Result<Self> {
        BatchError::require_width(columns.len(), table.ncols())?;
        let rows = rows.into();
        let statistics = Statistics::of(table, &rows)?;
        require_exact(table, &statistics, columns)?;
        Self::fit_columns(&statistics, columns, &|index, column| {
            let sorted =
                LazyCell::new(|| sorted_numbers(rows.iter().map(|row| table[[row, index]])));
            column.fit(&statistics, index, || counted(&sorted))
        })
    }

    /// Fits `columns` on the data that `statistics` summarise.
    ///
    /// # Errors
    ///
    /// As [`fit`](Self::fit); or if a column is one-hot, or imputes the median or the most frequent
    /// value, for which statistics are not enough: see [`fit_chunks`](Self::fit_chunks) and
    /// [`with_categories`](Self::with_categories).
    pub fn from_statistics(statistics: &Statistics, columns: &[Column]) -> Result<Self> {
        BatchError::require_width(columns.len(), statistics.width())?;
        match columns.iter().position(Column::needs_rows) {
            Some(column) => Err(BatchError::NeedsRows { column }),
            None => Self::fit_columns(statistics, columns, &|index, column| {
                column.fit(statistics, index, std::iter::empty)
            }),
        }
    }

    /// Makes `column` one-hot over these `categories`, however it was fitted. It keeps its
    /// [`fill`](Self::fill).
    ///
    /// The outputs are in ascending order. A NaN among the categories is the last, unless the column
    /// is imputed.
    ///
    /// # Errors
    ///
    /// If there are no categories, or one is infinite.
    ///
    /// # Examples
    ///
    /// ```
    /// use ndarray::{Array2, array};
    /// use nearfork::batch::{Column, Preprocessor, Unknown};
    ///
    /// let weekdays = array![[1_i64], [2]];
    /// let fitted = Preprocessor::fit(weekdays.view(), 0..2, &[Column::keep()])?;
    /// let fitted = fitted.with_categories(0, (0..7).map(f64::from), Unknown::Error)?;
    /// let features: Array2<f32> = fitted.transform(array![[6_i64]].view())?;
    /// assert_eq!(features, array![[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]]);
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn with_categories(
        &self,
        column: usize,
        categories: impl IntoIterator<Item = f64>,
        unknown: Unknown,
    ) -> Result<Self> {
        let (given, mut columns) = (Vec::from_iter(categories), self.columns().to_vec());
        let missing = self.fill(column).is_none() && given.iter().any(|it| it.is_nan());
        let mut categories = sorted_numbers(given.into_iter());
        categories.dedup();
        if let Some(infinite) = categories.iter().find(|category| category.is_infinite()) {
            BatchError::require(false, "category", infinite, "finite")?;
        }
        columns[column].output = Output::OneHot { categories, missing, unknown };
        BatchError::require_positive("number of categories", columns[column].output.width())?;
        Ok(Self::new(columns))
    }

    pub(super) fn fit_columns(
        statistics: &Statistics,
        columns: &[Column],
        fit: &(dyn Fn(usize, &Column) -> Result<Fitted> + Sync),
    ) -> Result<Self> {
        if statistics.rows() == 0 {
            return Err(BatchError::NoRows);
        }
        let fitted = columns.par_iter().enumerate().map(|(index, column)| fit(index, column));
        fitted.collect::<Result<_>>().map(Self::new)
    }

    pub(super) fn new(columns: Vec<Fitted>) -> Self {
        Self(Arc::new(Program::new(columns)))
    }

    pub(super) fn columns(&self) -> &[Fitted] {
        &self.0.columns
    }

    /// The number of columns that it takes.
    pub fn input_width(&self) -> usize {
        self.columns().len()
    }

    /// The number of columns that it makes.
    pub fn output_width(&self) -> usize {
        self.0.output_width
    }

    /// What replaces a NaN in `column`, if it is imputed.
    pub fn fill(&self, column: usize) -> Option<f64> {
        self.columns()[column].fill
    }

    /// The `(offset, scale)` by which `column` becomes `(x - offset) / scale`, unless it is one-hot.
    pub fn scaling(&self, column: usize) -> Option<(f64, f64)> {
        match self.columns()[column].output {
            Output::Scaled { offset, scale } => Some((offset, scale)),
            Output::OneHot { .. } => None,
        }
    }

    /// The value that each output of `column` stands for, if it is one-hot. The last may be NaN.
    pub fn categories(&self, column: usize) -> Option<Vec<f64>> {
        let Output::OneHot { categories, missing, .. } = &self.columns()[column].output else {
            return None;
        };
        Some(categories.iter().copied().chain(missing.then_some(f64::NAN)).collect())
    }

    /// Transforms every row of `table`, in parallel.
    ///
    /// # Errors
    ///
    /// If the table has another width than was fitted. Otherwise at the first row with a cell that
    /// is infinite, an unknown category, or a result too large for `F`.
    ///
    /// # Examples
    ///
    /// ```
    /// use ndarray::{Array2, array};
    /// use nearfork::batch::{Column, Preprocessor, Unknown};
    ///
    /// let fitted = Preprocessor::fit(array![[3], [8]].view(), 0..2, &[Column::one_hot(Unknown::Ignore)])?;
    /// let features: Array2<f32> = fitted.transform(array![[8], [5]].view())?;
    /// assert_eq!(features, array![[0.0, 1.0], [0.0, 0.0]]);
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn transform<A, F: Float>(
        &self,
        table: ArrayView2<'_, impl Number<A> + Sync>,
    ) -> Result<Array2<F>> {
        BatchError::require_width(self.input_width(), table.ncols())?;
        let width = self.output_width();
        by_blocks((table.nrows(), width), &|first, output: &mut [F]| {
            self.gather(table, &Vec::from_iter(first..first + output.len() / width), output)
        })
    }

    /// Undoes the scaling and encoding of `features`. Imputed values stay.
    ///
    /// One-hot outputs give the category of the greatest, or NaN if none is above 0.
    ///
    /// # Errors
    ///
    /// If `features` has not the [`output_width`](Self::output_width).
    pub fn inverse<F: Float>(&self, features: ArrayView2<'_, F>) -> Result<Array2<F>> {
        BatchError::require_width(self.output_width(), features.ncols())?;
        let width = self.input_width();
        by_blocks((features.nrows(), width), &|first, output: &mut [F]| {
            for (row, cells) in (first..).zip(output.chunks_mut(width)) {
                self.invert_row(features.row(row), cells);
            }
            Ok(())
        })
    }

    fn invert_row<F: Float>(&self, features: ArrayView1<'_, F>, cells: &mut [F]) {
        let mut start = 0;
        for (cell, Fitted { output, .. }) in cells.iter_mut().zip(self.columns()) {
            let end = start + output.width();
            *cell = F::rounded(match output {
                Output::Scaled { offset, scale } => features[start].into() * scale + offset,
                Output::OneHot { categories, .. } => {
                    let (mut greatest, mut category) = (0.0, None);
                    for (place, &weight) in features.slice(s![start..end]).iter().enumerate() {
                        if weight.into() > greatest {
                            (greatest, category) = (weight.into(), categories.get(place));
                        }
                    }
                    category.copied().unwrap_or(f64::NAN)
                }
            });
            start = end;
        }
    }

    /// Writes the transformed `rows` of a table of the fitted width over all of `output`.
    pub(in crate::batch) fn gather<M, A: Number<M>, F: Float>(
        &self,
        table: ArrayView2<'_, A>,
        rows: &[usize],
        output: &mut [F],
    ) -> Result<()> {
        self.0.run(table, rows, output)
    }
}

/// Writes whole rows, given the index of the first.
type WriteRows<'a, F> = &'a (dyn Fn(usize, &mut [F]) -> Result<()> + Sync);

fn by_blocks<F: Float>(
    (rows, width): (usize, usize),
    write: WriteRows<'_, F>,
) -> Result<Array2<F>> {
    let mut output = Array2::from_elem((rows, width), F::default());
    if width > 0 {
        let block = CELLS_PER_JOB.div_ceil(width);
        let blocks = output.as_slice_mut().expect("it is row-major").par_chunks_mut(block * width);
        blocks.enumerate().try_for_each(|(number, cells)| write(number * block, cells))?;
    }
    Ok(output)
}

impl PartialEq for Preprocessor {
    fn eq(&self, other: &Self) -> bool {
        self.columns() == other.columns()
    }
}

impl fmt::Debug for Preprocessor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Preprocessor").field(&self.columns()).finish()
    }
}
