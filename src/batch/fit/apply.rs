//! The pass that gathers rows and transforms them.

use super::column::{Fitted, Output, search};
use super::reader::RowReader;
use super::{Float, Number, Unknown};
use crate::batch::error::{BatchError, Result};
use crate::batch::vector;
use ndarray::ArrayView2;

/// Fitted columns, laid out for vector instructions.
pub(super) struct Program {
    pub(super) columns: Vec<Fitted>,
    pub(super) output_width: usize,
    runs: Vec<Run>,
    /// The column and the first output of each one-hot column.
    one_hot: Vec<(usize, usize)>,
}

/// Adjacent columns that are scaled.
#[derive(Default)]
struct Run {
    first_column: usize,
    first_output: usize,
    /// NaN where nothing is imputed.
    fills: Vec<f64>,
    offsets: Vec<f64>,
    factors: Vec<f64>,
}

impl Program {
    pub(super) fn new(columns: Vec<Fitted>) -> Self {
        let (mut runs, mut one_hot, mut output_width) = (Vec::<Run>::new(), Vec::new(), 0);
        for (column, Fitted { fill, output }) in columns.iter().enumerate() {
            if let Output::Scaled { offset, scale } = *output {
                if runs.last().is_none_or(|run| run.first_column + run.fills.len() != column) {
                    runs.push(Run {
                        first_column: column,
                        first_output: output_width,
                        ..Run::default()
                    });
                }
                let run = runs.last_mut().expect("there is one by now");
                run.fills.push(fill.unwrap_or(f64::NAN));
                run.offsets.push(offset);
                run.factors.push(scale.recip());
            } else {
                one_hot.push((column, output_width));
            }
            output_width += output.width();
        }
        Self { columns, output_width, runs, one_hot }
    }

    pub(super) fn run<M, A: Number<M>, F: Float>(
        &self,
        table: ArrayView2<'_, A>,
        rows: &[usize],
        output: &mut [F],
    ) -> Result<()> {
        let mut reader = RowReader::new(table);
        vector::widest(
            #[inline(always)]
            || {
                for (place, output) in output.chunks_mut(self.output_width.max(1)).enumerate() {
                    let (row, cells) = (rows[place], reader.read(rows, place));
                    for run in &self.runs {
                        let (cells, output) =
                            (&cells[run.first_column..], &mut output[run.first_output..]);
                        if run.scale(cells, output) {
                            return Err(run.overflow(row, cells, output));
                        }
                    }
                    for &(column, first_output) in &self.one_hot {
                        self.encode(
                            row,
                            column,
                            cells[column].to_f64(),
                            &mut output[first_output..],
                        )?;
                    }
                }
                Ok(())
            },
        )
    }

    fn encode<F: Float>(
        &self,
        row: usize,
        column: usize,
        value: f64,
        output: &mut [F],
    ) -> Result<()> {
        let Fitted { fill, output: encoding @ Output::OneHot { categories, missing, unknown } } =
            &self.columns[column]
        else {
            unreachable!("the column is one-hot")
        };
        let value = fill.filter(|_| value.is_nan()).unwrap_or(value);
        let as_missing = (*missing && value.is_nan()).then_some(categories.len());
        output[..encoding.width()].fill(F::default());
        match (search(categories, value).ok().or(as_missing), unknown) {
            (Some(place), _) => output[place] = F::rounded(1.0),
            _ if value.is_infinite() => return Err(BatchError::Infinite { row, column }),
            (None, Unknown::Error) => {
                return Err(BatchError::UnknownCategory { row, column, value });
            }
            (None, Unknown::Ignore) => {}
        }
        Ok(())
    }
}

impl Run {
    /// Returns whether a result is infinite. Both slices start at the run.
    #[inline(always)]
    fn scale<M, A: Number<M>, F: Float>(&self, cells: &[A], output: &mut [F]) -> bool {
        let len = self.fills.len();
        let (cells, output) = (&cells[..len], &mut output[..len]);
        let (fills, offsets, factors) =
            (&self.fills[..len], &self.offsets[..len], &self.factors[..len]);
        let mut has_overflowed = false;
        for index in 0..len {
            let (value, fill): (f64, f64) = (cells[index].to_f64(), fills[index]);
            let value = if value.is_nan() { fill } else { value };
            let result = F::rounded((value - offsets[index]) * factors[index]);
            has_overflowed |= result.has_overflowed();
            output[index] = result;
        }
        has_overflowed
    }

    #[cold]
    fn overflow<M, A: Number<M>, F: Float>(
        &self,
        row: usize,
        cells: &[A],
        output: &[F],
    ) -> BatchError {
        let index = output.iter().position(F::has_overflowed).expect("`scale` saw one");
        let column = self.first_column + index;
        if cells[index].to_f64().is_infinite() {
            BatchError::Infinite { row, column }
        } else {
            BatchError::Overflow { row: Some(row), column }
        }
    }
}
