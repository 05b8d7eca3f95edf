//! What every loader and stream shares: building batches before they are wanted, oldest first.
//!
//! The *consumer* is the thread that takes the batches. The *window* is the number of batches that
//! may be queued, in the making or ready at one time.

mod ahead;
mod backlog;
mod crew;
mod lend;
mod notice;
mod pace;
mod rhythm;

pub(super) use ahead::Ahead;
pub(super) use crew::{Crew, Turn};
pub(super) use lend::lend;
pub(super) use pace::Pace;

/// The batches in flight for each thread, unless they are large or the user sets a number.
pub(super) const BATCHES_PER_THREAD: usize = 4;
