//! Programs for the `library` of the module that includes this one.

use super::library;

pub mod harness;

pub mod asynchronous;
mod limits;
mod order;
#[cfg(target_os = "linux")]
mod pinning;
mod precedence;
mod waiting;
