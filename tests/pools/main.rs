//! What works on rayon's pools works on nearfork's.
//!
//! The tests in `programs` run on both libraries, which shows that they ask nothing that rayon does
//! not give. The other files hold promises that only nearfork makes. No test asserts how long
//! something takes: a watchdog turns a hang into a failure.

// `programs` is compiled once for each library.
#![allow(clippy::duplicate_mod)]

#[path = "../support/mod.rs"]
mod support;

#[cfg(target_os = "linux")]
#[allow(dead_code)]
#[path = "../scheduler/linux.rs"]
mod linux;

mod admission;
mod caller_setting;
mod differential;
// An emulator has no seccomp.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod sandboxes;

#[path = "."]
mod on_nearfork {
    use nearfork as library;
    pub mod programs;
}

#[path = "."]
mod on_rayon {
    use rayon as library;
    mod programs;
}

#[test]
fn seeded_programs_behave_as_on_rayon() {
    differential::compare(0, 60, None);
}
