//! Parallel iterators against std and rayon, one module for each area.

#[path = "../support/mod.rs"]
mod support;

mod balance;
mod cancel;
mod custom_source;
mod destructors;
mod deterministic;
mod grain;
mod indexed;
mod methods;
mod methods_and_rayon;
mod pipeline;
mod plumbing;
mod progress;
mod properties;
mod scan;
mod schedules;
mod short;
mod sources;
mod stack;
mod stopping;
mod targets;
mod unindexed;
