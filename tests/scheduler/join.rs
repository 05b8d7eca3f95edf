//! `join` and `join_context`, and the promise that an unstolen fork is nearly free.

use crate::allocator::allocations;
use crate::harness::*;
use crate::support::watchdog::watchdog;
use nearfork::{ThreadPoolBuilder, join, join_context};
use std::sync::Barrier;
use std::thread;

#[test]
fn arms_borrow_mutably_and_return_in_order() {
    everywhere(|_| {
        let mut words = [String::from("near"), String::from("fork")];
        let [left, right] = &mut words;
        assert_eq!(join(|| left.pop(), || right.len()), (Some('r'), 4));
        stolen_join(|| left.push('t'), || right.push('s'));
        assert_eq!(words, ["neat", "forks"]);
    });
}

#[test]
fn large_and_overaligned_values_survive_a_steal() {
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(align(256))]
    struct Page([u8; 4096]);

    everywhere(|_| {
        let page = Page(std::array::from_fn(|i| (i % 251) as u8));
        assert_eq!(stolen_join(|| (), move || page), ((), page));
    });
}

#[test]
fn one_worker_runs_the_arms_left_to_right() {
    on_one_worker(|| {
        let log = Log::new();
        halve(0..50, &|i| log.push(i));
        assert_eq!(log.events(), indices_below(50));
    });
}

#[test]
fn an_unstolen_fork_allocates_nothing() {
    everywhere(|workers| {
        // Nobody may be left to steal, and an outside caller is not one of the workers.
        let others = workers - usize::from(nearfork::current_thread_index().is_some());
        with_workers_occupied(others, |_| {
            // A thread allocates once when it registers, and once when a call follows a long one.
            halve(0..2, &|_| dawdle());
            halve(0..2, &|_| dawdle());
            let before = allocations();
            halve(0..1000, &|_| ());
            assert_eq!(allocations(), before);
        });
    });
}

#[test]
fn migrated_tells_whether_an_arm_changed_thread() {
    everywhere(|workers| {
        let forker = this_thread();
        let both_started = Barrier::new(workers.min(2));
        let arm = |context: nearfork::FnContext| {
            both_started.wait();
            assert_eq!(context.migrated(), this_thread() != forker);
            context.migrated()
        };
        let (first, second) = join_context(arm, arm);
        assert!(!first);
        assert!(second || workers == 1);
    });
}

#[test]
fn an_arm_that_nobody_took_has_not_migrated() {
    on_one_worker(|| {
        let migrated = join_context(|a| a.migrated(), |b| b.migrated());
        assert_eq!(migrated, (false, false));
    });
}

#[test]
fn a_pools_join_runs_both_arms_in_that_pool() {
    on_each_pool(|pool| {
        let inside = || pool.current_thread_index().is_some();
        assert_eq!(pool.join(inside, inside), (true, true));
    });
}

const DEPTH: usize = 50_000;
const BIG_STACK: usize = 256 << 20;

/// Leaves `depth` second arms pending at once.
fn left_chain(depth: usize) -> usize {
    if depth == 0 {
        return 0;
    }
    let (below, here) = join(|| left_chain(depth - 1), || 1);
    below + here
}

/// Each steal makes the chain of waiters one longer.
fn right_chain(depth: usize) -> usize {
    if depth == 0 {
        return 0;
    }
    let (here, below) = join(|| 1, || right_chain(depth - 1));
    here + below
}

#[test]
fn only_the_stack_limits_fork_depth() {
    for workers in WORKER_COUNTS {
        watchdog(move || {
            let builder = ThreadPoolBuilder::new().num_threads(workers);
            let pool = builder.stack_size(BIG_STACK).build().unwrap();
            assert_eq!(pool.install(|| left_chain(DEPTH)), DEPTH);
            assert_eq!(pool.install(|| right_chain(DEPTH)), DEPTH);
        });
    }
}

#[test]
fn an_outside_caller_forks_as_deep_as_its_own_stack_allows() {
    on_each_global_pool(|_| {
        let caller = thread::Builder::new().stack_size(BIG_STACK);
        let depth = caller.spawn(|| left_chain(DEPTH)).unwrap().join();
        assert_eq!(depth.unwrap(), DEPTH);
    });
}

#[test]
fn two_workers_can_steal_from_each_other_at_every_level() {
    fn stolen_chain(depth: usize) -> usize {
        match depth {
            0 => 0,
            _ => stolen_join(|| (), || stolen_chain(depth - 1)).1 + 1,
        }
    }
    everywhere(|_| assert_eq!(stolen_chain(60), 60));
}
