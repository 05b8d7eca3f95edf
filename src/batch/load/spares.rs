//! The memory of finished batches, kept for later ones.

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
