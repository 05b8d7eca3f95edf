//! Sweeps of made-up programs, whose times come from formulas.

use super::*;
use crate::speedup::forecast::Delay;
use crate::speedup::rounds::{Code, Trial, Turn};
use crate::speedup::{Limit, Verdict};
use crate::topology::Topology;
use std::collections::BTreeSet;

fn plan(scaling: Scaling, threads: &[usize], rounds: usize) -> Plan {
    let curves = vec!["nearfork".into(), "other".into()];
    Plan { name: "made up".into(), scaling, threads: threads.into(), rounds, curves, command: None }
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
        delays: Vec::new(),
    };
    for (span, (low, high), expected) in [
        (1e-15, (3.5, 4.5), (3.5, 7.0)),
        (1e-15, (7.1, 7.2), (7.0, 7.2)),
        // No capacity changes the time of a chain.
        (1.0, (3.5, 4.5), (1.0, 1.0)),
    ] {
        report.curves[0].points[1].capacity = Estimate { median: low, low, high };
        report.curves[0].points[1].self_speedup.median = 1.0;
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
            Code::Parallel { .. } => Sample { idle_seconds: 3.0, steals: 9, ..took(5.0) },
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
}

#[test]
fn noise_is_warned_of_only_if_it_could_change_the_verdict() {
    // The control gives two threads a capacity of 1.5.
    for (noisy_curve, times, is_warned) in
        [(0, [1.0, 0.5], true), (0, [0.7, 0.4], false), (1, [1.0, 0.5], false)]
    {
        let mut erratic = times.into_iter().cycle();
        let time = |trial: Trial| match trial.code {
            Code::Parallel { curve, threads: 2 } if curve == noisy_curve => {
                took(erratic.next().unwrap())
            }
            _ => took(1.0),
        };
        let report = sweep(&plan(Scaling::Strong, &[1, 2], 6), machine(2, None), time);
        assert_eq!(is_noisy(&report), is_warned, "{report}");
        assert_eq!(report.summary().to_string().matches("noise").count(), usize::from(is_warned));
    }
}

/// A sweep on one thread and on four whole cores.
fn on_four([serial, alone]: [Sample; 2], four: Sample, profile: Option<Profile>) -> Report {
    let plan = plan(Scaling::Strong, &[1, 4], 6);
    let samples = plan.run(&mut |turn| {
        Ok(match turn {
            Turn::Control(threads) => took(1.0 / threads as f64),
            Turn::Trial(Trial { code: Code::Serial, .. }) => serial,
            Turn::Trial(trial) if threads_of(trial) == 1.0 => alone,
            Turn::Trial(_) => four,
        })
    });
    report(&plan, &samples.unwrap(), machine(4, None), profile)
}

/// Of so much `work`, with these delays on very many cores.
fn profile(work: f64, serial: f64, sharing: f64, forks: u64) -> Option<Profile> {
    let delay = |cores| {
        let others = 1.0 - 1.0 / cores as f64;
        Delay { cores, serial: serial * others, sharing: sharing * others }
    };
    let (span, delays) = (serial.max(1e-6), vec![delay(2), delay(64)]);
    let (cores, unsplit_work, burdened_span) = (64, work, span + sharing);
    let (steal_cost, wake_cost, is_steady) = (1e-6, 1e-5, true);
    Some(Profile {
        cores,
        work,
        unsplit_work,
        span,
        burdened_span,
        forks,
        steal_cost,
        wake_cost,
        is_steady,
        delays,
    })
}

fn idled(seconds: f64, idle_seconds: f64, steals: u64) -> Sample {
    Sample { idle_seconds, steals, ..took(seconds) }
}

#[test]
fn each_limit_gets_its_verdict_with_a_profile_and_without() {
    use Verdict::*;
    for (alone, four, profile, [without, with]) in [
        (1.0, took(0.26), profile(1.0, 0.001, 0.001, 99), [ScalesWell; 2]),
        (1.0, idled(0.625, 1.5, 9), profile(1.0, 0.5, 0.0, 99), [TooLittleParallelism; 2]),
        (
            1.0,
            idled(0.29, 0.15, 9),
            profile(1.0, 0.05, 0.0, 99),
            [ScalesWell, TooLittleParallelism],
        ),
        (1.0, idled(0.625, 1.5, 99_999), profile(1.0, 0.0, 0.5, 99), [TooFineGrain; 2]),
        (3.0, took(0.75), profile(3.0, 0.0, 0.0, 1 << 30), [TooFineGrain; 2]),
        (3.0, took(0.75), profile(3.0, 0.0, 0.0, 99), [TooFineGrain, SlowerAlgorithm]),
        (1.0, took(1.2), profile(1.0, 0.0, 0.0, 99), [MemoryOrLocks; 2]),
        // It forks nowhere, and scales by other means.
        (1.0, took(0.26), profile(1.0, 1.0, 0.0, 0), [ScalesWell; 2]),
        // It starts threads of its own, and the pool's are idle.
        (1.0, idled(0.26, 0.78, 0), profile(1.0, 1.0, 0.0, 0), [ScalesWell; 2]),
    ] {
        let verdict = |profile| on_four([took(1.0), took(alone)], four, profile).verdict();
        assert_eq!([verdict(None), verdict(profile)], [Some(without), Some(with)], "{four:?}");
    }
}

#[test]
fn a_machine_that_gave_only_one_core_is_no_ground_for_a_verdict() {
    let plan = plan(Scaling::Strong, &[1, 2], 6);
    let samples = plan.run(&mut |_| Ok(took(1.0))).unwrap();
    let report = |profile| report(&plan, &samples, machine(2, None), profile);
    assert_eq!(report(None).verdict(), None);
    assert!(report(None).summary().to_string().contains("much less than a core each"));
    assert_eq!(report(profile(1.0, 0.5, 0.0, 99)).verdict(), Some(Verdict::TooLittleParallelism));
}

/// A sweep on two threads, whose runs and whose control take these times by turns.
fn on_two(command: Option<&str>, runs: [Sample; 2], controls: [f64; 2]) -> Report {
    let plan = Plan { command: command.map(Into::into), ..plan(Scaling::Strong, &[1, 2], 6) };
    let (mut runs, mut controls) = (runs.into_iter().cycle(), controls.into_iter().cycle());
    let samples = plan.run(&mut |turn| {
        Ok(match turn {
            Turn::Control(2) => took(controls.next().unwrap()),
            Turn::Trial(Trial { code: Code::Parallel { curve: 0, threads: 2 }, .. }) => {
                runs.next().unwrap()
            }
            _ => Sample { children_seconds: command.map(|_| 1.0), ..took(1.0) },
        })
    });
    report(&plan, &samples.unwrap(), machine(2, None), None)
}

#[test]
fn a_slow_control_does_not_excuse_idle_threads() {
    let (half_serial, serial) =
        (idled(0.75, 0.5, 1), Sample { children_seconds: Some(1.0), ..took(1.0) });
    for (command, run) in [(None, half_serial), (Some("gzip"), serial)] {
        let report = on_two(command, [run; 2], [0.65, 1.0]);
        assert_eq!(report.verdict(), Some(Verdict::TooLittleParallelism), "{report}");
    }
}

#[test]
fn the_machine_is_not_blamed_for_cores_that_the_code_did_get() {
    let summary = |seconds| on_two(None, [took(seconds); 2], [0.8; 2]).summary().to_string();
    assert!(summary(0.8).contains("(1.25 cores)") && !summary(0.5).contains("The machine gave"));
}

#[test]
fn a_few_slow_rounds_do_not_cap_a_forecast() {
    let report = |times: [f64; 2]| Report {
        profile: profile(1.0, 0.0, 0.0, 99),
        ..on_two(None, times.map(took), [0.5; 2])
    };
    let [noisy, steady] = [[0.53, 0.65], [0.58, 0.6]].map(report);
    assert_eq!([&noisy, &steady].map(|it| it.forecast(64).unwrap().is_capped), [false, true]);
    assert_eq!([noisy.is_in_doubt(), steady.is_in_doubt()], [true, false]);
}

#[test]
fn slow_rounds_that_the_control_had_too_are_not_warned_of() {
    let report = |controls| on_two(None, [took(0.5), took(0.8)], controls);
    assert_eq!([[0.5, 0.8], [0.5; 2]].map(|controls| is_noisy(&report(controls))), [false, true]);
}

#[test]
fn a_forecast_is_capped_only_where_busy_threads_were_clearly_slower() {
    let report = |four| on_four([took(1.0); 2], four, profile(1.0, 0.0, 0.0, 99));
    for four in [took(0.27), idled(0.5, 1.0, 9)] {
        let forecast = report(four).forecast(64).unwrap();
        assert_eq!((forecast.self_speedup, forecast.is_capped), (64.0, false));
    }
    // A third of the time is spent on something that threads take turns at.
    let capped = report(took(0.5));
    assert_near(capped.forecast(4).unwrap().self_speedup, 2.0);
    assert_near(capped.forecast(64).unwrap().self_speedup, 1.0 / (1.0 / 3.0 + 2.0 / 3.0 / 64.0));
    assert!(capped.to_string().contains("capped by memory or locks"), "{capped}");
}

/// Every percentage in the report's tables and sentences.
fn percentages(report: &Report) -> Vec<f64> {
    let text = report.to_string();
    text.split([' ', '\n', '(']).filter_map(|word| word.split_once('%')?.0.parse().ok()).collect()
}

#[test]
fn a_figure_that_could_not_be_true_gives_way_to_a_sentence() {
    let in_a_child = Sample { children_seconds: Some(1.0), ..took(0.6) };
    let on_another_pool = Sample { other_threads_seconds: 1.0, ..took(0.6) };
    let asleep_elsewhere =
        Sample { other_threads_seconds: 0.01, own_cpu_seconds: 0.001, ..took(0.6) };
    for (alone, four, sentence) in [
        (took(1.0), took(1.2), "4 threads are slower than one"),
        (took(0.4), took(0.1), "A faster algorithm: one thread is 2.50 times"),
        (in_a_child, took(0.6), "Work leaves the pool"),
        (on_another_pool, took(0.6), "Work leaves the pool"),
        (asleep_elsewhere, took(0.6), "Work leaves the pool"),
    ] {
        let report = on_four([took(1.0), alone], four, profile(alone.seconds, 0.0, 0.0, 99));
        assert!(report.to_string().contains(sentence), "{report}");
        assert!(percentages(&report).iter().all(|it| (0.0..=100.0).contains(it)), "{report}");
        assert!(report.curves[0].serial_fraction.is_none_or(|it| it.median <= 1.0));
        let has_left = sentence.contains("leaves");
        assert_eq!(report.verdict() == Some(Verdict::OutsidePool), has_left);
        assert_eq!(
            [report.points()[1].lost.is_none(), report.forecast(8).is_none()],
            [has_left; 2]
        );
    }
}

#[test]
fn threads_that_are_busy_beside_the_serial_code_too_are_not_the_sweeps() {
    let crowded = Sample { other_threads_seconds: 2.0, ..took(1.0) };
    assert_eq!(on_four([crowded; 2], took(0.25), None).outside_cores, None);
}

#[test]
fn items_that_each_wait_for_a_child_can_scale_well() {
    let waiting = Sample { children_seconds: Some(1.0), ..took(1.0) };
    let report = on_four([waiting; 2], took(0.26), None);
    assert_eq!((report.outside_cores, report.verdict()), (Some(1.0), Some(Verdict::ScalesWell)));
}

#[test]
fn a_command_is_judged_by_its_processor_time() {
    let plan = Plan { command: Some("make".into()), ..plan(Scaling::Strong, &[1, 7], 6) };
    for (busy_alone, (seconds, busy), verdict) in [
        (1.0, (0.25, 7.0), Some(Verdict::ScalesWell)),
        (1.0, (0.8, 1.25), Some(Verdict::TooLittleParallelism)),
        (1.0, (0.8, 7.0), Some(Verdict::MemoryOrLocks)),
        (4.0, (1.0, 4.0), None),
    ] {
        let report = sweep(&plan, machine(8, None), |trial| {
            assert_ne!(trial.code, Code::Serial);
            let (seconds, busy) =
                if threads_of(trial) == 1.0 { (1.0, busy_alone) } else { (seconds, busy) };
            Sample { children_seconds: Some(seconds * busy), ..took(seconds) }
        });
        assert_eq!((report.verdict(), report.outside_cores), (verdict, None), "{report}");
        assert!(!report.warnings.contains(&Warning::DebugBuild), "that is not the command's build");
    }
}
