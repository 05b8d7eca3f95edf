//! Panics are safe: no job outlives its frame, drops balance, and the pool stays usable.

use crate::harness::*;
use crate::support::drops::{Drops, Tracked};
use crate::support::panics::{catch, throw, thrown_by};
use crate::support::watchdog::watchdog;
use nearfork::CancelToken;
use nearfork::prelude::*;
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc;

/// Panics when dropped.
struct Bomb(#[expect(dead_code, reason = "held for its drop")] Tracked<()>);

impl Drop for Bomb {
    fn drop(&mut self) {
        throw("bomb");
    }
}

/// Drops a payload that may be a [`Bomb`].
fn dispose_of(payload: Box<dyn Any + Send>) {
    let _ = catch::<&str, _>(|| drop(payload));
}

/// How one arm of a `join` ends.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Ending {
    Returns,
    Panics,
    CaptureExplodes,
    ResultExplodes,
    PayloadExplodes,
}

use Ending::*;

fn arm(
    ending: Ending,
    name: &'static str,
    drops: &Drops,
    ended: &Counter,
) -> impl FnOnce() -> (Tracked<()>, Option<Bomb>) + Send {
    let bomb = move || Bomb(drops.track(()));
    let capture = (drops.track(()), (ending == CaptureExplodes).then(bomb));
    move || {
        let capture = capture;
        if ending == Returns {
            // Still running while the other arm's panic looks for a way out.
            dawdle();
        }
        ended.add(1);
        // Before the result exists: Rust leaks a return value if a local's destructor panics.
        drop(capture);
        match ending {
            Panics => throw(drops.track(name)),
            PayloadExplodes => throw(bomb()),
            _ => (drops.track(()), (ending == ResultExplodes).then(bomb)),
        }
    }
}

/// Joins two such arms, stolen and not, and returns the name in each payload that has one.
fn join_ending(first: Ending, second: Ending) -> [Option<&'static str>; 2] {
    [false, true].map(|stolen| {
        println!("{first:?} and {second:?}, stolen: {stolen}");
        let (drops, ended) = (Drops::default(), Counter::default());
        let a = arm(first, "first", &drops, &ended);
        let b = arm(second, "second", &drops, &ended);
        let outcome = catch_unwind(AssertUnwindSafe(|| match stolen {
            true => stolen_join(a, b),
            false => nearfork::join(a, b),
        }));
        assert_eq!(ended.get(), 2, "both arms end before the join does");
        let payload = outcome.err().expect("the join panics");
        let name = payload.downcast_ref().map(|name: &Tracked<_>| name.value);
        dispose_of(payload);
        drops.assert_balanced();
        name
    })
}

#[test]
fn both_arms_run_and_the_first_arms_panic_wins() {
    everywhere(|_| {
        assert_eq!(join_ending(Panics, Returns), [Some("first"); 2]);
        assert_eq!(join_ending(Returns, Panics), [Some("second"); 2]);
        assert_eq!(join_ending(Panics, Panics), [Some("first"); 2]);
        assert_loops_work();
    });
}

#[test]
fn a_captures_destructor_may_panic() {
    everywhere(|_| {
        for other in [Returns, Panics, CaptureExplodes] {
            join_ending(CaptureExplodes, other);
            join_ending(other, CaptureExplodes);
        }
        assert_loops_work();
    });
}

#[test]
fn the_destructor_of_a_discarded_result_may_panic() {
    everywhere(|_| {
        join_ending(Panics, ResultExplodes);
        join_ending(ResultExplodes, Panics);
        assert_loops_work();
    });
}

#[test]
fn the_destructor_of_a_discarded_payload_may_panic() {
    everywhere(|_| {
        join_ending(Panics, PayloadExplodes);
        join_ending(PayloadExplodes, Panics);
        assert_loops_work();
    });
}

#[test]
fn the_first_arms_panic_wins_even_when_it_comes_later() {
    everywhere(|workers| {
        let second_panicked = Counter::default();
        let first = || {
            second_panicked.wait_for(usize::from(workers > 1));
            linger();
            throw("first")
        };
        let second = || {
            second_panicked.add(1);
            throw("second")
        };
        let winner: &str = thrown_by(|| nearfork::join::<_, _, (), ()>(first, second));
        assert_eq!(winner, "first");
    });
}

#[test]
fn the_second_arm_does_not_run_during_the_first_arms_unwinding() {
    // If it did, it would poison every mutex it used.
    on_one_worker(|| {
        let unwinding = Log::new();
        let second = || unwinding.push(std::thread::panicking());
        thrown_by::<&str, _>(|| nearfork::join::<_, _, (), _>(|| throw("first"), second));
        assert_eq!(unwinding.events(), [false]);
    });
}

#[test]
fn a_destructor_may_make_parallel_calls_while_unwinding() {
    struct CallsOnDrop;

    impl Drop for CallsOnDrop {
        fn drop(&mut self) {
            assert_loops_work();
        }
    }

    everywhere(|_| {
        let arm = || -> u8 {
            let _guard = CallsOnDrop;
            throw("arm")
        };
        assert_eq!(thrown_by::<&str, _>(|| stolen_join(arm, arm)), "arm");
    });
}

#[test]
fn no_item_is_still_running_when_a_loop_panics() {
    everywhere(|_| {
        for each in LOOPS {
            for culprit in [0, 7, 15] {
                let (started, ended) = (Counter::default(), Counter::default());
                let item = |i| {
                    if i == culprit {
                        throw(i);
                    }
                    started.add(1);
                    dawdle();
                    ended.add(1);
                };
                assert_eq!(thrown_by::<usize, _>(|| each(16, &item)), culprit);
                let ended = ended.get();
                dawdle();
                assert_eq!(started.get(), ended);
            }
        }
    });
}

#[test]
fn a_scope_whose_body_panics_still_runs_its_jobs() {
    fn body<'scope>(scope: &nearfork::Scope<'scope>, ran: &'scope Counter) {
        for _ in 0..10 {
            scope.spawn(|scope| scope.spawn(|_| ran.add(1)));
        }
        throw("body");
    }

    everywhere(|_| {
        let ran = Counter::default();
        thrown_by::<&str, _>(|| nearfork::scope(|scope| body(scope, &ran)));
        assert_eq!(ran.get(), 10);
        thrown_by::<&str, _>(|| nearfork::in_place_scope(|scope| body(scope, &ran)));
        assert_eq!(ran.get(), 20);
    });
}

#[test]
fn a_scope_passes_on_one_panic_and_drops_the_rest() {
    everywhere(|_| {
        let (drops, ran) = (&Drops::default(), &Counter::default());
        let payload: Tracked<usize> = thrown_by(|| {
            nearfork::scope(|scope| {
                for job in 0..20_usize {
                    scope.spawn(move |_| {
                        ran.add(1);
                        throw(drops.track(job));
                    });
                }
                drops.track("the body's result")
            })
        });
        assert_eq!(ran.get(), 20);
        drop(payload);
        drops.assert_balanced();
    });
}

#[test]
fn a_scope_survives_payloads_whose_destructors_panic() {
    everywhere(|_| {
        let (drops, ran) = (&Drops::default(), &Counter::default());
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            nearfork::scope(|scope| {
                for _ in 0..2 {
                    scope.spawn(|_| throw(Bomb(drops.track(()))));
                    scope.spawn(|_| ran.add(1));
                }
            });
        }));
        dispose_of(outcome.expect_err("the scope panics"));
        assert_eq!(ran.get(), 2);
        drops.assert_balanced();
        assert_loops_work();
    });
}

#[test]
fn install_passes_a_panic_through_every_pool_on_the_way() {
    on_each_pool(|a| {
        let b = pool_of(1);
        let nested = || a.install(|| b.install(|| a.install(|| throw("innermost"))));
        assert_eq!(thrown_by::<&str, ()>(nested), "innermost");
        a.install(assert_loops_work);
        b.install(assert_loops_work);
    });
}

#[test]
fn a_callers_panic_leaves_it_outside_the_pool() {
    on_each_global_pool(|workers| {
        for each in LOOPS {
            thrown_by::<Option<usize>, _>(|| each(4, &|_| throw(nearfork::current_thread_index())));
            assert_eq!(nearfork::current_thread_index(), None);
        }
        // Ends only if no slot was lost.
        with_workers_occupied(workers, |_| ());
    });
}

#[test]
fn a_panic_in_collect_drops_every_input_and_output_once() {
    everywhere(|_| {
        for culprit in [0, 150, 299] {
            let drops = Drops::default();
            let inputs: Vec<_> = (0..300).map(|i| drops.track(i)).collect();
            let outputs = inputs.into_par_iter().map(|input| match input.value {
                value if value == culprit => throw(value),
                value => drops.track(value),
            });
            assert_eq!(thrown_by::<i32, Vec<_>>(|| outputs.collect()), culprit);
            drops.assert_balanced();
        }
    });
}

/// Asserts that `call` passes on the panic of its second job, though its first is cancelled earlier.
fn assert_the_panic_wins(call: fn(&(dyn Fn() + Sync), &(dyn Fn() + Sync))) {
    let (token, abandoned) = (CancelToken::new(), Counter::default());
    let cancelled = || {
        token.cancel();
        let unwinding = catch_unwind(|| (0..9).into_par_iter().for_each(drop)).unwrap_err();
        abandoned.add(1);
        resume_unwind(unwinding)
    };
    let failing = || {
        abandoned.wait_for(1);
        linger();
        throw("fault")
    };
    assert_eq!(thrown_by::<&str, _>(|| token.run(|| call(&cancelled, &failing))), "fault");
}

#[test]
fn an_arms_panic_wins_over_the_first_arms_cancellation() {
    everywhere(|_| {
        assert_the_panic_wins(|cancelled, failing| _ = nearfork::join(cancelled, failing));
        assert_the_panic_wins(|cancelled, failing| _ = stolen_join(cancelled, failing));
    });
}

#[test]
fn a_jobs_panic_wins_over_the_cancellation_of_its_scopes_body_or_another_job() {
    /// Returns once `failing` has started, since a job that is cancelled before that never runs.
    fn start<'scope>(scope: &nearfork::Scope<'scope>, failing: &'scope (dyn Fn() + Sync)) {
        let (announce, started) = mpsc::channel();
        scope.spawn(move |_| {
            announce.send(()).unwrap();
            failing();
        });
        started.recv().unwrap();
    }

    watchdog(|| {
        pool_of(2).install(|| {
            assert_the_panic_wins(|cancelled, failing| {
                nearfork::scope(|scope| {
                    start(scope, failing);
                    cancelled();
                });
            });
            assert_the_panic_wins(|cancelled, failing| {
                nearfork::scope(|scope| {
                    start(scope, failing);
                    scope.spawn(|_| cancelled());
                });
            });
        });
    });
}
