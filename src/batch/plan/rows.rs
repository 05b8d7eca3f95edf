//! A choice of rows.

use crate::batch::error::{BatchError, Result};
use crate::batch::random::digest;
use std::ops::Range;
use std::sync::Arc;

/// Chosen rows of a table, in order: a range, or a list that may repeat rows. Clones share the list.
///
/// # Examples
///
/// ```
/// use nearfork::batch::Rows;
///
/// let (train, validation) = Rows::all(50).split(0.2, 1)?;
/// assert_eq!((train.len(), validation.len()), (40, 10));
/// assert_eq!(Rows::from(vec![3, 4, 5]), Rows::from(3..6));
/// # Ok::<(), nearfork::batch::BatchError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rows(Choice);

/// A list is never consecutive and an empty range is `0..0`, so equal choices look the same.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Choice {
    Range(Range<usize>),
    List { rows: Arc<Vec<usize>>, highest: usize },
}

impl Rows {
    /// Every row of a table that has `rows` of them.
    pub fn all(rows: usize) -> Self {
        Self::from(0..rows)
    }

    /// The number of chosen rows.
    pub fn len(&self) -> usize {
        match &self.0 {
            Choice::Range(range) => range.len(),
            Choice::List { rows, .. } => rows.len(),
        }
    }

    /// Whether no row is chosen.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The indices of the chosen rows.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = usize> + DoubleEndedIterator + Clone {
        (0..self.len()).map(|place| self.get(place))
    }

    #[inline]
    pub(in crate::batch) fn get(&self, place: usize) -> usize {
        match &self.0 {
            Choice::Range(range) => range.start + place,
            Choice::List { rows, .. } => rows[place],
        }
    }

    pub(in crate::batch) fn require_within(&self, rows: usize) -> Result<()> {
        let highest = match &self.0 {
            Choice::Range(range) => range.clone().next_back(),
            Choice::List { highest, .. } => Some(*highest),
        };
        match highest {
            Some(row) if row >= rows => Err(BatchError::NoSuchRow { row, rows }),
            _ => Ok(()),
        }
    }

    /// Tells choices of one length apart. It is part of a cursor's stored format.
    pub(super) fn digest(&self) -> u64 {
        let words = match &self.0 {
            Choice::Range(range) => std::slice::from_ref(&range.start),
            Choice::List { rows, .. } => rows,
        };
        digest(words.iter().map(|&row| row as u64))
    }
}

impl From<Range<usize>> for Rows {
    fn from(range: Range<usize>) -> Self {
        Self(Choice::Range(if range.is_empty() { 0..0 } else { range }))
    }
}

impl From<Vec<usize>> for Rows {
    fn from(rows: Vec<usize>) -> Self {
        let Some(&highest) = rows.iter().max() else { return Self::all(0) };
        if highest < usize::MAX && rows.iter().copied().eq(rows[0]..highest + 1) {
            return Self::from(rows[0]..highest + 1);
        }
        Self(Choice::List { rows: Arc::new(rows), highest })
    }
}

impl From<&Rows> for Rows {
    fn from(rows: &Rows) -> Self {
        rows.clone()
    }
}
