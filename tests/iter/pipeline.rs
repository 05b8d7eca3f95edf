//! `pipeline`: a parallel map between a sequential source and sink.

use crate::support::drops::Drops;
use crate::support::panics::{throw, thrown_by};
use crate::support::watchdog::{wait_until, watchdog};
use nearfork::prelude::*;
use nearfork::{ThreadPoolBuilder, pipeline};
use std::cell::Cell;
use std::ops::ControlFlow::{self, Break, Continue};
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

const DONE: ControlFlow<()> = Continue(());

/// Runs `scenario` from outside the global pool, and inside pools of several sizes.
pub fn everywhere(scenario: fn()) {
    watchdog(scenario);
    for threads in [1, 2, 3, 8] {
        println!("on {threads} threads");
        let pool = ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        watchdog(move || pool.install(scenario));
    }
}

/// Makes some items slow, so that later ones overtake them.
fn unevenly(n: usize) -> usize {
    if n % 7 == 1 {
        thread::sleep(Duration::from_micros(100));
    }
    n
}

#[test]
fn results_arrive_in_order_with_at_most_a_window_in_flight() {
    everywhere(|| {
        for (len, window) in [(0, 4), (1, 1), (60, 1), (60, 2), (200, 5), (60, usize::MAX)] {
            let (read, written) = (Cell::new(0), Cell::new(0));
            let source = (0..len).inspect(|_| {
                read.update(|read| read + 1);
                assert!(read.get() - written.get() <= window);
            });
            let outcome = pipeline(source, window, unevenly, |n| {
                assert_eq!(n, written.replace(n + 1));
                DONE
            });
            assert_eq!((outcome, written.get()), (DONE, len));
        }
    });
}

#[test]
fn a_slow_item_is_overtaken_by_the_rest_of_its_window_and_no_more() {
    everywhere(|| {
        if nearfork::current_num_threads() == 1 {
            return;
        }
        let mapped = AtomicUsize::new(0);
        // The source waits for a helper to take the slow item, which leaves the caller free to read.
        let started = AtomicUsize::new(0);
        let source = (0..20).inspect(|&n| wait_until(|| n != 1 || started.load(Relaxed) == 1));
        let map = |n| {
            if n == 0 {
                started.store(1, Relaxed);
                wait_until(|| mapped.load(Relaxed) >= 4);
                thread::sleep(Duration::from_millis(2));
                assert_eq!(mapped.load(Relaxed), 4);
            }
            mapped.fetch_add(1, Relaxed);
        };
        assert_eq!(pipeline(source, 5, map, |()| DONE), DONE);
        assert_eq!(mapped.into_inner(), 20);
    });
}

#[test]
fn source_and_sink_stay_on_the_caller_and_need_not_be_send() {
    everywhere(|| {
        let caller = Rc::new(thread::current().id());
        let source = (0..50).inspect(|_| assert_eq!(thread::current().id(), *caller));
        let outcome = pipeline(source, 8, unevenly, |n| {
            assert_eq!(thread::current().id(), *caller);
            if n == 49 { Break(Rc::clone(&caller)) } else { Continue(()) }
        });
        assert_eq!(outcome, Break(caller));
    });
}

#[test]
fn a_break_stops_an_endless_source_and_drops_what_is_in_flight() {
    everywhere(|| {
        for last in 0..12 {
            let (drops, read, written) = (Drops::default(), Cell::new(0), Cell::new(0));
            let source = (0..).inspect(|n| read.set(n + 1)).map(|n| drops.track(n));
            let map = |item: crate::support::drops::Tracked<_>| drops.track(unevenly(item.value));
            let outcome = pipeline(source, 4, map, |item| {
                written.update(|written| written + 1);
                if item.value == last { Break(last) } else { Continue(()) }
            });
            assert_eq!((outcome, written.get()), (Break(last), last + 1));
            assert!(read.get() <= last + 4);
            drops.assert_balanced();
        }
    });
}

#[test]
fn the_source_is_not_read_after_its_end() {
    everywhere(|| {
        let mut calls = 0;
        let source = std::iter::from_fn(|| {
            calls += 1;
            (calls != 10).then_some(calls)
        });
        assert_eq!(pipeline(source, 4, unevenly, |_| DONE), DONE);
        assert_eq!(calls, 10);
    });
}

#[test]
fn a_panic_in_any_stage_at_any_item_drops_each_value_once() {
    everywhere(|| {
        for (stage, fatal) in
            ["source", "map", "sink"].into_iter().flat_map(|s| (0..10).map(move |n| (s, n)))
        {
            let (drops, written) = (Drops::default(), Cell::new(0));
            let pass =
                |here, n| if (here, n) == (stage, fatal) { throw(n) } else { drops.track(n) };
            let thrown: usize = thrown_by(|| {
                pipeline(
                    (0..10).map(|n| pass("source", n)),
                    4,
                    |item| pass("map", unevenly(item.value)),
                    |item| {
                        written.set(pass("sink", item.value).value + 1);
                        DONE
                    },
                )
            });
            assert_eq!(thrown, fatal);
            assert!(written.get() == fatal || stage == "source" && written.get() < fatal);
            drops.assert_balanced();
        }
    });
}

#[test]
fn of_several_panics_in_the_map_the_first_items_wins() {
    everywhere(|| {
        let map = |n| {
            if unevenly(n) > 0 {
                throw(n)
            }
        };
        assert_eq!(thrown_by::<usize, _>(|| pipeline(0..10, 8, map, |()| DONE)), 1);
    });
}

#[test]
fn pipelines_nest_in_loops_and_in_each_other() {
    fn total(len: usize, map: &(dyn Fn(usize) -> usize + Sync)) -> usize {
        let mut total = 0;
        let sink = |n| {
            total += n;
            DONE
        };
        assert_eq!(pipeline(0..len, 3, map, sink), DONE);
        total
    }
    everywhere(|| {
        let inner = |n| total(n, &|m| (0..unevenly(m)).into_par_iter().count());
        let all: Vec<usize> = (0..10).into_par_iter().map(|n| total(n, &inner)).collect();
        assert_eq!(all, [0, 0, 0, 1, 4, 10, 20, 35, 56, 84]);
    });
}

#[test]
fn under_sequential_each_item_passes_through_before_the_next_is_read() {
    let (read, caller) = (Cell::new(0), thread::current().id());
    let outcome = nearfork::sequential(|| {
        let map = |n| (n, thread::current().id());
        pipeline((0..20).inspect(|&n| read.set(n)), 8, map, |result| {
            assert_eq!(result, (read.get(), caller));
            DONE
        })
    });
    assert_eq!((outcome, read.get()), (DONE, 19));
}

#[test]
#[should_panic(expected = "window must not be zero")]
fn a_zero_window_panics() {
    _ = pipeline(0..1, 0, unevenly, |_| DONE);
}
