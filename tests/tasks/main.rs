//! Blocking, tasks, futures, fairness, the queue pool, sizing, shutdown and `fork()`.
//!
//! No test asserts how long something takes. Jobs that must overlap wait for each other, and a
//! watchdog turns a hang into a failure.

#[path = "../support/mod.rs"]
mod support;

// Each of these three is used in full by the scheduler's tests.
#[allow(dead_code)]
#[path = "../scheduler/allocator.rs"]
mod allocator;
#[allow(dead_code)]
#[path = "../scheduler/harness.rs"]
mod harness;
#[cfg(target_os = "linux")]
#[allow(dead_code)]
#[path = "../scheduler/linux.rs"]
mod linux;
mod tools;

#[path = "../scheduler/barrier_paths.rs"]
mod barrier_paths;
mod blocking;
mod fairness;
// qemu-user 7.2 aborts when the child of a threaded process starts a thread.
#[cfg(all(target_os = "linux", not(nearfork_emulated)))]
mod forking;
mod futures;
mod queue_pool;
mod shutdown;
mod sizing;
mod task;
#[cfg(target_os = "linux")]
mod threads;
