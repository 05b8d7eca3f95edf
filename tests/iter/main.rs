//! Parallel iterators against std and rayon, one module for each area.

#[path = "../support/mod.rs"]
mod support;

mod sources;
mod methods;
mod schedules;
mod stopping;
mod targets;
