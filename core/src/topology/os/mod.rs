//! The system calls that place threads and pages. They do nothing except on Linux.
//!
//! Any may be refused, which costs only speed. The exception is `visit_the_cpus_of`: the scheduler
//! uses it as a memory barrier, and so must check its result.

#[cfg(all(target_os = "linux", not(any(miri, nearfork_sim))))]
mod mask;
mod pages;
mod signals;
mod threads;

pub(crate) use {pages::*, signals::*, threads::*};
