//! The memory of finished batches, kept for later ones.

use ndarray::{Array, Dimension};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::ThreadId;

/// Buffers, each with the thread that last wrote it and may still have it in its cache.
pub(super) struct Spares<T>(Mutex<Vec<(ThreadId, T)>>);

impl<T> Default for Spares<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Spares<T> {
    pub(super) fn give(&self, writer: ThreadId, buffer: T) {
        self.lock().push((writer, buffer));
    }

    /// The newest that `writer` wrote, or else the oldest of any: a new one would add to the bound.
    pub(super) fn take(&self, writer: ThreadId) -> Option<T> {
        let mut spares = self.lock();
        let place = spares.iter().rposition(|(last, _)| *last == writer).unwrap_or(0);
        (place < spares.len()).then(|| spares.remove(place).1)
    }

    fn lock(&self) -> MutexGuard<'_, Vec<(ThreadId, T)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// An array of `shape` in the memory of `spare`, whose cells it keeps. Other cells are `filler`.
pub(super) fn reuse<A: Clone, D: Dimension>(
    spare: Option<Array<A, D>>,
    shape: D,
    filler: A,
) -> Array<A, D> {
    let Some(spare) = spare else { return Array::from_elem(shape, filler) };
    // An epoch's last batch may be short. To grow from it, `resize` alone would double.
    let (mut cells, _) = spare.into_raw_vec_and_offset();
    cells.reserve_exact(shape.size().saturating_sub(cells.len()));
    cells.resize(shape.size(), filler);
    Array::from_shape_vec(shape, cells).expect("it has that many cells")
}
