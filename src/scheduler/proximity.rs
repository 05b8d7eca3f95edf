//! The one table from which thieves order their victims and wakers their sleepers.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Where a thread was last seen: a row of the table. Only a hint, so loom need not see it.
#[derive(Default)]
pub(super) struct Place(AtomicUsize);

impl Place {
    pub(super) fn get(&self) -> usize {
        self.0.load(Relaxed)
    }
}

/// How far each place is from each other, as a rank: lower is nearer.
pub(super) struct Proximity {
    places: usize,
    ranks: Box<[u8]>,
}

impl Proximity {
    /// A machine on which everything is equally near.
    pub(super) fn flat() -> Self {
        Self { places: 1, ranks: Box::new([0]) }
    }

    pub(super) fn rank(&self, from: usize, to: usize) -> u8 {
        self.ranks[from * self.places + to]
    }
}
