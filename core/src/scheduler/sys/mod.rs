//! All that the scheduler takes from the system. A model checker or a simulator replaces only this.

#[allow(unsafe_code)]
pub mod barrier;
#[allow(unsafe_code)]
pub mod clock;
mod parker;
#[allow(unsafe_code)]
pub mod process;
pub mod sync;
#[allow(unsafe_code)]
pub mod threads;
pub mod unwind;
mod yielding;

pub use {barrier::Barrier, clock::Moment, parker::Parker, sync::*, unwind::*, yielding::give_way};
