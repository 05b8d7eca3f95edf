//! Queued closures, the latches that wait for them, and the cancellation that they inherit.

mod cancel;
#[allow(unsafe_code)]
mod closure;
mod latch;
mod queue;
mod team;

pub use {cancel::*, closure::*, latch::*, queue::*, team::*};
