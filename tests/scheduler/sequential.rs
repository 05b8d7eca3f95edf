//! `sequential`: everything inside runs in order on the calling thread.

use crate::harness::*;
use crate::support::panics::{throw, thrown_by};
use nearfork::sequential;

#[test]
fn every_kind_of_loop_runs_in_order_on_this_thread() {
    everywhere(|_| {
        let caller = this_thread();
        for each in LOOPS {
            let log = Log::new();
            let leaf = |i| {
                dawdle();
                assert_eq!(this_thread(), caller);
                log.push(i);
            };
            sequential(|| each(3, &|row| each(4, &|column| leaf(4 * row + column))));
            assert_eq!(log.events(), indices_below(12));
        }
    });
}

#[test]
fn a_scopes_jobs_run_after_its_body_in_spawn_order() {
    everywhere(|_| {
        let log = Log::new();
        sequential(|| {
            nearfork::scope(|scope| {
                scope.spawn(|scope| {
                    scope.spawn(|_| log.push("nested"));
                    log.push("first");
                });
                scope.spawn(|_| log.push("second"));
                linger();
                log.push("body");
            });
        });
        assert_eq!(log.events(), ["body", "first", "second", "nested"]);
    });
}

#[test]
fn detached_jobs_and_install_run_at_once_in_place() {
    everywhere(|_| {
        let (other, log) = (pool_of(2), Log::new());
        sequential(|| {
            nearfork::spawn(log.pusher(0));
            nearfork::spawn_fifo(log.pusher(1));
            other.spawn(log.pusher(2));
            assert_eq!(log.events(), [0, 1, 2]);
            assert_eq!(other.install(this_thread), this_thread());
            assert_eq!(other.join(linger, this_thread).1, this_thread());
        });
    });
}

#[test]
fn jobs_still_have_an_index() {
    everywhere(|workers| {
        for each in LOOPS {
            let job = |_| assert!(nearfork::current_thread_index().unwrap() < workers);
            sequential(|| each(2, &job));
        }
    });
}

#[test]
fn work_is_shared_again_after_a_return_or_a_panic() {
    everywhere(|workers| {
        assert_eq!(sequential(|| sequential(|| 7)), 7);
        thrown_by::<&str, ()>(|| sequential(|| throw("inside")));
        let (first, second) = stolen_join(this_thread, this_thread);
        assert!(first != second || workers == 1);
    });
}

#[test]
fn an_inner_call_does_not_end_the_outer_one() {
    everywhere(|_| {
        sequential(|| {
            sequential(|| ());
            assert_eq!(nearfork::join(linger, this_thread).1, this_thread());
        });
    });
}

#[test]
fn jobs_forked_before_the_call_can_still_be_stolen() {
    everywhere(|workers| {
        if workers == 1 {
            return;
        }
        with_workers_occupied(workers - 1, |release| {
            let stolen = Counter::default();
            let inside = || {
                release();
                nearfork::join(|| stolen.wait_for(1), this_thread).1
            };
            let (inner, ()) = nearfork::join(|| sequential(inside), || stolen.add(1));
            assert_eq!(inner, this_thread());
        });
    });
}

#[test]
fn both_arms_still_run_when_the_first_panics() {
    everywhere(|_| {
        let ran = Counter::default();
        let call = || nearfork::join::<_, _, (), _>(|| throw("first"), || ran.add(1));
        assert_eq!(thrown_by::<&str, _>(|| sequential(call)), "first");
        assert_eq!(ran.get(), 1);
    });
}
