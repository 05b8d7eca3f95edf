//! Where the cores' time went.

use std::panic::Location;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Work,
    /// Atomics that hit the cache, fences, clocks, and code under locks.
    Instructions,
    Misses,
    Allocation,
    Spinning,
    /// Yielding, parking, waking and starting threads.
    System,
    Barriers,
    /// Random delays, in a test.
    Stalls,
}

impl Cause {
    pub const ALL: [Self; 8] = [
        Self::Work,
        Self::Instructions,
        Self::Misses,
        Self::Allocation,
        Self::Spinning,
        Self::System,
        Self::Barriers,
        Self::Stalls,
    ];
}

/// The cache lines whose last write came from one place in the source.
#[derive(Debug)]
pub struct HotLine {
    pub writer: &'static Location<'static>,
    pub lines: usize,
    pub misses: u64,
    /// How long all threads together waited for them.
    pub nanos: f64,
}

#[derive(Debug, Default)]
pub struct Ledger {
    /// The nanoseconds that it covers.
    pub elapsed: f64,
    pub(crate) picos: [u64; Cause::ALL.len()],
    pub barriers: u64,
    pub wakes: u64,
    /// The longest wait first.
    pub hot_lines: Vec<HotLine>,
}

impl Ledger {
    /// Of all threads together.
    pub fn nanos(&self, cause: Cause) -> f64 {
        self.picos[cause as usize] as f64 / 1e3
    }
}
