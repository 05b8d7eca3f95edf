//! After `fork()` the child's pools work, whatever the parent's threads were doing.

use crate::harness::*;
use crate::support::child::Child;
use nearfork::prelude::*;
use nearfork::{QueuePoolBuilder, blocking};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Barrier, Mutex};
use std::thread;
use std::time::Duration;

const FORKS: usize = 10;

/// Runs `body` in a forked child, and asserts that it returned. An alarm ends a child that hangs.
fn in_forked_child(body: impl FnOnce()) {
    // SAFETY: the child never returns from here, and glibc keeps its allocator usable there.
    let child = unsafe { libc::fork() };
    assert!(child >= 0, "{}", std::io::Error::last_os_error());
    if child == 0 {
        // SAFETY: it takes a number and touches no memory.
        unsafe { libc::alarm(40) };
        let failed = catch_unwind(AssertUnwindSafe(body)).is_err();
        // SAFETY: it ends the process.
        unsafe { libc::_exit(failed.into()) };
    }
    let mut status = 0;
    // SAFETY: `status` is valid for writes.
    assert_eq!(unsafe { libc::waitpid(child, &mut status, 0) }, child);
    assert_eq!(status, 0, "the forked child's wait status");
}

/// Forks again and again while two other threads keep calling `work`; each child calls `in_child`.
fn fork_beside(work: impl Fn() + Sync, mut in_child: impl FnMut()) {
    let [started, stop, rounds] = [(); 3].map(|()| Counter::default());
    thread::scope(|threads| {
        let others = [(); 2].map(|()| {
            threads.spawn(|| {
                started.add(1);
                while stop.get() == 0 {
                    work();
                    rounds.add(1);
                }
            })
        });
        // A thread that is starting holds a lock of std's, which the child would never get.
        started.wait_for(2);
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            for _ in 0..FORKS {
                rounds.wait_for(rounds.get() + 1);
                in_forked_child(&mut in_child);
            }
        }));
        stop.add(1);
        // So does one that is ending, and the scope alone would not wait for that.
        others.into_iter().for_each(|thread| thread.join().unwrap());
        outcome.unwrap();
    });
}

fn assert_sums() {
    assert_eq!((0..10_000u64).into_par_iter().sum::<u64>(), 49_995_000);
    assert_eq!(nearfork::submit(|| 7).join(), 7);
}

fn assert_full_strength() {
    assert_sums();
    assert_loops_work();
    stolen_join(|| (), || ());
    let all_blocked = Barrier::new(4);
    halve(0..4, &|_| _ = blocking(|| all_blocked.wait()));
    let indices = nearfork::broadcast(|context| context.index());
    assert_eq!(indices, indices_below(nearfork::current_num_threads()));
}

#[test]
fn the_global_pool_works_in_a_child_and_a_grandchild() {
    on_each_global_pool(|_| {
        in_forked_child(assert_full_strength);
        assert_sums();
        fork_beside(assert_sums, assert_full_strength);
        in_forked_child(|| {
            assert_full_strength();
            in_forked_child(assert_full_strength);
        });
        assert_full_strength();
    });
}

#[test]
fn a_thread_pool_works_in_a_child() {
    on_each_global_pool(|workers| {
        let pool = pool_of(workers);
        fork_beside(|| pool.install(assert_sums), || pool.install(assert_full_strength));
        let mut pool = Some(pool);
        in_forked_child(|| {
            let pool = pool.take().unwrap();
            let task = pool.submit(assert_sums);
            pool.shutdown();
            task.try_join().unwrap();
        });
        in_forked_child(|| pool.take().unwrap().shutdown());
        pool.unwrap().install(assert_full_strength);
    });
}

#[test]
fn a_child_can_start_threads_although_the_parents_were_starting_and_ending() {
    on_each_global_pool(|workers| {
        let in_child = || pool_of(1).install(assert_sums);
        (0..5).for_each(|_| fork_beside(|| drop(pool_of(workers)), in_child));
    });
}

#[test]
fn a_job_may_fork() {
    on_each_global_pool(|workers| {
        // On the heap, since a child reuses the stacks of the threads that it does not have.
        let pool = &*Box::leak(Box::new(pool_of(workers)));
        let in_child = move || {
            assert_full_strength();
            pool.install(assert_full_strength);
        };
        nearfork::join(move || in_forked_child(in_child), assert_sums);
        pool.join(move || in_forked_child(in_child), assert_sums);
    });
}

#[test]
fn a_queue_pool_works_in_a_child_and_leaves_the_parents_jobs_alone() {
    let child = Child::running(|| {
        for builder in [QueuePoolBuilder::fixed(3), QueuePoolBuilder::cached(3, Duration::MAX)] {
            let pool = builder.capacity(1).build().unwrap();
            let in_child = || {
                assert_eq!((pool.counts().queued, pool.counts().completed), (0, 0));
                drop(crate::tools::occupy(&pool, 3));
                assert_eq!(pool.submit(|| 7).join(), 7);
            };
            fork_beside(|| (0..20).for_each(|_| pool.spawn(|| ())), in_child);

            let (occupation, ran) = (crate::tools::occupy(&pool, 3), Log::new());
            pool.spawn(ran.pusher(()));
            let mut pool = Some(pool);
            in_forked_child(|| {
                pool.take().unwrap().shutdown();
                assert_eq!(ran.events(), []);
            });
            drop(occupation);
            ran.wait_for(1);
        }
    });
    child.succeeds();
}

#[test]
fn the_programs_own_fork_handler_may_shut_a_pool_down() {
    static POOL: Mutex<Option<nearfork::ThreadPool>> = Mutex::new(None);
    extern "C" fn shut_down() {
        POOL.lock().unwrap().take().unwrap().shutdown();
    }
    let child = Child::running(|| {
        // SAFETY: the handler has the right type. Being older than the library's, it runs later.
        unsafe { libc::pthread_atfork(Some(shut_down), None, None) };
        let pool = pool_of(3);
        pool.broadcast(|_| ());
        *POOL.lock().unwrap() = Some(pool);
        in_forked_child(assert_sums);
        assert!(POOL.lock().unwrap().is_none());
    });
    child.succeeds();
}
