//! Copying an array into row-major order.

use crate::prelude::*;
use ndarray::{Array, ArrayView, ArrayViewMut, Axis, Dimension, Slice};

/// A block of rows fits the first cache, and still takes whole cache lines of each column.
const BLOCK_BYTES: usize = 16 << 10;
const FEWEST_BLOCK_ROWS: usize = 16;

/// Copies `data` into a row-major array, in parallel.
///
/// In a column-major table, as pandas and Polars give, each cell of a row is in another cache line,
/// and shuffled batches load many times more slowly. One copy repays itself in the first epoch.
///
/// # Examples
///
/// ```
/// use ndarray::{Array2, ShapeBuilder};
///
/// let by_columns = Array2::from_shape_fn((100, 3).f(), |(row, column)| row * column);
/// let by_rows = nearfork::batch::row_major(by_columns.view());
/// assert!(by_rows.is_standard_layout() && by_rows == by_columns);
/// ```
pub fn row_major<A, D>(data: ArrayView<'_, A, D>) -> Array<A, D>
where
    A: Clone + Default + Send + Sync,
    D: Dimension,
{
    if data.ndim() == 0 || data.is_empty() {
        return data.as_standard_layout().into_owned();
    }
    let width = data.len() / data.len_of(Axis(0));
    let rows = (BLOCK_BYTES / (width * size_of::<A>()).max(1)).max(FEWEST_BLOCK_ROWS);
    let mut cells = vec![A::default(); data.len()];
    cells.par_chunks_mut(rows.saturating_mul(width)).enumerate().for_each(|(block, cells)| {
        let from =
            data.slice_axis(Axis(0), Slice::from(block * rows..block * rows + cells.len() / width));
        ArrayViewMut::from_shape(from.raw_dim(), cells)
            .expect("it has that many cells")
            .assign(&from);
    });
    Array::from_shape_vec(data.raw_dim(), cells).expect("it has that many cells")
}
