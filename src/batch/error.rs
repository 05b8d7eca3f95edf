//! What can go wrong in fitting, planning and loading.

use std::{error::Error, fmt};

pub(super) type Result<T, E = BatchError> = std::result::Result<T, E>;

/// The error of a user's function.
pub(super) type Cause = Box<dyn Error + Send + Sync>;

/// Why data could not be fitted, planned or loaded. Rows and columns count from 0.
///
/// # Examples
///
/// ```
/// use nearfork::batch::{BatchError, Plan};
///
/// let error = Plan::new(0..10, 0).unwrap_err();
/// assert!(matches!(error, BatchError::Argument { name: "batch size", .. }));
/// assert_eq!(error.to_string(), "the batch size is 0, but must be at least 1");
/// ```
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
    /// Your own function of a whole batch failed with `source`, on the batch that starts with `row`.
    #[non_exhaustive]
    Collate { row: usize, source: Box<dyn Error + Send + Sync> },
    /// Reading `chunk`, or working on its rows, failed with `source`.
    #[non_exhaustive]
    Chunk { chunk: usize, source: Box<dyn Error + Send + Sync> },
    /// The `weight` of `row` is negative, infinite or NaN.
    #[non_exhaustive]
    Weight { row: usize, weight: f64 },
    /// A row has the shape `found`, where others of its batch have the `expected` one.
    #[non_exhaustive]
    Shape { expected: Vec<usize>, found: Vec<usize> },
    /// The one-hot `column` has integers so large that `f64` cannot tell them apart.
    #[non_exhaustive]
    Inexact { column: usize },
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

    pub(super) fn require_positive(name: &'static str, value: usize) -> Result<()> {
        Self::require(value > 0, name, value, "at least 1")
    }

    pub(super) fn require_rank(rank: usize, world_size: usize) -> Result<()> {
        let expected = format_args!("below the world size, {world_size}");
        Self::require(rank < world_size, "rank", rank, expected)
    }

    /// Names the first setting in which a cursor differs from the plan.
    pub(super) fn require_same_plan(
        cursor: &[(&'static str, String)],
        plan: &[(&'static str, String)],
    ) -> Result<()> {
        match cursor.iter().zip(plan).find(|(cursor, plan)| cursor != plan) {
            Some(((setting, cursor), (_, plan))) => {
                Err(Self::OtherPlan { setting, cursor: cursor.clone(), plan: plan.clone() })
            }
            None => Ok(()),
        }
    }

    pub(super) fn require_shape(expected: &[usize], found: &[usize]) -> Result<()> {
        // Shapes are too short to repay a call of `memcmp`.
        if expected.iter().eq(found) {
            return Ok(());
        }
        Err(Self::Shape { expected: expected.to_vec(), found: found.to_vec() })
    }

    pub(super) fn in_chunk(chunk: usize, source: impl Into<Cause>) -> Self {
        Self::Chunk { chunk, source: source.into() }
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
            Self::Collate { row, source } => {
                write!(f, "the batch that starts with row {row} could not be made: {source}")
            }
            Self::Chunk { chunk, source } => write!(f, "chunk {chunk}: {source}"),
            Self::Weight { row, weight } => {
                write!(
                    f,
                    "the weight of row {row} is {weight}, but must be finite and not negative"
                )
            }
            Self::Shape { expected, found } => {
                write!(
                    f,
                    "a row has the shape {found:?}, but others of its batch have {expected:?}"
                )
            }
            Self::Inexact { column } => write!(
                f,
                "column {column} has categories of 2^53 or more, which f64 cannot tell apart: number them from 0"
            ),
        }
    }
}

// The message includes a transform's error, so `source` does not repeat it.
impl Error for BatchError {}
