//! Workers have the masks of CPUs and signals that their pool's maker had, whoever first gives them
//! work. Callers keep theirs.

use super::harness::*;
use super::library::{self, ThreadPoolBuilder};
use crate::linux::{confine_to_one_cpu, set_blocked};
use crate::support::child::Child;
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{fs, thread};

fn status_line(name: &str) -> String {
    let status = fs::read_to_string("/proc/thread-self/status").unwrap();
    status.lines().find(|line| line.starts_with(name)).unwrap().to_owned()
}

fn allowed_cpus() -> String {
    status_line("Cpus_allowed_list")
}

/// Confines a new thread to one CPU, where `first_use` needs every thread of a pool.
fn from_a_pinned_thread(first_use: impl FnOnce() + Send) {
    thread::scope(|threads| {
        threads.spawn(|| {
            confine_to_one_cpu();
            first_use();
        });
    });
}

fn need_every_thread(form: Form) {
    let size = library::current_num_threads();
    let all_started = Barrier::new(size);
    form.each(size, &|_| _ = all_started.wait());
}

#[test]
fn a_built_pools_workers_do_not_inherit_a_callers_cpu() {
    let program = |size| {
        let pool = pool_of(size);
        from_a_pinned_thread(|| pool.install(|| need_every_thread(Form::Join)));
        assert_eq!(pool.broadcast(|_| allowed_cpus()), vec![allowed_cpus(); size]);
    };
    with_sizes(&child(program), &SIZES);
}

#[test]
fn the_global_pools_workers_do_not_inherit_a_callers_cpu() {
    let child = Child::running(|| {
        let case = std::env::var("CASE").unwrap();
        match case.split_once(' ').unwrap().0 {
            "built" => ThreadPoolBuilder::new().build_global().unwrap(),
            _ => _ = library::join(|| (), || ()),
        }
        let size = library::current_num_threads();
        from_a_pinned_thread(|| match case.split_once(' ').unwrap().1 {
            "join" => need_every_thread(Form::Join),
            "scope" => need_every_thread(Form::Scope),
            "spawn" => drop(occupy(size, || ())),
            _ => _ = library::broadcast(|_| ()),
        });
        assert_eq!(library::broadcast(|_| allowed_cpus()), vec![allowed_cpus(); size]);
    });
    for case in ["built join", "used join", "used scope", "built spawn", "used broadcast"] {
        with_sizes(&child.env("CASE", case), &[2, 8]);
    }
}

#[test]
fn the_global_pools_workers_do_not_inherit_a_callers_blocked_signals() {
    let program = |size| {
        let makers = status_line("SigBlk");
        set_blocked(libc::SIGUSR1);
        assert_ne!(status_line("SigBlk"), makers);
        assert_eq!(library::broadcast(|_| status_line("SigBlk")), vec![makers; size]);
    };
    with_sizes(&child(program), &[2]);
}

#[test]
fn callers_that_queue_keep_their_masks() {
    let program = |_| {
        let callers = AtomicUsize::new(0);
        from_callers(7, || {
            if callers.fetch_add(1, Relaxed) < 2 {
                confine_to_one_cpu();
            }
            let (caller, before) = (thread::current().id(), allowed_cpus());
            for _ in 0..200 {
                in_a_job(|| assert!(thread::current().id() != caller || allowed_cpus() == before));
            }
            assert_eq!(allowed_cpus(), before);
        });
    };
    with_sizes(&child(program), &[2]);
}
