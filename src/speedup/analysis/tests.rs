//! Sweeps of made-up programs, whose times come from formulas.

use super::*;
use crate::speedup::Limit;
use crate::speedup::rounds::{Code, Trial, Turn};
use crate::topology::Topology;
use std::collections::BTreeSet;

fn plan(scaling: Scaling, threads: &[usize], rounds: usize) -> Plan {
    let curves = vec!["nearfork".into(), "other".into()];
    Plan { name: "made up".into(), scaling, threads: threads.into(), rounds, curves }
}

fn machine(cores: usize, quota: Option<usize>) -> Machine {
    Machine { quota, ..Machine::of(&Topology::flat(cores)) }
}

fn sweep(plan: &Plan, machine: Machine, mut time: impl FnMut(Trial) -> Sample) -> Report {
    let samples = plan.run(&mut |turn| match turn {
        Turn::Trial(trial) => Ok(time(trial)),
        // Every core past the first is worth half of one.
        Turn::Control(threads) => Ok(took(2.0 / (threads as f64 + 1.0))),
    });
    report(plan, &samples.unwrap(), machine, None)
}

fn took(seconds: f64) -> Sample {
    Sample { seconds, ..Sample::default() }
}

fn threads_of(trial: Trial) -> f64 {
    match trial.code {
        Code::Serial => 1.0,
        Code::Parallel { threads, .. } => threads as f64,
    }
}

/// A quarter serial, and twice as slow as the serial code on one thread.
fn amdahl(trial: Trial) -> Sample {
    took(if trial.code == Code::Serial { 1.0 } else { 2.0 * (0.25 + 0.75 / threads_of(trial)) })
}

fn is_noisy(report: &Report) -> bool {
    report.warnings.iter().any(|warning| matches!(warning, Warning::Noisy { .. }))
}

#[track_caller]
fn assert_near(actual: f64, expected: f64) {
    assert!((actual - expected).abs() < 1e-9, "{actual} is not {expected}");
}

#[test]
fn a_quarter_serial_program_gets_its_figures() {
    let report = sweep(&plan(Scaling::Strong, &[1, 3, 6], 7), machine(8, None), amdahl);
    for curve in &report.curves {
        let [one, three, six] = &curve.points[..] else { panic!("{curve:?}") };
        assert_eq!((one.karp_flatt, one.self_speedup.median, one.speedup.median), (None, 1.0, 0.5));
        assert_eq!((&three.samples, &three.serial_samples), (&vec![1.0; 7], &vec![1.0; 7]));
        assert_near(three.self_speedup.median, 2.0);
        assert_near(three.efficiency, 1.0 / 3.0);
        assert_near(six.karp_flatt.unwrap(), 0.25);
        assert_near(curve.serial_fraction.unwrap().median, 0.25);
    }
}

#[test]
fn the_serial_fraction_is_fitted_in_each_round() {
    let mut fractions = [9.0, 0.1, 0.6, 0.2, 0.3, 0.5, 0.4].into_iter();
    let report = sweep(&plan(Scaling::Strong, &[1, 2], 6), machine(2, None), |trial| {
        let varies = trial.code == Code::Parallel { curve: 0, threads: 2 };
        took(if varies { 0.5 + fractions.next().unwrap() / 2.0 } else { 1.0 })
    });
    let Estimate { median, low, high } = report.curves[0].serial_fraction.unwrap();
    [(median, 0.35), (low, 0.1), (high, 0.6)].into_iter().for_each(|(a, b)| assert_near(a, b));
}

#[test]
fn the_band_takes_in_the_capacity_that_the_control_found() {
    let mut report = sweep(&plan(Scaling::Strong, &[1, 7], 6), machine(8, None), amdahl);
    assert_eq!((report.curves[0].points[1].capacity.median, report.prediction(7)), (4.0, None));

    let profile = |span| Profile {
        cores: 8,
        work: 1.0,
        unsplit_work: 1.0,
        span,
        burdened_span: span,
        forks: 1,
        steal_cost: 0.0,
        wake_cost: 1e-15,
        is_steady: true,
    };
    for (span, (low, high), expected) in [
        (1e-15, (3.5, 4.5), (3.5, 7.0)),
        (1e-15, (7.1, 7.2), (7.0, 7.2)),
        // No capacity changes the time of a chain.
        (1.0, (3.5, 4.5), (1.0, 1.0)),
    ] {
        report.curves[0].points[1].capacity = Estimate { median: low, low, high };
        report.profile = Some(profile(span));
        let band = report.prediction(7).unwrap();
        assert_near(*band.start(), expected.0);
        assert_near(*band.end(), expected.1);
    }
    assert_eq!(report.prediction(6), None);
}

#[test]
fn weak_scaling_compares_each_size_with_itself() {
    let report = sweep(&plan(Scaling::Weak, &[1, 2, 5], 6), machine(8, None), |trial| {
        took(0.25 + 0.75 * trial.scale as f64 / threads_of(trial))
    });
    let five = &report.curves[0].points[2];
    assert_near(five.seconds.median, 1.0);
    assert_near(five.speedup.median, 4.0);
    assert_near(five.self_speedup.median, 4.0);
    assert_near(report.curves[0].serial_fraction.unwrap().median, 0.25);
}

#[test]
fn lost_time_splits_three_ways() {
    let report =
        sweep(&plan(Scaling::Strong, &[1, 4], 6), machine(4, None), |trial| match trial.code {
            Code::Serial => took(10.0),
            Code::Parallel { threads: 1, .. } => Sample { idle_seconds: 0.5, ..took(12.5) },
            Code::Parallel { .. } => Sample { seconds: 5.0, idle_seconds: 3.0, steals: 9 },
        });
    let [one, four] = &report.curves[0].points[..] else { panic!("{report:?}") };
    assert_eq!(one.lost, Some(LostTime { overhead: 2.0, idleness: 0.5, inflation: 0.0 }));
    assert_eq!(four.lost, Some(LostTime { overhead: 2.0, idleness: 3.0, inflation: 5.0 }));
    assert_eq!(four.steals, Some(9.0));
    assert!(report.curves[1].points.iter().all(|it| it.lost.is_none() && it.steals.is_none()));
}

#[test]
fn counts_past_a_limit_are_marked_and_not_fitted() {
    let (cores, quota) = (Some(Limit::Cores), Some(Limit::Quota));
    for (machine, marks, fraction) in [
        (machine(2, None), [None, None, cores], Some(0.25)),
        (machine(8, Some(2)), [None, None, quota], Some(0.25)),
        (machine(2, Some(3)), [None, None, cores], Some(0.25)),
        (machine(2, Some(1)), [None, quota, quota], None),
    ] {
        let time = |trial| if threads_of(trial) > 2.0 { took(100.0) } else { amdahl(trial) };
        let curve = &sweep(&plan(Scaling::Strong, &[1, 2, 4], 6), machine, time).curves[0];
        assert_eq!(Vec::from_iter(curve.points.iter().map(|point| point.beyond)), marks);
        assert_eq!(curve.serial_fraction.map(|it| it.median), fraction);
    }
}

#[test]
fn drift_between_rounds_cancels_and_the_warm_up_does_not_count() {
    let (plan, mut runs) = (plan(Scaling::Strong, &[1, 3], 9), 0);
    let report = sweep(&plan, machine(4, None), |trial| {
        let round = runs / 5;
        runs += 1;
        took(if round == 0 { 1e6 } else { amdahl(trial).seconds * f64::from(round) })
    });
    let three = &report.curves[0].points[1];
    assert_eq!(three.seconds, Estimate { median: 5.0, low: 2.0, high: 8.0 });
    assert_eq!(three.self_speedup, Estimate { median: 2.0, low: 2.0, high: 2.0 });
    assert!(!is_noisy(&report));
    assert_eq!(runs as usize, plan.runs());
}

#[test]
fn every_round_runs_every_trial_and_the_order_varies() {
    let mut order = Vec::new();
    sweep(&plan(Scaling::Strong, &[1, 2, 4], 40), machine(4, None), |trial| {
        order.push(trial);
        took(1.0)
    });
    assert_eq!(order[0].code, Code::Serial);
    assert!(order.chunks(7).all(|round| BTreeSet::from_iter(round).len() == 7));
    // Of 5,040 orders.
    assert!(BTreeSet::from_iter(order.chunks(7)).len() > 20);
}

#[test]
fn doubtful_runs_are_warned_of() {
    let warnings = |rounds, time: &mut dyn FnMut(Trial) -> Sample| {
        let report = sweep(&plan(Scaling::Strong, &[1, 2], rounds), machine(2, None), time);
        assert_eq!(report.warnings.contains(&Warning::DebugBuild), cfg!(debug_assertions));
        Vec::from_iter(report.warnings.into_iter().filter(|it| *it != Warning::DebugBuild))
    };
    assert_eq!(warnings(6, &mut amdahl), []);
    assert_eq!(warnings(5, &mut amdahl), [Warning::FewRounds]);
    assert_eq!(warnings(6, &mut |_| took(1e-4)), [Warning::ShortRuns]);

    let mut erratic = [1.0, 0.5].into_iter().cycle();
    let mut time = |trial: Trial| match trial.code {
        Code::Parallel { curve: 1, threads: 2 } => took(erratic.next().unwrap()),
        _ => took(1.0),
    };
    let noisy = Warning::Noisy { curve: "other".into(), threads: 2, spread: 1.0 / 3.0 };
    assert_eq!(warnings(6, &mut time), [noisy]);
}
