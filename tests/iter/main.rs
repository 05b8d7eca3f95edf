//! Parallel iterators against std and rayon, one module for each area.

#[path = "../support/mod.rs"]
mod support;

mod methods;
mod methods_and_rayon;
mod schedules;
mod sources;
mod stopping;
mod targets;
