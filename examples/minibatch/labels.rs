//! Writing labels: `int64` for classes and whole numbers, and otherwise `float64`.

use std::path::PathBuf;

use ndarray::Array1;

use crate::table::{Field, Kind, is_rounded};
use crate::{Output, Result};

/// What scikit-learn takes for a row without a class.
const NO_CLASS: i64 = -1;

pub struct LabelsOutput {
    pub output: Output,
    is_integer: bool,
}

impl LabelsOutput {
    /// Starts a file that will hold `rows` of the table's `labels`.
    pub fn new(path: PathBuf, rows: usize, (field, labels): &(Field, Array1<f64>)) -> Result<Self> {
        let is_integer = !matches!(field.kind, Kind::Numbers);
        if let Some(large) = labels.iter().find(|&&label| is_rounded(label)) {
            let advice = "if they name classes, pass --text with their column";
            eprintln!("warning: labels as large as {large:e} are rounded to float64; {advice}");
        }
        let missing = labels.iter().filter(|label| label.is_nan()).count();
        if missing > 0 {
            let filler = if is_integer { NO_CLASS as f64 } else { f64::NAN };
            eprintln!("warning: the label is missing in {missing} of the rows, which get {filler}");
        }
        let output = match is_integer {
            true => Output::npy::<i64>(path, &[rows], "int64")?,
            false => Output::npy::<f64>(path, &[rows], "float64")?,
        };
        Ok(Self { output, is_integer })
    }

    pub fn append(&mut self, labels: &[f64]) -> Result<()> {
        if !self.is_integer {
            return self.output.append(labels);
        }
        let class = |&label: &f64| if label.is_nan() { NO_CLASS } else { label as i64 };
        self.output.append(&Vec::from_iter(labels.iter().map(class)))
    }
}
