//! A table in memory, whatever file it came from.

use ndarray::{Array2, Axis};
use nearfork::batch::{Column, Impute, Preprocessor, Unknown};

use crate::records::find_column;
use crate::{Options, Result};

/// A missing cell is NaN, and a word is its place among its column's sorted words.
pub struct Table {
    pub features: Array2<f64>,
    /// One column, or none.
    pub labels: Array2<f64>,
    pub warnings: Vec<String>,
    names: Vec<String>,
    is_text: Vec<bool>,
}

impl Table {
    /// Takes the label's column, if there is one, out of `features`.
    pub fn new(
        mut features: Array2<f64>,
        mut names: Vec<String>,
        mut is_text: Vec<bool>,
        options: &Options,
    ) -> Result<Self> {
        let label = options
            .label
            .as_ref()
            .map(|label| find_column(&names, "--label", label))
            .transpose()?;
        let labels = features.select(Axis(1), label.as_slice());
        if let Some(label) = label {
            features.remove_index(Axis(1), label);
            names.remove(label);
            is_text.remove(label);
        }
        match features.dim() {
            (0, _) => Err("there are no rows of data".into()),
            (_, 0) => Err("there are no columns of features".into()),
            _ => Ok(Self { features, labels, warnings: Vec::new(), names, is_text }),
        }
    }

    pub fn columns(&self) -> Vec<Column> {
        let (text, numeric) =
            (Column::one_hot(Unknown::Error), Column::standardize().impute(Impute::Mean));
        self.is_text.iter().map(|&is_text| if is_text { text } else { numeric }).collect()
    }

    /// Says how the table was read, so that a surprise shows.
    pub fn describe(&self, fitted: &Preprocessor) -> String {
        let ((rows, columns), features) = (self.features.dim(), fitted.output_width());
        let missing = self.features.iter().filter(|cell| cell.is_nan()).count();
        let mut text = format!(
            "{rows} rows, {missing} missing cells; {columns} columns give {features} features"
        );
        for (column, name) in self.names.iter().enumerate() {
            if let Some(categories) = fitted.categories(column) {
                text += &format!("\n  {name:?} is one-hot, with {} categories", categories.len());
            }
        }
        text
    }
}

/// Which columns `--text` names.
pub fn declared_text(names: &[String], options: &Options) -> Result<Vec<bool>> {
    let mut is_text = vec![false; names.len()];
    for column in &options.text {
        is_text[find_column(names, "--text", column)?] = true;
    }
    Ok(is_text)
}
