//! What a source that does its own splitting must know about `deterministic` loops.

use super::Position;

impl Position<'_> {
    /// Whether blocks and runs must not depend on time, steals or the number of threads.
    #[inline]
    pub(crate) fn is_fixed(&self) -> bool {
        self.fixed
    }
}
