//! From samples to a report. Nothing here reads a clock.

use super::estimate::FEWEST_SAMPLES;
use super::rounds::{Plan, Sample, Samples, Turn};
use super::{Curve, Estimate, LostTime, Machine, Point, Profile, Report, Scaling, Warning};

/// An interval wider than this share of its median, either way, is noisy.
const NOISY_SPREAD: f64 = 0.05;

/// Waking a pool takes about a tenth of this.
const SHORT_RUN_SECONDS: f64 = 1e-3;

pub(super) fn report(
    plan: &Plan,
    samples: &Samples,
    machine: Machine,
    profile: Option<Profile>,
) -> Report {
    let curve = |(curve, name): (usize, &String)| {
        let rounds_of = |&threads: &usize| {
            let of_turn = |turn| &samples[&turn][..];
            let [serial, alone, own] = plan.trials_of(curve, threads).map(Turn::Trial).map(of_turn);
            let control = [1, threads].map(Turn::Control).map(of_turn);
            Rounds { threads, serial, alone, own, control }
        };
        let mut counts = Vec::from_iter(plan.threads.iter().map(rounds_of));
        let points = counts.iter().map(|rounds| rounds.point(&machine, curve == 0)).collect();
        counts.retain(|it| it.threads > 1 && machine.limit_passed_by(it.threads).is_none());
        let serial_fraction =
            counts.first().map(|first| first.estimate(|round| fit(&counts, round, plan.scaling)));
        Curve { name: name.clone(), points, serial_fraction }
    };
    let curves: Vec<_> = plan.curves.iter().enumerate().map(curve).collect();
    let (name, warnings) = (plan.name.clone(), warnings(&curves, plan.rounds));
    Report { name, scaling: plan.scaling, rounds: plan.rounds, machine, curves, profile, warnings }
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

    fn point(&self, machine: &Machine, has_counters: bool) -> Point {
        let Self { threads, serial, own, control: [one, all], .. } = *self;
        let seconds = |samples: &[Sample]| samples.iter().map(|sample| sample.seconds).collect();
        let speedup = self.estimate(|round| serial[round].seconds / own[round].seconds);
        let self_speedup = self.estimate(|round| self.self_speedup(round));
        let share = 1.0 / threads as f64;
        Point {
            threads,
            beyond: machine.limit_passed_by(threads),
            capacity: self.estimate(|round| one[round].seconds / all[round].seconds),
            samples: seconds(own),
            serial_samples: seconds(serial),
            seconds: self.estimate(|round| own[round].seconds),
            speedup,
            self_speedup,
            efficiency: speedup.median * share,
            karp_flatt: (threads > 1).then(|| (1.0 / self_speedup.median - share) / (1.0 - share)),
            steals: has_counters.then(|| self.estimate(|round| own[round].steals as f64).median),
            lost: has_counters.then(|| self.lost_time()),
        }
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

fn warnings(curves: &[Curve], rounds: usize) -> Vec<Warning> {
    let serial = Estimate::of(curves[0].points[0].serial_samples.iter().copied());
    // Threads that share cores are expected to be erratic, and are marked already.
    let noisiest = (curves.iter())
        .flat_map(|curve| curve.points.iter().map(move |point| (curve, point)))
        .filter(|(_, point)| point.beyond.is_none() && point.speedup.spread() > NOISY_SPREAD)
        .max_by(|(_, a), (_, b)| a.speedup.spread().total_cmp(&b.speedup.spread()));
    let warnings = [
        cfg!(debug_assertions).then_some(Warning::DebugBuild),
        (rounds < FEWEST_SAMPLES).then_some(Warning::FewRounds),
        (serial.median < SHORT_RUN_SECONDS).then_some(Warning::ShortRuns),
        noisiest.map(|(curve, point)| Warning::Noisy {
            curve: curve.name.clone(),
            threads: point.threads,
            spread: point.speedup.spread(),
        }),
    ];
    warnings.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests;
