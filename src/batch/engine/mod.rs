//! What every loader and stream shares: working ahead of the consumer, oldest batch first.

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
