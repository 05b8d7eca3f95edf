//! What programs ask of the scheduler, as functions over the calling thread's context.

mod affinity;
mod blocking;
mod cancel;
mod deal;
mod enter;
#[allow(unsafe_code)]
mod fork;
pub mod global;
#[allow(unsafe_code)]
mod group;
mod spawn;

pub use {affinity::*, blocking::*, cancel::*, deal::*, enter::*, fork::*, group::*, spawn::*};
