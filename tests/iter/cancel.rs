//! `CancelToken`: what inherits a cancellation, and what it leaves behind.
//!
//! The work that must stop is endless, so a cancellation that does not arrive is a hang.

use crate::pipeline::everywhere;
use crate::support::drops::Drops;
use crate::support::panics::{throw, thrown_by};
use crate::support::watchdog::wait_until;
use nearfork::prelude::*;
use nearfork::{CancelToken, Cancelled, ThreadPoolBuilder, is_cancelled};
use std::hint::black_box;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

type Work<'a> = &'a (dyn Fn() + Sync);

fn endless_loop(item: Work<'_>) {
    (0..usize::MAX).into_par_iter().for_each(|_| item());
}

/// Each calls its item for ever.
const ENDLESS: [fn(Work<'_>); 6] = [
    endless_loop,
    |item| {
        _ = (0..4)
            .into_par_iter()
            .flat_map(|_| 0..u64::MAX)
            .inspect(|_| item())
            .find_first(|&n| n == u64::MAX)
    },
    |item| (0..).par_bridge().for_each(|_: u64| item()),
    |item| nearfork::iter::repeat(()).for_each(|()| item()),
    |item| _ = nearfork::pipeline(0u64.., 4, |_| item(), ControlFlow::<()>::Continue),
    |item| {
        fn respawn<'scope>(scope: &nearfork::Scope<'scope>, item: Work<'scope>) {
            item();
            scope.spawn(move |scope| respawn(scope, item));
        }
        nearfork::scope(|scope| respawn(scope, item));
    },
];

/// Each calls its work from a job, on another thread where it can.
const NESTINGS: [fn(Work<'_>); 7] = [
    |work| {
        let (alone, taken) = (nearfork::current_num_threads() == 1, AtomicBool::new(false));
        let second = || {
            taken.store(true, Relaxed);
            work();
        };
        nearfork::join(|| wait_until(|| alone || taken.load(Relaxed)), second);
    },
    |work| nearfork::scope(|scope| (0..3).for_each(|_| scope.spawn(|_| work()))),
    |work| nearfork::in_place_scope_fifo(|scope| scope.spawn_fifo(|_| work())),
    |work| (0..4).into_par_iter().for_each(|_| (0..4).into_par_iter().for_each(|_| work())),
    |work| ThreadPoolBuilder::new().num_threads(2).build().unwrap().install(work),
    |work| _ = nearfork::pipeline(0..4, 4, |_| work(), ControlFlow::<()>::Continue),
    |work| _ = ThreadPoolBuilder::new().num_threads(2).build().unwrap().broadcast(|_| work()),
];

/// Runs `work` under a token that its item cancels on the given call.
fn cancel_on_call(call: usize, work: impl FnOnce(Work<'_>)) -> Result<(), Cancelled> {
    let (token, calls) = (CancelToken::new(), AtomicUsize::new(0));
    token.run(|| {
        work(&|| {
            if calls.fetch_add(1, Relaxed) == call {
                token.cancel();
            }
        });
        unreachable!("cancelled work must not return half a result");
    })
}

#[test]
fn work_that_is_not_cancelled_gives_its_result() {
    everywhere(|| {
        for token in [CancelToken::new(), CancelToken::with_timeout(Duration::MAX)] {
            let sum = token.run(|| (0..1000).into_par_iter().filter(|_| !is_cancelled()).count());
            assert_eq!((sum, token.is_cancelled()), (Ok(1000), false));
        }
    });
}

#[test]
fn every_kind_of_work_stops_inside_every_kind_of_job() {
    everywhere(|| {
        for endless in ENDLESS {
            assert_eq!(cancel_on_call(100, endless), Err(Cancelled));
            for nest in NESTINGS {
                assert_eq!(cancel_on_call(100, |item| nest(&|| endless(item))), Err(Cancelled));
            }
        }
        assert_eq!((0..100).into_par_iter().filter(|_| !is_cancelled()).count(), 100);
    });
}

#[test]
fn a_long_item_can_poll_inside_every_kind_of_job() {
    everywhere(|| {
        for nest in NESTINGS {
            let (token, started) = (CancelToken::new(), AtomicBool::new(false));
            let long_item = || {
                started.store(true, Relaxed);
                wait_until(is_cancelled);
            };
            thread::scope(|threads| {
                threads.spawn(|| {
                    wait_until(|| started.load(Relaxed));
                    token.clone().cancel();
                });
                assert_eq!(token.run(|| nest(&long_item)), Err(Cancelled));
            });
        }
    });
}

#[test]
fn a_deadline_cancels_and_not_before_it_has_passed() {
    everywhere(|| {
        let deadline = Instant::now() + Duration::from_millis(3);
        let token = CancelToken::with_deadline(deadline);
        assert_eq!(token.run(|| endless_loop(&|| black_box(()))), Err(Cancelled));
        assert!(Instant::now() >= deadline && token.is_cancelled());
    });
}

#[test]
fn a_loop_that_has_ended_early_many_times_can_still_be_cancelled() {
    fn run(item: &(dyn Fn() -> Option<()> + Sync)) -> Option<()> {
        (0..usize::MAX).into_par_iter().try_for_each(|_| item())
    }
    everywhere(|| {
        assert!((0..100).all(|_| run(&|| None).is_none()));
        assert_eq!(cancel_on_call(10, |item| _ = run(&|| (item(), Some(())).1)), Err(Cancelled));
    });
}

#[test]
fn a_token_that_is_cancelled_from_the_start_runs_nothing() {
    let cancelled = CancelToken::new();
    cancelled.cancel();
    for token in [cancelled, CancelToken::with_timeout(Duration::ZERO)] {
        assert_eq!(token.run(|| unreachable!()), Err::<(), _>(Cancelled));
    }
    assert!(!is_cancelled());
}

#[test]
fn an_outer_token_cancels_an_inner_run_but_not_the_reverse() {
    everywhere(|| {
        let (outer, inner) = (CancelToken::new(), CancelToken::new());
        let mut seen = None;
        let outcome = outer.run(|| seen = Some(inner.run(|| endless_loop(&|| outer.cancel()))));
        assert_eq!((outcome, seen), (Err(Cancelled), Some(Err(Cancelled))));
        assert!(!inner.is_cancelled());

        let outcome = CancelToken::new().run(|| {
            let each = (0..8).into_par_iter().map(|_| cancel_on_call(10, endless_loop));
            each.filter(Result::is_err).count()
        });
        assert_eq!(outcome, Ok(8));
    });
}

#[test]
fn neither_a_sibling_nor_a_detached_job_inherits() {
    everywhere(|| {
        let (token, (sender, receiver)) = (CancelToken::new(), mpsc::channel());
        let count = || (0..1000).into_par_iter().filter(|_| !is_cancelled()).count();
        let cancelled = || {
            token.run(|| {
                token.cancel();
                nearfork::spawn(move || sender.send(count()).unwrap());
                nearfork::yield_now();
            })
        };
        assert_eq!(nearfork::join(cancelled, count), (Err(Cancelled), 1000));
        wait_until(|| {
            nearfork::yield_now();
            receiver.try_recv().is_ok_and(|count| count == 1000)
        });
    });
}

#[test]
fn cancelling_at_any_item_drops_each_value_once() {
    everywhere(|| {
        for last in 0..30 {
            let (token, drops) = (CancelToken::new(), Drops::default());
            let input = Vec::from_iter((0..30).map(|n| drops.track(n)));
            let items = input.into_par_iter().inspect(|item| {
                if item.value == last {
                    token.cancel();
                }
            });
            assert!(token.run(|| items.collect::<Vec<_>>()).is_err());
            drops.assert_balanced();
        }
    });
}

#[test]
fn a_panic_passes_through_a_cancelled_run() {
    everywhere(|| {
        let token = CancelToken::new();
        let fail = || {
            token.cancel();
            throw(7u8)
        };
        assert_eq!(thrown_by::<u8, _>(|| token.run(|| nearfork::join(fail, || ()))), 7);
    });
}

#[test]
fn a_loop_in_a_destructor_runs_to_its_end_during_cancellation() {
    struct CountOnDrop<'a>(&'a AtomicUsize);
    impl Drop for CountOnDrop<'_> {
        fn drop(&mut self) {
            (0..20).into_par_iter().for_each(|_| {
                thread::sleep(Duration::from_micros(50));
                self.0.fetch_add((0..10).into_par_iter().count(), Relaxed);
            });
        }
    }
    everywhere(|| {
        let count = AtomicUsize::new(0);
        let outcome = cancel_on_call(10, |item| {
            let _guard = CountOnDrop(&count);
            endless_loop(item);
        });
        assert_eq!((outcome, count.into_inner()), (Err(Cancelled), 200));
    });
}
