//! Why a call was refused.

use std::{error::Error, fmt};

/// Why a [`linalg`](super) function did nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LinalgError {
    /// `a` has not as many columns as `b` has rows.
    InnerMismatch {
        /// The shape of `a`.
        a: Vec<usize>,
        /// The shape of `b`.
        b: Vec<usize>,
    },
    /// `a` holds not as many matrices as `b`.
    BatchMismatch {
        /// The shape of `a`.
        a: Vec<usize>,
        /// The shape of `b`.
        b: Vec<usize>,
    },
    /// The array to write to has not the shape of the result.
    OutputMismatch {
        /// The shape of the result.
        result: Vec<usize>,
        /// The shape of the array that was given for it.
        output: Vec<usize>,
    },
    /// The result is too large to address, or the allocator has no room for it.
    TooLarge {
        /// The shape of the result.
        result: Vec<usize>,
    },
}

impl LinalgError {
    /// Checks that matrices, or batches of them, of these shapes can be multiplied.
    #[inline]
    pub(super) fn check_factors(a: &[usize], b: &[usize]) -> Result<(), Self> {
        let batch_axes = a.len() - 2;
        if a[..batch_axes] != b[..batch_axes] {
            Err(Self::BatchMismatch { a: a.into(), b: b.into() })
        } else {
            Self::check_inner(a, b)
        }
    }

    #[inline]
    pub(super) fn check_inner(a: &[usize], b: &[usize]) -> Result<(), Self> {
        if a[a.len() - 1] == b[b.len() - 2] {
            Ok(())
        } else {
            Err(Self::InnerMismatch { a: a.into(), b: b.into() })
        }
    }

    #[inline]
    pub(super) fn check_output(result: &[usize], output: &[usize]) -> Result<(), Self> {
        if result == output {
            Ok(())
        } else {
            Err(Self::OutputMismatch { result: result.into(), output: output.into() })
        }
    }
}

impl fmt::Display for LinalgError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InnerMismatch { a, b } => {
                write!(f, "cannot multiply shapes {a:?} and {b:?}: the inner dimensions differ")
            }
            Self::BatchMismatch { a, b } => {
                write!(f, "cannot multiply shapes {a:?} and {b:?}: the batch lengths differ")
            }
            Self::OutputMismatch { result, output } => {
                write!(f, "a result of shape {result:?} does not fit an output of shape {output:?}")
            }
            Self::TooLarge { result } => {
                write!(f, "a result of shape {result:?} is too large to allocate")
            }
        }
    }
}

impl Error for LinalgError {}
