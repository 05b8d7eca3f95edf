//! `yield_now` and `yield_local`: the one way to ask for unrelated jobs.

use crate::harness::*;
use crate::support::watchdog::{wait_until, watchdog};
use nearfork::{Yield, yield_local, yield_now};

#[test]
fn there_is_nothing_to_yield_to_outside_the_pool() {
    on_each_pool(|pool| {
        assert_eq!((yield_now(), yield_local()), (None, None));
        let ask = || {
            assert_eq!((pool.yield_now(), pool.yield_local()), (None, None));
            assert_eq!(pool.current_thread_has_pending_tasks(), None);
        };
        ask();
        pool_of(1).install(ask);
    });
}

#[test]
fn an_empty_pool_is_idle() {
    on_each_pool(|pool| {
        let answers = pool.install(|| [pool.yield_now(), pool.yield_local()]);
        assert_eq!(answers, [Some(Yield::Idle); 2]);
    });
}

#[test]
fn each_yield_runs_one_pending_job() {
    on_one_worker(|| {
        for give_way in [yield_now, yield_local] {
            let log = Log::new();
            nearfork::spawn(log.pusher("older"));
            nearfork::spawn(log.pusher("newer"));
            assert_eq!(give_way(), Some(Yield::Executed));
            assert_eq!(log.events(), ["newer"]);
            assert_eq!(give_way(), Some(Yield::Executed));
            assert_eq!(give_way(), Some(Yield::Idle));
            assert_eq!(log.events(), ["newer", "older"]);
        }
    });
}

#[test]
fn a_yield_runs_a_pending_scope_job_or_second_arm() {
    on_one_worker(|| {
        for give_way in [yield_now, yield_local] {
            let ran = Counter::default();
            let yield_once = || (give_way(), ran.get());
            let after_scope_job = nearfork::scope(|scope| {
                scope.spawn(|_| ran.add(1));
                yield_once()
            });
            assert_eq!(after_scope_job, (Some(Yield::Executed), 1));
            let after_arm = nearfork::join(yield_once, || ran.add(1)).0;
            assert_eq!(after_arm, (Some(Yield::Executed), 2));
            assert_eq!(ran.get(), 2);
        }
    });
}

#[test]
fn only_yield_now_takes_another_threads_job() {
    watchdog(|| {
        let (forked, ran) = (Counter::default(), Counter::default());
        let yielder = || {
            forked.wait_for(1);
            assert_eq!((yield_local(), ran.get()), (Some(Yield::Idle), 0));
            wait_until(|| yield_now() == Some(Yield::Executed));
            assert_eq!(ran.get(), 1);
        };
        let blocked = || {
            forked.add(1);
            ran.wait_for(1);
        };
        pool_of(2).install(|| stolen_join(yielder, || nearfork::join(blocked, || ran.add(1))));
    });
}

#[test]
fn a_job_may_poll_for_a_detached_job_by_yielding() {
    everywhere(|_| {
        halve(0..4, &|_| {
            let log = Log::new();
            nearfork::spawn(log.pusher("done"));
            wait_until(|| {
                assert!(yield_now().is_some());
                log.events() == ["done"]
            });
        });
    });
}

#[test]
fn a_caller_is_told_of_pending_tasks_only_inside_a_job() {
    on_each_global_pool(|_| {
        let pending = nearfork::current_thread_has_pending_tasks;
        assert_eq!(pending(), None);
        let answers = nearfork::join(pending, pending);
        assert!(answers.0.is_some());
        assert_eq!(answers.1, Some(false));
        assert_eq!(pending(), None);
    });
}

#[test]
fn pending_tasks_are_reported_while_they_wait() {
    watchdog(|| {
        let pool = pool_of(1);
        let pending = || pool.current_thread_has_pending_tasks().unwrap();
        assert_eq!(pool.join(pending, pending), (true, false));
        pool.scope(|scope| {
            assert!(!pending());
            scope.spawn(|_| ());
            assert!(pending());
        });
        assert!(!pool.install(pending));
    });
}
