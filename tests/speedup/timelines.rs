//! What a timeline records, and its trace.

use nearfork::speedup::{Report, Sweep, Timeline};
use nearfork::{ThreadPool, ThreadPoolBuilder, current_num_threads, join};
use serde_json::Value;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

fn pool(threads: usize) -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

fn be_stolen_from() {
    let stolen = AtomicBool::new(current_num_threads() == 1);
    let wait = || {
        while !stolen.load(Relaxed) {
            std::thread::yield_now();
        }
    };
    join(wait, || stolen.store(true, Relaxed));
}

fn events(timeline: &Timeline, name: &str) -> Vec<Value> {
    let trace: Value = serde_json::from_str(&timeline.to_trace(name)).unwrap();
    trace["traceEvents"].as_array().unwrap().clone()
}

#[test]
fn a_trace_has_each_steal_and_each_threads_whole_time() {
    let (pool, name) = (pool(2), "\"}] </script>\n");
    let ((), timeline) =
        Timeline::record(&pool, || pool.install(|| (0..3).for_each(|_| be_stolen_from())));
    assert_eq!((timeline.steals(), timeline.recorded_seconds), (3, timeline.seconds));

    let events = events(&timeline, name);
    assert_eq!(events[0]["args"]["name"], name);
    let steals = Vec::from_iter(events.iter().filter(|event| event["name"] == "steal"));
    assert!(steals.len() == 3 && steals.iter().all(|steal| steal["args"]["distance"].is_string()));
    for thread in [1, 2] {
        let stretches = events.iter().filter(|event| event["ph"] == "X" && event["tid"] == thread);
        assert!(stretches.clone().any(|stretch| stretch["name"] == "working"));
        let end = stretches.fold(0.0, |end, stretch| {
            assert!((stretch["ts"].as_f64().unwrap() - end).abs() < 1e-4, "a gap before {stretch}");
            end + stretch["dur"].as_f64().unwrap()
        });
        assert!((end - timeline.seconds * 1e6).abs() < 1e-2);
    }
}

#[test]
fn a_sleep_is_recorded() {
    let pool = pool(1);
    let ((), timeline) = Timeline::record(&pool, || {
        let sleeps = pool.install(|| pool.stats().sleeps);
        // The second sleep shows that the first was noted.
        for count in 1..=2 {
            while pool.stats().sleeps < sleeps + count {
                std::thread::yield_now();
            }
            pool.install(|| ());
        }
    });
    let events = events(&timeline, "");
    let mut after_work = events.iter().skip_while(|event| event["name"] != "working");
    assert!(after_work.any(|event| event["name"] == "asleep"));
}

#[test]
fn a_long_run_is_cut_short_and_says_so() {
    let pool = pool(1);
    let jobs = || (0..40_000).for_each(|_| _ = (nearfork::spawn(|| ()), nearfork::yield_now()));
    let ((), timeline) = Timeline::record(&pool, || pool.install(jobs));
    let events = events(&timeline, "");
    assert!(timeline.recorded_seconds < timeline.seconds && events.len() < 65_536);
    assert_eq!(events.last().unwrap()["name"], "no room for more events");
}

#[test]
fn a_panic_ends_the_recording() {
    let pool = pool(2);
    let failing =
        || Timeline::record(&pool, || pool.install(|| join(be_stolen_from, || panic!()).0));
    assert!(catch_unwind(AssertUnwindSafe(failing)).is_err());
    assert_eq!(Timeline::record(&pool, || ()).1.steals(), 0);
}

#[test]
fn a_sweep_records_one_more_run_and_saves_it() {
    let mut last = (0, 0);
    let sweep =
        Sweep::strong("steal", || (), |()| (), |()| be_stolen_from()).threads([2]).rounds(1);
    let report = sweep.timeline().on_progress(|done, all| last = (done, all)).run().unwrap();
    assert_eq!((last, report.timeline.as_ref().unwrap().steals()), ((7, 7), 1));
    assert_eq!(Report::from_json(&report.to_json()).unwrap(), report);
}
