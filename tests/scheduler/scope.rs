//! The four kinds of scope.

use crate::harness::*;
use crate::support::watchdog::watchdog;
use nearfork::{Scope, ScopeFifo, in_place_scope, in_place_scope_fifo, scope, scope_fifo};
use std::rc::Rc;
use std::thread;

fn spawn_five<'scope>(scope: &Scope<'scope>, log: &'scope Log<usize>) {
    (0..5).for_each(|job| scope.spawn(move |_| log.push(job)));
}

fn spawn_five_fifo<'scope>(scope: &ScopeFifo<'scope>, log: &'scope Log<usize>) {
    (0..5).for_each(|job| scope.spawn_fifo(move |_| log.push(job)));
}

#[test]
fn jobs_borrow_mutably_and_the_body_returns_a_value() {
    everywhere(|_| {
        let mut squares = [0; 6];
        let spawned = scope(|scope| {
            let slots = squares.iter_mut().enumerate();
            slots.fold(0, |spawned, (i, slot)| {
                scope.spawn(move |_| *slot = i * i);
                spawned + 1
            })
        });
        assert_eq!((spawned, squares), (6, [0, 1, 4, 9, 16, 25]));
    });
}

#[test]
fn a_long_chain_of_spawns_needs_no_stack() {
    fn relay<'scope>(scope: &Scope<'scope>, left: usize, ran: &'scope Counter) {
        if left > 0 {
            ran.add(1);
            scope.spawn(move |scope| relay(scope, left - 1, ran));
        }
    }
    everywhere(|_| {
        let ran = Counter::default();
        scope(|scope| relay(scope, 20_000, &ran));
        assert_eq!(ran.get(), 20_000);
    });
}

#[test]
fn any_thread_may_spawn_into_a_scope() {
    everywhere(|_| {
        let log = Log::new();
        scope(|scope| {
            thread::scope(|strangers| _ = strangers.spawn(|| spawn_five(scope, &log)));
            stolen_join(|| (), || spawn_five(scope, &log));
        });
        scope_fifo(|scope| {
            thread::scope(|strangers| _ = strangers.spawn(|| spawn_five_fifo(scope, &log)));
        });
        assert_eq!(log.events().len(), 15);
    });
}

#[test]
fn an_in_place_body_stays_on_its_thread_and_need_not_be_send() {
    on_each_pool(|pool| {
        let (local, log) = (Rc::new(this_thread()), Log::new());
        let stay = || (Rc::clone(&local), this_thread());
        let (before, after) = pool.in_place_scope(|scope| {
            spawn_five(scope, &log);
            stay()
        });
        assert_eq!((*before, log.events().len()), (after, 5));
        let (before, after) = pool.in_place_scope_fifo(|scope| {
            spawn_five_fifo(scope, &log);
            stay()
        });
        assert_eq!((*before, log.events().len()), (after, 10));
    });
}

#[test]
fn a_pools_scopes_run_their_jobs_in_that_pool() {
    on_each_pool(|pool| {
        let inside = Log::new();
        let record = || inside.push(pool.current_thread_index().is_some());
        pool.scope(|_| record());
        pool.scope_fifo(|_| record());
        pool.scope(|scope| scope.spawn(|_| record()));
        pool.scope_fifo(|scope| scope.spawn_fifo(|_| record()));
        pool.in_place_scope(|scope| scope.spawn(|_| record()));
        pool.in_place_scope_fifo(|scope| scope.spawn_fifo(|_| record()));
        assert_eq!(inside.events(), [true; 6]);
    });
}

#[test]
fn one_worker_runs_a_scopes_newest_job_first() {
    on_one_worker(|| {
        let log = Log::new();
        scope(|scope| spawn_five(scope, &log));
        in_place_scope(|scope| spawn_five(scope, &log));
        assert_eq!(log.events(), [4, 3, 2, 1, 0].repeat(2));
    });
}

#[test]
fn one_worker_runs_a_fifo_scopes_oldest_job_first() {
    on_one_worker(|| {
        let log = Log::new();
        scope_fifo(|scope| spawn_five_fifo(scope, &log));
        in_place_scope_fifo(|scope| spawn_five_fifo(scope, &log));
        assert_eq!(log.events(), [0, 1, 2, 3, 4].repeat(2));
    });
}

#[test]
fn one_worker_walks_a_scope_depth_first_and_a_fifo_scope_breadth_first() {
    // Node n of a binary tree has the children 2n and 2n + 1.
    fn deep<'scope>(scope: &Scope<'scope>, node: usize, log: &'scope Log<usize>) {
        log.push(node);
        for child in (2 * node..8).take(2) {
            scope.spawn(move |scope| deep(scope, child, log));
        }
    }
    fn wide<'scope>(scope: &ScopeFifo<'scope>, node: usize, log: &'scope Log<usize>) {
        log.push(node);
        (2 * node..8)
            .take(2)
            .for_each(|child| scope.spawn_fifo(move |scope| wide(scope, child, log)));
    }
    on_one_worker(|| {
        let (by_depth, by_breadth) = (Log::new(), Log::new());
        scope(|scope| deep(scope, 1, &by_depth));
        scope_fifo(|scope| wide(scope, 1, &by_breadth));
        assert_eq!(by_depth.events(), [1, 3, 7, 6, 2, 5, 4]);
        assert_eq!(by_breadth.events(), [1, 2, 3, 4, 5, 6, 7]);
    });
}

#[test]
fn nested_scopes_each_keep_their_own_order() {
    on_one_worker(|| {
        let log = Log::new();
        scope(|outer| {
            spawn_five(outer, &log);
            scope_fifo(|inner| spawn_five_fifo(inner, &log));
        });
        assert_eq!(log.events(), [0, 1, 2, 3, 4, 4, 3, 2, 1, 0]);
    });
}

#[test]
fn a_thief_takes_a_scopes_oldest_job_first() {
    watchdog(|| {
        let log = Log::new();
        pool_of(2).scope(|scope| {
            with_workers_occupied(1, |_| spawn_five(scope, &log));
            log.wait_for(5);
        });
        assert_eq!(log.events(), [0, 1, 2, 3, 4]);
    });
}
