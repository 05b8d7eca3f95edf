//! The scheduler's promises and the pool's API, seen from outside the crate.
//!
//! No test asserts how long something takes. Jobs that must overlap wait for each other, and a
//! watchdog turns a hang into a failure.

#[path = "../support/mod.rs"]
mod support;

mod allocator;
mod harness;
#[cfg(target_os = "linux")]
mod linux;

mod affinity;
mod barrier_paths;
mod broadcast;
mod builder;
mod callers;
#[cfg(unix)]
mod coroutines;
mod cross_pool;
mod deprecated;
mod environment;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod exiting;
mod fork_trees;
#[cfg(target_os = "linux")]
mod idle;
mod indices;
mod isolation;
mod join;
mod kernels;
mod layers;
mod lifecycle;
mod loops;
mod panics;
#[cfg(target_os = "linux")]
mod scarcity;
mod scope;
mod sequential;
mod spawn;
mod stats;
mod stealing;
mod yielding;
