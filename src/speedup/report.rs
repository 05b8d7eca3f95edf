//! What a sweep found. The names of these fields are also the saved format: see `json`.

use super::{Estimate, Limit, Machine, Profile, Timeline, estimate::FEWEST_SAMPLES};
use std::ops::RangeInclusive;

/// The result of a [`Sweep`](super::Sweep). It prints as tables, and has a short
/// [`summary`](Self::summary).
///
/// # Examples
///
/// ```
/// use nearfork::{kernels::fib, kernels::fib_serial, speedup::Sweep};
///
/// let report = Sweep::strong("fib", || 15, fib_serial, fib).threads([1, 2]).rounds(6).run()?;
/// for point in &report.curves[0].points {
///     println!("{} threads: {:.2} times as fast as serial", point.threads, point.speedup.median);
/// }
/// println!("{report}");
/// # Ok::<(), nearfork::speedup::SpeedupError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Report {
    /// The sweep's name.
    pub name: String,
    /// Whether the problem grew with the thread count.
    pub scaling: Scaling,
    /// How many times each point was timed.
    pub rounds: usize,
    /// Where it ran.
    pub machine: Machine,
    /// The parallel code's curve, and then each contender's.
    pub curves: Vec<Curve>,
    /// The parallel code's work and span, if they were asked for.
    pub profile: Option<Profile>,
    /// Reasons to doubt the figures.
    pub warnings: Vec<Warning>,
    /// The command line, if one was measured in place of code.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub command: Option<String>,
    /// If work left the pool: how many cores other threads and child processes kept busy during
    /// the runs on "one thread". The thread counts then mean little, and no time is split up.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub outside_cores: Option<f64>,
    /// What each thread did in one run, if that was asked for.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub timeline: Option<Timeline>,
}

impl Report {
    /// The band in which the first curve's self-speedup should lie on so many `threads`.
    ///
    /// It is that of [`Profile::predict`], widened if the machine gave those threads a low
    /// [`capacity`](Point::capacity). It is `None` for a count that was not measured, and where
    /// [`forecast`](Self::forecast) is. Unlike that, it ignores memory bandwidth and locks.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::{kernels::fib, kernels::fib_serial, speedup::Sweep};
    ///
    /// let sweep = Sweep::strong("fib", || 15, fib_serial, fib).threads([1, 2]).rounds(3);
    /// let report = sweep.profile(2).run()?;
    /// if let Some(band) = report.prediction(2) {
    ///     let measured = report.curves[0].points[1].self_speedup.median;
    ///     println!("measured {measured:.2}, predicted {band:.2?}");
    ///     assert!(*band.end() <= 2.0);
    /// }
    /// assert_eq!(report.prediction(4), None);
    /// # Ok::<(), nearfork::speedup::SpeedupError>(())
    /// ```
    pub fn prediction(&self, threads: usize) -> Option<RangeInclusive<f64>> {
        let point = self.points().iter().find(|point| point.threads == threads)?;
        let (Estimate { low, high, .. }, whole) =
            (point.capacity, threads.min(self.machine.cpus) as f64);
        // Other code may lose less than the control does, as when two threads share a core.
        Some(self.predictor()?.band(threads, low.min(whole)..=high.max(whole)))
    }

    /// The first curve's points.
    pub(super) fn points(&self) -> &[Point] {
        self.curves.first().map_or(&[], |curve| &curve.points)
    }

    /// The first curve's point with the most threads, of two or more, that have a core each.
    pub(super) fn widest(&self) -> Option<&Point> {
        self.points().iter().rfind(|point| point.threads > 1 && point.beyond.is_none())
    }

    /// The profile, if it says something of this sweep.
    pub(super) fn predictor(&self) -> Option<&Profile> {
        let applies = self.scaling == Scaling::Strong && self.outside_cores.is_none();
        self.profile.as_ref().filter(|_| applies && !self.outruns_profile())
    }

    /// Whether the code scaled further than its span allows, by means that a profile does not see.
    pub(super) fn outruns_profile(&self) -> bool {
        let outruns = || {
            let (most, point) = (self.profile.as_ref()?.parallelism(), self.widest()?);
            // Noise can make a run look fast, but not round after round, and it does not keep a
            // second thread busy.
            let busy = point.threads as f64 - point.lost?.idleness / point.seconds.median;
            let Estimate { median, low, .. } = point.self_speedup;
            let steady = if self.rounds < FEWEST_SAMPLES { 0.0 } else { low };
            Some(median > 1.1 * most && busy.max(steady) > 1.25 * most)
        };
        self.scaling == Scaling::Strong && outruns() == Some(true)
    }

    /// How many times as fast as the serial code the parallel code is on one thread, if it clearly is.
    pub(super) fn head_start(&self) -> Option<f64> {
        let Estimate { median, low, .. } = self.points().first()?.speedup;
        (median > 1.1 && low > 1.0 && self.outside_cores.is_none()).then_some(median)
    }

    /// The cores that a command kept busy when it was given one thread, if clearly more than one.
    pub(super) fn unasked_cores(&self) -> Option<f64> {
        self.points().first()?.busy_cores.filter(|&cores| cores > 1.25)
    }
}

/// How the problem changes with the thread count.
///
/// # Examples
///
/// ```
/// use nearfork::{kernels::fib, kernels::fib_serial, speedup::Scaling, speedup::Sweep};
///
/// let same = Sweep::strong("fib", || 10, fib_serial, fib);
/// assert_eq!(same.threads([2]).rounds(1).run()?.scaling, Scaling::Strong);
///
/// let growing = Sweep::weak("fib", |threads| 10 + threads.ilog2(), fib_serial, fib);
/// assert_eq!(growing.threads([2]).rounds(1).run()?.scaling, Scaling::Weak);
/// # Ok::<(), nearfork::speedup::SpeedupError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Scaling {
    /// It stays the same.
    Strong,
    /// It grows. Each point is compared with serial and one-thread runs of its own size.
    Weak,
}

impl Scaling {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Strong => "strong",
            Self::Weak => "weak",
        }
    }
}

/// One implementation at every thread count.
///
/// # Examples
///
/// ```
/// use nearfork::{kernels::fib, kernels::fib_serial, speedup::Sweep};
///
/// let report = Sweep::strong("fib", || 10, fib_serial, fib).threads([4, 2]).rounds(1).run()?;
/// let curve = &report.curves[0];
/// assert_eq!(curve.name, "nearfork");
/// assert_eq!(Vec::from_iter(curve.points.iter().map(|point| point.threads)), [1, 2, 4]);
/// # Ok::<(), nearfork::speedup::SpeedupError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Curve {
    /// The implementation's name.
    pub name: String,
    /// By ascending thread count, from one.
    pub points: Vec<Point>,
    /// The serial fraction that best fits the self-speedups: Amdahl's for strong scaling and
    /// Gustafson's for weak. Points [beyond](Point::beyond) a limit are left out; `None` if only
    /// the one-thread point remains, if more threads made it slower, or if work left the pool.
    ///
    /// Whatever does not shrink with more threads counts as serial, the waking of the pool included.
    pub serial_fraction: Option<Estimate>,
}

/// One implementation at one thread count. Every ratio is taken within a round.
///
/// # Examples
///
/// ```
/// use nearfork::{kernels::fib, kernels::fib_serial, speedup::Sweep};
///
/// let report = Sweep::strong("fib", || 10, fib_serial, fib).threads([1, 2]).rounds(3).run()?;
/// let [one, two] = &report.curves[0].points[..] else { unreachable!() };
/// assert_eq!((one.self_speedup.median, one.karp_flatt), (1.0, None));
/// assert_eq!((two.threads, two.samples.len()), (2, 3));
/// assert_eq!(two.efficiency, two.speedup.median / 2.0);
/// # Ok::<(), nearfork::speedup::SpeedupError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Point {
    /// The thread count.
    pub threads: usize,
    /// The machine's limit that this count passes, if any.
    pub beyond: Option<Limit>,
    /// The cores' worth of work that the machine gave this many threads in the same rounds: the
    /// speedup of a control whose threads share nothing, up to their number.
    pub capacity: Estimate,
    /// The seconds that it took in each round.
    pub samples: Vec<f64>,
    /// The seconds that the serial code took for the same problem in each round.
    pub serial_samples: Vec<f64>,
    /// The time of one run.
    pub seconds: Estimate,
    /// The serial code's time over this one.
    pub speedup: Estimate,
    /// The same implementation's time on one thread over this one.
    pub self_speedup: Estimate,
    /// The median speedup over the thread count.
    pub efficiency: f64,
    /// The serial fraction that would explain this self-speedup; `None` on one thread, and where
    /// none would. If it rises with the count, then overhead limits the code and not a serial part.
    pub karp_flatt: Option<f64>,
    /// The median steals in a run; `None` for a contender or a command.
    pub steals: Option<f64>,
    /// Where the threads' time went; `None` for a contender or a command, and if work left the pool.
    pub lost: Option<LostTime>,
    /// A command's processor time over its elapsed time, where the system says.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub busy_cores: Option<f64>,
}

impl Point {
    /// The efficiency against the faster of the serial code and the same code on one thread.
    pub(super) fn fair_efficiency(&self) -> f64 {
        self.efficiency.min(self.self_speedup.median / self.threads as f64)
    }

    /// Overhead, idleness and inflation, as shares of all the threads' time. A gain is no loss.
    pub(super) fn lost_shares(&self) -> Option<[f64; 3]> {
        let LostTime { overhead, idleness, inflation } = self.lost?;
        let parts = [overhead, idleness, inflation].map(|seconds| seconds.max(0.0));
        // Medians need not add up, and inflation can give overhead back.
        let whole = (self.threads as f64 * self.seconds.median).max(parts.iter().sum());
        Some(parts.map(|seconds| seconds / whole))
    }
}

/// The seconds, summed over threads, that a run took beyond those of the serial code.
///
/// In each round the serial time and these three add up to the run's time multiplied by its thread
/// count. The fields are medians over the rounds.
///
/// # Examples
///
/// ```
/// use nearfork::{kernels::fib, kernels::fib_serial, speedup::Sweep};
///
/// let report = Sweep::strong("fib", || 15, fib_serial, fib).threads([1, 2]).rounds(1).run()?;
/// let point = &report.curves[0].points[1];
/// if let Some(lost) = point.lost {
///     // With one round, the shares of the two threads' time add up to the whole.
///     let parts = [point.serial_samples[0], lost.overhead, lost.idleness, lost.inflation];
///     let shares = parts.map(|seconds| seconds / (2.0 * point.samples[0]));
///     assert!((shares.iter().sum::<f64>() - 1.0).abs() < 1e-6);
/// }
/// # Ok::<(), nearfork::speedup::SpeedupError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct LostTime {
    /// What the parallel code adds even on one thread: forks, and a different algorithm.
    /// Negative if it beats the serial code there.
    pub overhead: f64,
    /// Threads had nothing to run.
    pub idleness: f64,
    /// The work took longer than on one thread: memory bandwidth, cache misses, contention, shared
    /// cores, or steps that only a split needs. Negative if more caches made it faster.
    pub inflation: f64,
}

/// A reason to doubt a report.
///
/// # Examples
///
/// ```
/// use nearfork::{kernels::fib, kernels::fib_serial, speedup::Sweep, speedup::Warning};
///
/// let sweep = |rounds| Sweep::strong("fib", || 10, fib_serial, fib).threads([1]).rounds(rounds);
/// assert!(sweep(5).run()?.warnings.contains(&Warning::FewRounds));
/// assert!(!sweep(6).run()?.warnings.contains(&Warning::FewRounds));
/// # Ok::<(), nearfork::speedup::SpeedupError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(tag = "kind", rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Warning {
    /// The build has debug assertions, and so is probably not optimised.
    DebugBuild,
    /// There were fewer than six rounds, too few for a 95% interval.
    FewRounds,
    /// The serial code took under a millisecond, so waking the pool is much of what was timed.
    ShortRuns,
    /// The [verdict](Report::verdict) is not the same at both ends of the intervals. This names
    /// the widest of them.
    #[non_exhaustive]
    Noisy {
        /// The curve.
        curve: String,
        /// The thread count.
        threads: usize,
        /// Half the interval's width, as a share of the median.
        spread: f64,
    },
}
