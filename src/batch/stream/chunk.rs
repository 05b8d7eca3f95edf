//! The types of chunk whose rows can be gathered into another of the same type.

use crate::batch::error::{BatchError, Result};
use crate::batch::vector::prefetch;
use ndarray::{Array, RemoveAxis};

/// Enough loads in flight to hide the latency of memory.
const ROWS_AHEAD: usize = 16;
const PREFETCH_BYTES: usize = 256;

/// What [`Stream::gather`](super::Stream::gather) reads and delivers: an `Array` whose first axis
/// counts the rows, a `Vec` of rows, or a pair of chunks with equally many, such as features and labels.
///
/// See [`Stream`](super::Stream) for an example with a pair of arrays.
pub trait Chunk: Send + Sync + 'static + sealed::Chunk {}

impl<A: Clone + Send + Sync + 'static, D: RemoveAxis + 'static> Chunk for Array<A, D> {}

impl<R: Clone + Send + Sync + 'static> Chunk for Vec<R> {}

impl<X: Chunk, Y: Chunk> Chunk for (X, Y) {}

pub(super) mod sealed {
    use super::{BatchError, Result};

    pub trait Chunk: Sized {
        /// The number of rows, and the chunk in the layout that `gather` needs.
        fn prepared(self) -> Result<(usize, Self)>;

        /// Takes one row or more, each from a chunk. An error comes with the place of its row.
        fn gather(rows: &[(&Self, usize)]) -> Result<Self, (usize, BatchError)>;
    }
}

impl<A: Clone, D: RemoveAxis> sealed::Chunk for Array<A, D> {
    fn prepared(self) -> Result<(usize, Self)> {
        BatchError::require_positive("number of axes", self.ndim())?;
        let array =
            if self.is_standard_layout() { self } else { self.as_standard_layout().into_owned() };
        Ok((array.shape()[0], array))
    }

    fn gather(rows: &[(&Self, usize)]) -> Result<Self, (usize, BatchError)> {
        let (mut shape, first) = (rows[0].0.raw_dim(), rows[0].0);
        for (place, (chunk, _)) in rows.iter().enumerate() {
            BatchError::require_shape(&first.shape()[1..], &chunk.shape()[1..])
                .map_err(|it| (place, it))?;
        }
        shape[0] = rows.len();
        let (width, mut cells) = (shape.size() / rows.len(), Vec::with_capacity(shape.size()));
        let row_at = |place: usize| {
            let (chunk, row) = rows.get(place)?;
            Some(&chunk.as_slice().expect("it was prepared")[row * width..][..width])
        };
        for (place, row) in (0..).map_while(row_at).enumerate() {
            prefetch(row_at(place + ROWS_AHEAD).unwrap_or_default(), PREFETCH_BYTES);
            match row {
                // A label is not worth a call of `memcpy`.
                [cell] => cells.push(cell.clone()),
                _ => cells.extend_from_slice(row),
            }
        }
        Ok(Self::from_shape_vec(shape, cells).expect("it has that many cells"))
    }
}

impl<R: Clone> sealed::Chunk for Vec<R> {
    fn prepared(self) -> Result<(usize, Self)> {
        Ok((self.len(), self))
    }

    fn gather(rows: &[(&Self, usize)]) -> Result<Self, (usize, BatchError)> {
        Ok(rows.iter().map(|&(chunk, row)| chunk[row].clone()).collect())
    }
}

impl<X: sealed::Chunk, Y: sealed::Chunk> sealed::Chunk for (X, Y) {
    fn prepared(self) -> Result<(usize, Self)> {
        let ((features, x), (labels, y)) = (self.0.prepared()?, self.1.prepared()?);
        if features == labels {
            Ok((features, (x, y)))
        } else {
            Err(BatchError::Lengths { features, labels })
        }
    }

    fn gather(rows: &[(&Self, usize)]) -> Result<Self, (usize, BatchError)> {
        let (x, y): (Vec<_>, Vec<_>) =
            rows.iter().map(|&((x, y), row)| ((x, row), (y, row))).unzip();
        Ok((X::gather(&x)?, Y::gather(&y)?))
    }
}
