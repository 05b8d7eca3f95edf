//! What the package `nearfork` needs beyond the public API. It may change in any release.

pub use crate::iter::engine::Piece;
pub use crate::iter::plumbing::methods::{drive_piece, offer_piece};
pub use crate::scheduler::cancel::Watch;
pub use crate::scheduler::{enter, expect_work, is_sequential, offer_arms};
pub use crate::simd::Level;

/// Measuring work and span.
pub mod trace {
    pub use crate::scheduler::trace::{Clock, Costs, History, Totals, cores, measure, pretend};
}
