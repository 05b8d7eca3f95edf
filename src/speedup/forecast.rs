//! Predicting the speedup on any number of cores, from a profile and from the contention that a
//! sweep measured.

use super::text::{band, figure};
use super::{Estimate, Point, Profile, Report};
use std::{fmt, ops::RangeInclusive};

/// About how long an idle thread stays awake, in seconds. A branch or a wait that is shorter is a
/// matter of grain, and not of parallelism.
pub(super) const BRIEF: f64 = 60e-6;

/// What the band's edges multiply the program's own time by, and the cost of sharing it.
const FAST: [f64; 2] = [0.95, 0.75];
const SLOW: [f64; 2] = [1.15, 1.45];

/// A sweep shows contention if a run takes this many times as long as its profile says, even at the
/// fast end of its interval. Less will not do: on two threads this much already caps a forecast at 7.
const CONTENDED: f64 = 1.15;

/// An estimate of the speedup on some number of cores, over the same code on one thread.
///
/// It assumes that each core is as fast as the one that was measured. It prints as `12.1 (10.2-13.0)`.
///
/// # Examples
///
/// ```
/// use nearfork::{kernels::fib, speedup::Profile};
///
/// let forecast = Profile::measure(16, || fib(15))?.forecast(16);
/// assert!(forecast.low <= forecast.self_speedup && forecast.self_speedup <= forecast.high);
/// assert!(forecast.high <= 16.0 && !forecast.is_capped);
/// # Ok::<(), nearfork::speedup::SpeedupError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Forecast {
    /// The number of cores.
    pub cores: usize,
    /// The estimate.
    pub self_speedup: f64,
    /// The lower edge of its band.
    pub low: f64,
    /// The upper edge of its band.
    pub high: f64,
    /// Whether a sweep found its threads held back by memory or locks, and this allows for it.
    pub is_capped: bool,
}

impl Forecast {
    pub(super) fn basis(&self) -> &'static str {
        if self.is_capped { "capped by memory or locks" } else { "ignoring memory bandwidth" }
    }

    fn times(self, factor: f64) -> Self {
        let [self_speedup, low, high] =
            [self.self_speedup, self.low, self.high].map(|it| it * factor);
        Self { self_speedup, low, high, ..self }
    }
}

impl fmt::Display for Forecast {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", figure(self.self_speedup), band(self.low..=self.high))
    }
}

/// The seconds that a run on so many cores takes beyond an even share of the work.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Delay {
    pub(super) cores: usize,
    /// For want of parallelism.
    pub(super) serial: f64,
    /// For steals and wakes, and for sections too short to repay them.
    pub(super) sharing: f64,
}

/// The seconds of a run on some number of cores, by cause.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub(super) even: f64,
    pub(super) serial: f64,
    pub(super) sharing: f64,
}

impl Run {
    pub(super) fn seconds(self) -> f64 {
        self.weighted([1.0; 2])
    }

    fn weighted(self, [own, sharing]: [f64; 2]) -> f64 {
        (self.even + self.serial) * own + self.sharing * sharing
    }
}

/// The share of a serial step for which the other cores wait.
fn others(cores: usize) -> f64 {
    1.0 - 1.0 / cores as f64
}

impl Profile {
    /// Estimates the speedup over one thread on that many cores.
    ///
    /// This **ignores memory bandwidth**, shared caches and locks, any of which can keep a real
    /// machine below it: [`Report::forecast`] allows for them. Above [`cores`](Self::cores) it is
    /// pessimistic for code that splits by the thread count.
    ///
    /// # The model
    ///
    /// The times of parts that follow one another add up. A parallel section with work *W* and span
    /// *S* uses only as many cores, *P*, as make it faster, and takes the sum of these times:
    ///
    /// | For | Time |
    /// |---|---|
    /// | The work | The larger of *W / P* and *S* |
    /// | Spreading it | 3.5 µs for each doubling of the threads, or about 20 µs if the pool has fallen asleep |
    /// | Threads that end at different times | Up to *S* / 2 |
    ///
    /// The costs of spreading are constants, which keeps forecasts steady from run to run. The band
    /// allows for 0.95 to 1.15 times the program's own time, plus 0.75 to 1.45 times the cost of
    /// sharing it among the threads.
    ///
    /// # Panics
    ///
    /// If `cores` is zero.
    #[track_caller]
    pub fn forecast(&self, cores: usize) -> Forecast {
        assert!(cores > 0, "`cores` must not be zero");
        let (low, high) = self.band(cores, cores as f64..=cores as f64).into_inner();
        let estimate = self.unsplit_work / self.run(cores, cores as f64).seconds();
        Forecast { cores, self_speedup: estimate.max(low).min(high), low, high, is_capped: false }
    }

    /// The band for `threads` that together get so many `cores`' worth of work done.
    pub(super) fn band(&self, threads: usize, cores: RangeInclusive<f64>) -> RangeInclusive<f64> {
        if threads <= 1 {
            return 1.0..=1.0;
        } else if self.delays.is_empty() {
            return self.bounds(threads, cores);
        }
        let (least, most) = cores.into_inner();
        let edge = |cores, weights| self.unsplit_work / self.run(threads, cores).weighted(weights);
        let high = edge(most, FAST).min(most).min(self.parallelism()).max(1.0);
        // However dear sharing is, the scheduler stops when it does not pay.
        let unshared = self.unsplit_work / (self.work_on(threads) * SLOW[0]);
        edge(least, SLOW).max(unshared).min(high / SLOW[0])..=high
    }

    /// A run on `threads` that together get so many `cores`' worth of work done.
    pub(super) fn run(&self, threads: usize, cores: f64) -> Run {
        let (work, Delay { serial, sharing, .. }) = (self.work_on(threads), self.delay(threads));
        // Only steps that run beside others are slowed by them.
        let parallel = (work - (serial + sharing) / others(threads)).max(0.0);
        let even = work / threads as f64 + parallel * (1.0 / cores - 1.0 / threads as f64);
        // The delays are those of the split that was profiled.
        let scale = (work / self.work).min(1.0);
        Run { even, serial: serial * scale, sharing: sharing * scale }
    }

    /// Each halving of a problem is taken to add the same work, as in a merge sort.
    fn work_on(&self, cores: usize) -> f64 {
        let halvings = (cores as f64).log(self.cores.max(2) as f64).min(1.0);
        self.unsplit_work + (self.work - self.unsplit_work) * halvings
    }

    /// Between the modelled counts it follows Amdahl's law.
    fn delay(&self, cores: usize) -> Delay {
        let none = Delay { cores: 1, serial: 0.0, sharing: 0.0 };
        let below = self.delays.iter().rfind(|it| it.cores <= cores).unwrap_or(&none);
        let by_span =
            Delay { cores: usize::MAX, serial: self.span, sharing: self.burdened_span - self.span };
        let above = self.delays.iter().find(|it| it.cores > cores);
        let above = above.unwrap_or(if self.delays.is_empty() { &by_span } else { below });
        let way =
            (others(cores) - others(below.cores)) / (others(above.cores) - others(below.cores));
        let between = |from: f64, to: f64| if from == to { from } else { from + (to - from) * way };
        let (serial, sharing) =
            (between(below.serial, above.serial), between(below.sharing, above.sharing));
        Delay { cores, serial, sharing }
    }
}

/// Which end of its intervals a sweep is read at.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    Worst,
    Median,
    Best,
}

impl Reading {
    pub(super) fn of(self, speedup: Estimate) -> f64 {
        match self {
            Self::Worst => speedup.low,
            Self::Median => speedup.median,
            Self::Best => speedup.high,
        }
    }
}

impl Point {
    /// The cores that the machine gave these threads.
    pub(super) fn cores(&self) -> f64 {
        self.capacity.median.max(1.0).min(self.threads as f64)
    }

    /// The seconds of inflation that shared or slowed cores do not explain.
    pub(super) fn contended_seconds(&self) -> Option<f64> {
        let (lost, threads) = (self.lost?, self.threads as f64);
        let busy = threads * self.seconds.median - lost.idleness;
        Some(lost.inflation - busy * (1.0 - self.cores() / threads))
    }
}

impl Report {
    /// Estimates the first curve's self-speedup on that many cores.
    ///
    /// It is [`Profile::forecast`], unless the sweep's threads clearly slowed each other down. Then
    /// the time that they lost counts as spent on a resource that only one can use at a time, such
    /// as a lock or this machine's memory bandwidth.
    ///
    /// It is `None` without a profile, for weak scaling, since a profile knows one size of the
    /// problem, and if the sweep shows parallel work that the profile did not see.
    ///
    /// # Panics
    ///
    /// If `cores` is zero.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::{kernels::fib, kernels::fib_serial, speedup::Sweep};
    ///
    /// let report = Sweep::strong("fib", || 15, fib_serial, fib).rounds(6).profile(64).run()?;
    /// if let Some(forecast) = report.forecast(64) {
    ///     println!("on 64 cores, {forecast} times as fast as on one");
    /// }
    /// # Ok::<(), nearfork::speedup::SpeedupError>(())
    /// ```
    #[track_caller]
    pub fn forecast(&self, cores: usize) -> Option<Forecast> {
        assert!(cores > 0, "`cores` must not be zero");
        let (free, contention) =
            (self.predictor()?.forecast(cores), self.contention(Reading::Median));
        if contention == 0.0 {
            return Some(free);
        }
        let capped = |speedup: f64, share: f64| 1.0 / (1.0 / speedup + share * others(cores));
        Some(Forecast {
            self_speedup: capped(free.self_speedup, contention),
            low: capped(free.low, self.contention(Reading::Worst)),
            high: capped(free.high, self.contention(Reading::Best)),
            is_capped: true,
            ..free
        })
    }

    /// The forecast as a speedup over the serial code.
    pub(super) fn forecast_over_serial(&self, cores: usize) -> Option<Forecast> {
        Some(self.forecast(cores.max(1))?.times(self.points().first()?.speedup.median))
    }

    /// The share of the one-thread time that threads can only take turns at; zero if none shows.
    pub(super) fn contention(&self, reading: Reading) -> f64 {
        let share = || {
            let (profile, point) = (self.predictor()?, self.widest()?);
            // Saved work may be noise, so no more is expected than the cores can do.
            let time_on = |cores: f64| {
                (profile.run(point.threads, cores).seconds() / profile.unsplit_work)
                    .max(1.0 / cores)
            };
            let expected = time_on(point.cores());
            let Estimate { median, high, .. } = point.self_speedup;
            let speedup = if reading == Reading::Worst { median } else { high };
            let is_slow = 1.0 / speedup > CONTENDED * expected;
            // Threads that were idle waited for work, and not for each other.
            let missing = (1.0 - expected * median) * point.seconds.median * point.cores();
            let were_busy = point.contended_seconds()? > missing / 2.0;
            // The forecast is for whole cores, and is to pass through the measured point.
            let excess = 1.0 / reading.of(point.self_speedup) - time_on(point.threads as f64);
            (is_slow && were_busy).then_some(excess / others(point.threads))
        };
        share().unwrap_or(0.0)
    }
}
