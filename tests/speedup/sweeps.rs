//! What a sweep runs, and what it refuses.

use crate::trivial;
use nearfork::speedup::{Limit, Scaling, SpeedupError, Sweep, Warning};
use nearfork::{current_num_threads, topology::Topology};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

fn tally<K: Ord>(keys: Vec<K>) -> Vec<(K, usize)> {
    let mut counts = BTreeMap::new();
    keys.into_iter().for_each(|key| *counts.entry(key).or_default() += 1);
    Vec::from_iter(counts)
}

#[test]
fn each_count_runs_once_a_round_after_a_warm_up() {
    let (mut inputs, mut serial_runs, mut pools) = (0, 0, Vec::new());
    let (mut started, mut progress) = (Vec::new(), Vec::new());
    let parallel = |()| pools.push(current_num_threads());
    let report = Sweep::strong("runs", || inputs += 1, |()| serial_runs += 1, parallel)
        .contender("other", |threads| {
            started.push(threads);
            Ok(|()| ())
        })
        .threads([3, 2, 3])
        .rounds(4)
        .on_progress(|done, all| progress.push((done, all)))
        .run()
        .unwrap();
    assert_eq!((inputs, serial_runs, started), (35, 5, vec![1, 2, 3]));
    assert_eq!(tally(pools), [(1, 5), (2, 5), (3, 5)]);
    assert_eq!(progress, Vec::from_iter((1..=35).map(|done| (done, 35))));
    assert_eq!(Vec::from_iter(report.curves.iter().map(|it| &it.name)), ["nearfork", "other"]);
    for curve in &report.curves {
        let shape = curve.points.iter().map(|point| (point.threads, point.samples.len()));
        assert_eq!(Vec::from_iter(shape), [(1, 4), (2, 4), (3, 4)]);
    }
    assert!(report.profile.is_none() && report.warnings.contains(&Warning::FewRounds));
    assert_eq!(report.warnings.contains(&Warning::DebugBuild), cfg!(debug_assertions));
}

#[test]
fn a_weak_sweep_sizes_the_problem_for_each_count() {
    let mut runs = Vec::new();
    let parallel = |size| {
        runs.push((size, current_num_threads()));
        size
    };
    let sweep = Sweep::weak("weak", |threads| 10 * threads, |size| size, parallel);
    let report = sweep.threads([1, 3]).rounds(1).run().unwrap();
    assert_eq!(tally(runs), [((10, 1), 2), ((30, 1), 2), ((30, 3), 2)]);
    assert_eq!(report.scaling, Scaling::Weak);
    assert!(report.to_string().contains("serial ×3"), "{report}");
}

#[test]
fn a_weak_sweep_predicts_nothing() {
    let sweep = Sweep::weak("weak", |size| size, |size| size, |size| size);
    let report = sweep.threads([2]).rounds(1).profile(8).run().unwrap();
    assert!(report.profile.is_some());
    assert!(!report.to_string().to_lowercase().contains("predict"), "{report}");
    assert!(!report.to_svg().to_lowercase().contains("predict"));
}

#[test]
fn progress_counts_the_profile_too() {
    let mut last = (0, 0);
    let sweep = Sweep::strong("profiled", || (), |()| (), |()| ()).threads([1]).rounds(1);
    sweep.profile(4).on_progress(|done, all| last = (done, all)).run().unwrap();
    assert_eq!(last, (13, 13));
}

#[test]
fn steals_are_counted_for_each_run() {
    let stolen_once = |()| {
        let stolen = AtomicBool::new(current_num_threads() == 1);
        let wait = || {
            while !stolen.load(Relaxed) {
                std::thread::yield_now();
            }
        };
        nearfork::join(wait, || stolen.store(true, Relaxed));
    };
    let sweep = Sweep::strong("steal", || (), |()| (), stolen_once);
    let points = &sweep.threads([2]).rounds(5).run().unwrap().curves[0].points;
    assert_eq!((points[0].steals, points[1].steals), (Some(0.0), Some(1.0)));
}

#[test]
fn the_machine_is_recorded_and_counts_past_it_are_marked() {
    let topology = Topology::current();
    let too_many = topology.cpus().len() + 1;
    let report = trivial("marks").threads([too_many]).run().unwrap();
    assert_eq!((report.machine.cpus, report.machine.quota), (too_many - 1, topology.quota()));
    let curve = &report.curves[0];
    assert_eq!((curve.points[0].beyond, curve.serial_fraction), (None, None));
    assert!(matches!(curve.points[1].beyond, Some(Limit::Cores | Limit::Quota)));
    assert!(report.to_string().contains(&format!("*{too_many} ")), "{report}");
}

#[test]
fn the_default_counts_reach_the_usable_cpus() {
    let report = Sweep::strong("default", || (), |()| (), |()| ()).rounds(1).run().unwrap();
    let most = report.curves[0].points.last().unwrap().threads;
    assert_eq!(most, Topology::current().parallelism());
}

#[test]
fn bad_settings_are_refused_before_anything_runs() {
    let sweep = || Sweep::strong("bad", || panic!("it ran"), |()| (), |()| ());
    let most = nearfork::max_num_threads();
    let range = format!("a count of threads or cores must be from 1 to {most}");
    for (sweep, message) in [
        (sweep().threads([]), "the list of thread counts is empty".into()),
        (sweep().threads([2, 0]), format!("{range}, not 0")),
        (sweep().threads([most + 1]), format!("{range}, not {}", most + 1)),
        (sweep().profile(0), format!("{range}, not 0")),
        (sweep().rounds(0), "the number of rounds must not be zero".into()),
    ] {
        assert_eq!(sweep.run().unwrap_err().to_string(), message);
    }
}

#[track_caller]
fn assert_wrong<T: std::fmt::Debug>(outcome: Result<T, SpeedupError>, name: &str, count: usize) {
    let Err(SpeedupError::WrongResult { curve, threads, .. }) = outcome else {
        panic!("{outcome:?}");
    };
    assert_eq!((&curve[..], threads), (name, count));
}

#[test]
fn a_wrong_result_is_an_error_wherever_it_turns_up() {
    let wrong_on = |threads| {
        let parallel = move |()| current_num_threads() == threads;
        Sweep::strong("wrong", || (), |()| false, parallel).threads([2, 3]).rounds(1).profile(8)
    };
    assert_wrong(wrong_on(3).run(), "nearfork", 3);
    assert_wrong(wrong_on(8).run(), "nearfork", 8);
    let contender = trivial("wrong").contender("other", |threads| Ok(move |_| threads as u32));
    assert_wrong(contender.run(), "other", 2);

    let mut runs = 0..;
    let last_run = Sweep::strong("late", || (), |()| false, |()| runs.next() == Some(3));
    assert_wrong(last_run.threads([1]).rounds(3).run(), "nearfork", 1);
}

#[test]
fn serial_code_that_disagrees_with_itself_is_an_error() {
    let mut runs = 0..;
    let outcome = Sweep::strong("unsteady", || (), |()| runs.next(), |()| Some(0)).run();
    assert!(matches!(outcome, Err(SpeedupError::UnsteadySerialResult)), "{outcome:?}");
}

#[test]
fn a_check_can_allow_for_rounding() {
    let sweep = || Sweep::strong("floats", || (), |()| 0.3, |()| 0.1 + 0.2).threads([1]).rounds(1);
    assert_wrong(sweep().run(), "nearfork", 1);
    let close = |serial: &f64, other: &f64| *serial == 0.3 && (serial - other).abs() < 1e-12;
    assert!(sweep().run_with_check(close).is_ok());
}

#[test]
fn a_contender_that_cannot_start_is_named() {
    let start = |threads| if threads == 1 { Ok(|n: u32| n) } else { Err("no licence".into()) };
    let error = trivial("start").contender("other", start).run().unwrap_err();
    assert_eq!(error.to_string(), "cannot start \"other\" at a thread count of 2: no licence");
}
