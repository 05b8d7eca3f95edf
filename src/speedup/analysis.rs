//! Turning a sweep's timings into a report. Nothing here reads a clock.

use super::estimate::FEWEST_SAMPLES;
use super::rounds::{Plan, Sample, Samples, Turn};
use super::{Curve, Estimate, LostTime, Machine, Point, Profile, Report, Scaling, Warning};

/// Work has left the pool if it keeps this much of a core busy elsewhere.
const OUTSIDE_CORES: f64 = 0.25;

/// A thread that mostly waits, and yet is this many times as fast as serial code, has help.
const HELPED_SPEEDUP: f64 = 1.25;

/// Waking a pool takes about a tenth of this.
const SHORT_RUN_SECONDS: f64 = 1e-3;

pub(super) fn report(
    plan: &Plan,
    samples: &Samples,
    machine: Machine,
    profile: Option<Profile>,
) -> Report {
    let rounds_of = |curve, threads| {
        let of_turn = |turn| &samples[&turn][..];
        let [serial, alone, own] = plan.trials_of(curve, threads).map(Turn::Trial).map(of_turn);
        let control = [1, threads].map(Turn::Control).map(of_turn);
        Rounds { threads, serial, alone, own, control }
    };
    let outside_cores = rounds_of(0, 1).outside_cores().filter(|_| plan.command.is_none());
    let curve = |(curve, name): (usize, &String)| {
        let has_left = curve == 0 && outside_cores.is_some();
        let point = |rounds: &Rounds<'_>| {
            let point = rounds.point(&machine);
            match (curve, &plan.command) {
                (0, Some(_)) => Point { busy_cores: rounds.busy_cores(), ..point },
                (0, None) => Point {
                    steals: Some(rounds.estimate(|round| rounds.own[round].steals as f64).median),
                    lost: (!has_left).then(|| rounds.lost_time()),
                    karp_flatt: point.karp_flatt.filter(|_| !has_left),
                    ..point
                },
                _ => point,
            }
        };
        let mut counts = Vec::from_iter(plan.threads.iter().map(|&count| rounds_of(curve, count)));
        let points = counts.iter().map(point).collect();
        counts.retain(|it| it.threads > 1 && machine.limit_passed_by(it.threads).is_none());
        let fit = counts.first().map(|it| it.estimate(|round| fit(&counts, round, plan.scaling)));
        let serial_fraction = fit.and_then(Estimate::as_fraction).filter(|_| !has_left);
        Curve { name: name.clone(), points, serial_fraction }
    };
    let report = Report {
        name: plan.name.clone(),
        scaling: plan.scaling,
        rounds: plan.rounds,
        curves: plan.curves.iter().enumerate().map(curve).collect(),
        machine,
        profile,
        warnings: Vec::new(),
        command: plan.command.clone(),
        outside_cores,
        timeline: None,
    };
    Report { warnings: warnings(&report), ..report }
}

/// The samples behind one point, by round.
struct Rounds<'a> {
    threads: usize,
    serial: &'a [Sample],
    /// The same code and problem on one thread.
    alone: &'a [Sample],
    own: &'a [Sample],
    /// On one thread, and on all.
    control: [&'a [Sample]; 2],
}

impl Rounds<'_> {
    fn estimate(&self, of_round: impl Fn(usize) -> f64) -> Estimate {
        Estimate::of((0..self.own.len()).map(of_round))
    }

    fn self_speedup(&self, round: usize) -> f64 {
        self.alone[round].seconds / self.own[round].seconds
    }

    fn point(&self, machine: &Machine) -> Point {
        let Self { threads, serial, own, control: [one, all], .. } = *self;
        let seconds = |samples: &[Sample]| samples.iter().map(|sample| sample.seconds).collect();
        let speedup = self.estimate(|round| serial[round].seconds / own[round].seconds);
        let self_speedup = self.estimate(|round| self.self_speedup(round));
        let share = 1.0 / threads as f64;
        let karp_flatt = Estimate::of([(1.0 / self_speedup.median - share) / (1.0 - share)]);
        Point {
            threads,
            beyond: machine.limit_passed_by(threads),
            capacity: self
                .estimate(|round| (one[round].seconds / all[round].seconds).min(threads as f64)),
            samples: seconds(own),
            serial_samples: seconds(serial),
            seconds: self.estimate(|round| own[round].seconds),
            speedup,
            self_speedup,
            efficiency: speedup.median * share,
            karp_flatt: karp_flatt.as_fraction().filter(|_| threads > 1).map(|it| it.median),
            steals: None,
            lost: None,
            busy_cores: None,
        }
    }

    fn busy_cores(&self) -> Option<f64> {
        let cores = |sample: &Sample| Some(sample.children_seconds? / sample.seconds);
        Some(Estimate::of(self.own.iter().map(cores).collect::<Option<Vec<_>>>()?).median)
    }

    /// The cores that were busy outside a pool of one thread, if round after round shows it.
    fn outside_cores(&self) -> Option<f64> {
        let others = |sample: &Sample| sample.other_threads_seconds / sample.seconds;
        // Threads that are as busy beside the serial code have nothing to do with the sweep.
        let background = Estimate::of(self.serial.iter().map(others)).median;
        let threads = |sample: &Sample| (others(sample) - background).max(0.0);
        let children = |sample: &Sample| sample.children_seconds.unwrap_or(0.0) / sample.seconds;
        let has_left = |round: usize| {
            let (sample, serial) = (&self.alone[round], self.serial[round].seconds);
            let (own, is_helped) =
                (sample.own_cpu_seconds / sample.seconds, serial > HELPED_SPEEDUP * sample.seconds);
            // Work that sleeps, or a crowded machine, keeps little of a core busy anywhere.
            threads(sample) + children(sample) > OUTSIDE_CORES
                || children(sample) > own
                || is_helped && threads(sample) > own
        };
        let is_long = self.estimate(|round| self.alone[round].seconds).median >= SHORT_RUN_SECONDS;
        let is_steady = self.estimate(|round| has_left(round).into()).low > 0.0;
        let cores =
            Estimate::of(self.alone.iter().map(|sample| threads(sample) + children(sample)));
        (is_long && is_steady).then_some(cores.median)
    }

    fn lost_time(&self) -> LostTime {
        let Self { threads, serial, alone, own, .. } = *self;
        let total = |round: usize| threads as f64 * own[round].seconds;
        // The counters are read just outside the timer, so they can exceed it a little.
        let work = |round: usize| (total(round) - own[round].idle_seconds).max(0.0);
        let work_alone = |round: usize| (alone[round].seconds - alone[round].idle_seconds).max(0.0);
        LostTime {
            overhead: self.estimate(|round| work_alone(round) - serial[round].seconds).median,
            idleness: self.estimate(|round| total(round) - work(round)).median,
            inflation: self.estimate(|round| work(round) - work_alone(round)).median,
        }
    }
}

/// Least squares for the serial fraction `f` in one round. Both laws can be written `y = f x`.
fn fit(counts: &[Rounds<'_>], round: usize, scaling: Scaling) -> f64 {
    let (mut sum_xy, mut sum_xx) = (0.0, 0.0);
    for count in counts {
        let (threads, speedup) = (count.threads as f64, count.self_speedup(round));
        let (x, y) = match scaling {
            Scaling::Strong => (1.0 - 1.0 / threads, 1.0 / speedup - 1.0 / threads),
            Scaling::Weak => (threads - 1.0, threads - speedup),
        };
        sum_xy += x * y;
        sum_xx += x * x;
    }
    sum_xy / sum_xx
}

fn warnings(report: &Report) -> Vec<Warning> {
    let (curve, rounds) = (&report.curves[0], report.rounds);
    let serial = Estimate::of(curve.points[0].serial_samples.iter().copied());
    let noisiest = (curve.points.iter())
        .filter(|point| point.beyond.is_none())
        .max_by(|a, b| a.speedup.spread().total_cmp(&b.speedup.spread()))
        .filter(|_| report.is_in_doubt());
    let warnings = [
        (cfg!(debug_assertions) && report.command.is_none()).then_some(Warning::DebugBuild),
        (rounds < FEWEST_SAMPLES).then_some(Warning::FewRounds),
        (serial.median < SHORT_RUN_SECONDS).then_some(Warning::ShortRuns),
        noisiest.map(|point| Warning::Noisy {
            curve: curve.name.clone(),
            threads: point.threads,
            spread: point.speedup.spread(),
        }),
    ];
    warnings.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests;
