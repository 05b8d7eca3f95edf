//! Helpers shared by the test binaries: `#[path = "../support/mod.rs"] mod support;`.

// Each binary uses only some of them.
#![allow(dead_code)]

pub mod child;
pub mod drops;
pub mod panics;
pub mod pools;
pub mod property;
pub mod watchdog;
