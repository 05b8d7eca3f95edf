//! What the package `nearfork` needs beyond the public API. It may change in any release.

pub use crate::cpu_time::CpuTime;
pub use crate::iter::engine::Piece;
pub use crate::iter::plumbing::methods::{drive_piece, offer_piece};
pub use crate::scheduler::cancel::Watch;
pub use crate::scheduler::{enter, expect_work, is_sequential, offer_arms};
pub use crate::simd::Level;

/// Asks for huge pages under a large, fresh vector. Drop the result before the vector is freed.
pub fn prefer_huge_pages<T>(vec: &mut Vec<T>) -> impl Sized + use<T> {
    crate::iter::collect::pages::prefer_huge_if_large(vec)
}

/// Measuring work and span.
pub mod trace {
    pub use crate::scheduler::trace::{
        CORES, Clock, Costs, History, Totals, cores, measure, pretend,
    };
}

/// Recording what a pool's threads do.
pub mod timeline {
    pub use crate::scheduler::clock::exact_nanos as now;
    pub use crate::scheduler::trace::{Entry, Event, Recording, Tape};

    /// The pool's lists of events: one for each worker, then one that all other threads share.
    pub fn tapes(pool: &crate::ThreadPool) -> impl ExactSizeIterator<Item = &Tape> {
        pool.registry().counters.iter().map(|counters| &counters.tape)
    }
}
