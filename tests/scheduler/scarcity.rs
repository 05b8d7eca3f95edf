//! Work goes on when the OS is short of threads or CPUs, or withdraws its barrier.

use crate::harness::*;
use crate::linux::{allow_more_threads, confine_to_one_cpu, other_threads, rationed_child};
use crate::support::child::Child;
use crate::support::watchdog::wait_until;
use nearfork::ThreadPoolBuilder;
use std::error::Error;
use std::sync::{Barrier, mpsc};
use std::thread;

fn with_threads_rationed(body: fn()) {
    let child = rationed_child(body);
    for workers in WORKER_COUNTS {
        child.env("NEARFORK_NUM_THREADS", workers).succeeds();
    }
}

fn assert_detached_jobs_run() {
    let log = Log::new();
    nearfork::spawn(log.pusher("spawn"));
    nearfork::spawn_fifo(log.pusher("spawn_fifo"));
    assert_eq!(log.wait_for(2).sorted(), ["spawn", "spawn_fifo"]);
}

fn assert_every_kind_of_call_works() {
    let workers = nearfork::current_num_threads();
    assert_loops_work();
    assert_detached_jobs_run();
    halve(0..16, &|_| {
        assert!(nearfork::current_thread_index().unwrap() < workers);
    });
    let indices = nearfork::broadcast(|context| context.index());
    assert_eq!(indices, indices_below(workers));
}

#[test]
#[cfg_attr(nearfork_emulated, ignore = "qemu-user ignores a limit on address space")]
fn the_global_pool_works_with_no_thread_at_all() {
    with_threads_rationed(|| {
        allow_more_threads(0);
        assert!(thread::Builder::new().spawn(|| ()).is_err());
        assert_every_kind_of_call_works();

        let (sender, receiver) = mpsc::channel();
        nearfork::spawn(move || sender.send(this_thread()).unwrap());
        assert_eq!(receiver.try_recv(), Ok(this_thread()));
        let caller = this_thread();
        nearfork::broadcast(|_| assert_eq!(this_thread(), caller));
    });
}

#[test]
#[cfg_attr(nearfork_emulated, ignore = "qemu-user ignores a limit on address space")]
fn the_global_pool_uses_the_two_threads_it_can_get() {
    with_threads_rationed(|| {
        let before = other_threads().len();
        allow_more_threads(2);
        let side_by_side = nearfork::current_num_threads().min(3);
        let all_started = Barrier::new(side_by_side);
        halve(0..side_by_side, &|_| _ = all_started.wait());
        assert_every_kind_of_call_works();
        assert!(other_threads().len() <= before + 2);
    });
}

#[test]
#[cfg_attr(nearfork_emulated, ignore = "qemu-user ignores a limit on address space")]
fn a_build_whose_threads_are_refused_fails_and_can_be_retried() {
    with_threads_rationed(|| {
        allow_more_threads(nearfork::current_num_threads() as u64 - 1);
        let error = ThreadPoolBuilder::new().build().unwrap_err();
        assert!(error.source().unwrap().is::<std::io::Error>());
        allow_more_threads(20);
        let pool = ThreadPoolBuilder::new().build().unwrap();
        pool.install(assert_loops_work);
    });
}

/// A CPU quota of one or less reaches the pool as this does: as `available_parallelism() == 1`.
#[test]
fn detached_jobs_make_progress_on_one_cpu() {
    let child = Child::running(|| {
        confine_to_one_cpu();
        assert_eq!(thread::available_parallelism().unwrap().get(), 1);
        assert_every_kind_of_call_works();

        // The job needs a thread other than its spawner's.
        let (sender, receiver) = mpsc::sync_channel(0);
        nearfork::spawn(move || sender.send(7).unwrap());
        assert_eq!(receiver.recv(), Ok(7));
    });
    child.succeeds();
    for workers in WORKER_COUNTS {
        child.env("NEARFORK_NUM_THREADS", workers).succeeds();
    }
}

#[test]
#[cfg_attr(nearfork_emulated, ignore = "qemu-user ignores a limit on address space")]
fn a_thread_that_was_refused_is_asked_for_again() {
    with_threads_rationed(|| {
        allow_more_threads(0);
        assert_every_kind_of_call_works();
        allow_more_threads(20);
        wait_until(|| nearfork::submit(this_thread).join() != this_thread());
        wait_until(|| !nearfork::broadcast(|_| this_thread()).contains(&this_thread()));
    });
}

#[cfg(target_env = "gnu")]
#[test]
#[cfg_attr(nearfork_emulated, ignore = "qemu-user ignores a limit on address space")]
fn with_no_thread_a_detached_job_has_an_index_and_a_future_may_yield_for_long() {
    use std::task::Poll;
    with_threads_rationed(|| {
        allow_more_threads(0);
        assert!(nearfork::submit(nearfork::current_thread_index).join().is_some());

        let mut depths = Vec::new();
        let yielding = std::future::poll_fn(move |context| {
            depths.push(crate::linux::stack_depth());
            if depths.len() == 100 {
                return Poll::Ready((depths[1], depths[99]));
            }
            context.waker().wake_by_ref();
            Poll::Pending
        });
        let (early, late) = nearfork::spawn_future(yielding).join();
        assert!(early > 2, "no frames were counted");
        assert_eq!(early, late, "the stack grew with each poll");
    });
}

/// An emulator has no seccomp.
#[cfg(target_arch = "x86_64")]
#[test]
fn arms_are_still_taken_after_a_sandbox_has_withdrawn_the_barrier() {
    let child = Child::running(|| {
        let pool = pool_of(2);
        crate::linux::refuse_membarrier();
        // Only a thread's first fork shows its arm unasked, so the second needs a sweep.
        let is_swept = || {
            let taken = Counter::default();
            let first = || {
                linger();
                taken.get() == 1
            };
            nearfork::join(|| nearfork::join(first, || taken.add(1)).0, || ()).0
        };
        wait_until(|| pool.install(is_swept));
    });
    child.succeeds();
}
