//! What can go wrong in fitting, planning and loading.

use std::{error::Error, fmt};

pub(super) type Result<T, E = BatchError> = std::result::Result<T, E>;

/// Why data could not be fitted, planned or loaded. Rows and columns count from 0.
#[derive(Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's sentence names its fields")]
pub enum BatchError {
    /// The argument `name` has a `value` that is not the `expected` kind.
    #[non_exhaustive]
    Argument { name: &'static str, value: String, expected: String },
    /// There are `features` rows of features, but `labels` labels.
    #[non_exhaustive]
    Lengths { features: usize, labels: usize },
    /// The table has `found` columns, not the `expected` ones.
    #[non_exhaustive]
    Width { expected: usize, found: usize },
    /// A chosen `row` lies beyond the data's `rows`.
    #[non_exhaustive]
    NoSuchRow { row: usize, rows: usize },
    /// There are no rows to fit on.
    NoRows,
    /// The cell at `row` and `column` is infinite.
    #[non_exhaustive]
    Infinite { row: usize, column: usize },
    /// The variance of `column` is too large for `f64`, or its result in `row` for the output.
    #[non_exhaustive]
    Overflow { row: Option<usize>, column: usize },
    /// The `value` at `row` and `column` is not among the fitted categories.
    #[non_exhaustive]
    UnknownCategory { row: usize, column: usize, value: f64 },
    /// `column` asks for a median, a most frequent value or categories, which statistics lack.
    #[non_exhaustive]
    NeedsRows { column: usize },
    /// A cursor's plan had `cursor` for its `setting`, where this plan has `plan`.
    #[non_exhaustive]
    OtherPlan { setting: &'static str, cursor: String, plan: String },
    /// Your own transform failed on `row` with `source`.
    #[non_exhaustive]
    Transform { row: usize, source: Box<dyn Error + Send + Sync> },
}

impl BatchError {
    /// Refuses an argument unless it `is_valid`.
    pub(super) fn require(
        is_valid: bool,
        name: &'static str,
        value: impl fmt::Debug,
        expected: impl fmt::Display,
    ) -> Result<()> {
        if is_valid {
            return Ok(());
        }
        Err(Self::Argument { name, value: format!("{value:?}"), expected: expected.to_string() })
    }

    pub(super) fn require_width(expected: usize, found: usize) -> Result<()> {
        if expected == found { Ok(()) } else { Err(Self::Width { expected, found }) }
    }
}

impl fmt::Display for BatchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Argument { name, value, expected } => {
                write!(f, "the {name} is {value}, but must be {expected}")
            }
            Self::Lengths { features, labels } => {
                write!(f, "there are {features} rows of features, but {labels} labels")
            }
            Self::Width { expected, found } => {
                write!(f, "the table has {found} columns, but {expected} are expected")
            }
            Self::NoSuchRow { row, rows } => {
                write!(f, "row {row} was chosen, but the data has {rows} rows")
            }
            Self::NoRows => write!(f, "there are no rows to fit on"),
            Self::Infinite { row, column } => write!(f, "row {row}, column {column} is infinite"),
            Self::Overflow { row: None, column } => {
                write!(f, "the values of column {column} are too large: their variance overflows")
            }
            Self::Overflow { row: Some(row), column } => {
                write!(f, "the result for row {row}, column {column} overflows the output type")
            }
            Self::UnknownCategory { row, column, value } => {
                write!(f, "row {row}, column {column} holds {value}, which is no fitted category")
            }
            Self::NeedsRows { column } => write!(
                f,
                "column {column} needs a median, a most frequent value or categories: fit it on rows"
            ),
            Self::OtherPlan { setting, cursor, plan } => {
                write!(f, "the cursor is for another plan: its {setting} is {cursor}, not {plan}")
            }
            Self::Transform { row, source } => {
                write!(f, "a transform failed on row {row}: {source}")
            }
        }
    }
}

// The message includes a transform's error, so `source` does not repeat it.
impl Error for BatchError {}
