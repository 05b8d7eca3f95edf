//! Parallel iterators against std and rayon, one module for each area.

#[path = "../support/mod.rs"]
mod support;

mod sources;
