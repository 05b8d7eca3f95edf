//! Fitting on data that comes a chunk at a time.

use super::number::{counted, require_exact, sorted_numbers};
use super::{Column, Number, Preprocessor, Statistics};
use crate::batch::error::{BatchError, Result};
use crate::prelude::*;
use ndarray::{ArrayBase, ArrayView2, Data, Ix2};
use std::{cmp::Ordering, collections::BTreeMap, error::Error};

impl Preprocessor {
    /// Fits `columns` on all rows of the `chunks`, and holds only one of those at a time.
    ///
    /// The same chunks in the same order give the same bits. A one-hot column, or one that imputes the
    /// median or the most frequent value, keeps a count for each of its distinct values.
    ///
    /// # Errors
    ///
    /// As [`fit`](Self::fit), or with a chunk's own error. [`BatchError::Chunk`] gives its place.
    ///
    /// # Examples
    ///
    /// ```
    /// use ndarray::array;
    /// use nearfork::batch::{Column, Preprocessor, Unknown};
    ///
    /// let read = |chunk| std::io::Result::Ok(array![[f64::from(chunk), 7.0], [2.0, 9.0]]);
    /// let columns = [Column::one_hot(Unknown::Error), Column::standardize()];
    /// let fitted = Preprocessor::fit_chunks((0..2).map(read), &columns)?;
    /// assert_eq!(fitted.categories(0), Some(vec![0.0, 1.0, 2.0]));
    /// assert_eq!(fitted.scaling(1), Some((8.0, 1.0)));
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn fit_chunks<A, S, E>(
        chunks: impl IntoIterator<Item = Result<ArrayBase<S, Ix2>, E>>,
        columns: &[Column],
    ) -> Result<Self>
    where
        S: Data<Elem: Number<A> + Sync>,
        E: Into<Box<dyn Error + Send + Sync>>,
    {
        let statistics = Statistics { rows: 0, columns: vec![None; columns.len()] };
        let mut seen = Seen { statistics, counts: vec![BTreeMap::new(); columns.len()] };
        for (number, chunk) in chunks.into_iter().enumerate() {
            let chunk = chunk.map_err(|error| BatchError::in_chunk(number, error))?;
            seen.add(chunk.view(), columns).map_err(|error| BatchError::in_chunk(number, error))?;
        }
        Self::fit_columns(&seen.statistics, columns, &|index, column| {
            let counts = || seen.counts[index].iter().map(|(value, &count)| (value.0, count));
            column.fit(&seen.statistics, index, counts)
        })
    }
}

struct Seen {
    statistics: Statistics,
    /// Empty for a column that statistics are enough for.
    counts: Vec<BTreeMap<Value, u64>>,
}

impl Seen {
    fn add<M, A: Number<M> + Sync>(
        &mut self,
        chunk: ArrayView2<'_, A>,
        columns: &[Column],
    ) -> Result<()> {
        self.statistics.merge(&Statistics::of(chunk, 0..chunk.nrows())?)?;
        require_exact(chunk, &self.statistics, columns)?;
        let counts = self.counts.par_iter_mut().enumerate();
        counts.filter(|(index, _)| columns[*index].needs_rows()).for_each(|(index, counts)| {
            for (value, count) in counted(&sorted_numbers(chunk.column(index).iter().copied())) {
                *counts.entry(Value(value)).or_default() += count;
            }
        });
        Ok(())
    }
}

/// Neither NaN nor -0.0.
#[derive(Clone, PartialEq)]
struct Value(f64);

impl Eq for Value {}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Value {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}
