//! What limits a program, in a few words.

use super::forecast::{BRIEF, Reading};
use super::text::{count, figure, percent};
use super::{Point, Profile, Report};
use std::fmt;

/// Code scales well if it puts this share of the measured cores to use, and of the profiled ones.
const WELL_HERE: f64 = 0.75;
const WELL_THERE: f64 = 0.5;

/// Forks cannot explain more overhead than this each, in seconds.
const DEAREST_FORK: f64 = 100e-9;

/// What most limits a program's speedup. It prints as a few words.
///
/// # Examples
///
/// ```
/// use nearfork::speedup::{Sweep, Verdict};
///
/// let nap = |()| std::thread::sleep(std::time::Duration::from_millis(1));
/// let report = Sweep::strong("no forks", || (), nap, nap).threads([1]).profile(64).run()?;
/// assert_eq!(report.verdict(), Some(Verdict::TooLittleParallelism));
/// # Ok::<(), nearfork::speedup::SpeedupError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Verdict {
    /// It uses three quarters of the cores' worth of work that the machine gave it, and half of the
    /// cores that it was profiled for.
    ScalesWell,
    /// Cores wait for a serial part or a long item. Split that.
    TooLittleParallelism,
    /// Forks or parallel sections are too small to repay their cost. Make them fewer and larger.
    TooFineGrain,
    /// The same work runs slower beside other threads: they share memory bandwidth, cache lines or
    /// a lock.
    MemoryOrLocks,
    /// On one thread it is far slower than the serial code, and its forks do not explain that.
    SlowerAlgorithm,
    /// The work runs on another pool or in a child process, which the thread counts do not govern.
    OutsidePool,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::ScalesWell => "scales well",
            Self::TooLittleParallelism => "too little parallelism",
            Self::TooFineGrain => "too fine a grain",
            Self::MemoryOrLocks => "memory or locks",
            Self::SlowerAlgorithm => "a slower algorithm",
            Self::OutsidePool => "work leaves the pool",
        })
    }
}

/// A verdict, and the evidence for it as a sentence.
type Finding = (Verdict, String);

impl Report {
    /// What most limits the first curve: on the cores that it was profiled for, or else at the
    /// highest count at which each thread had a core.
    ///
    /// It is `None` if there is nothing to go by: no profile and no run on more than about one
    /// core, or a command that does not keep to its thread count.
    pub fn verdict(&self) -> Option<Verdict> {
        self.finding(Reading::Median).map(|(verdict, _)| verdict)
    }

    pub(super) fn evidence(&self) -> Option<String> {
        self.finding(Reading::Median).map(|(_, evidence)| evidence)
    }

    /// Whether the intervals allow another verdict.
    pub(super) fn is_in_doubt(&self) -> bool {
        let at = |reading| self.finding(reading).map(|(verdict, _)| verdict);
        [Reading::Worst, Reading::Best].into_iter().any(|end| at(end) != self.verdict())
    }

    fn finding(&self, reading: Reading) -> Option<Finding> {
        let here = self.widest().and_then(|point| self.measured(point, reading));
        // A pool still governs the work if each of its items waits for a child process.
        if self.outside_cores.is_some() && !matches!(here, Some((Verdict::ScalesWell, _))) {
            let advice = "Measure another pool as a contender, and another program as a command.";
            return Some((Verdict::OutsidePool, advice.into()));
        } else if self.unasked_cores().is_some() {
            return None;
        }
        let most_measured = self.widest().map_or(2, |point| point.threads);
        let profile = self.predictor().filter(|profile| profile.cores >= most_measured);
        let there = profile.and_then(|profile| self.modelled(profile, reading));
        match (there, here) {
            (Some((Verdict::ScalesWell, _)), Some(here)) if here.0 != Verdict::ScalesWell => {
                Some(here)
            }
            (there, here) => there.or(here),
        }
    }

    /// By the profile, on the cores that it was split for.
    fn modelled(&self, profile: &Profile, reading: Reading) -> Option<Finding> {
        let (cores, alone) = (profile.cores as f64, reading.of(self.points().first()?.speedup));
        let (run, on) = (profile.run(profile.cores, cores), count(profile.cores, "core"));
        let contended = self.contention(reading) * profile.unsplit_work;
        let seconds = run.seconds() + contended;
        let efficiency = profile.unsplit_work / seconds / cores;
        let share = |part: f64| percent(part / seconds, 0);
        Some(if efficiency * alone.min(1.0) >= WELL_THERE {
            let used = percent((efficiency * alone.min(1.0)).min(1.0), 0);
            (Verdict::ScalesWell, format!("It should put {used} of {on} to use."))
        } else if alone < efficiency {
            self.overhead(alone)
        } else if contended > run.serial.max(run.sharing) {
            contention(self.widest()?)
        } else if run.serial > run.sharing {
            let evidence = format!(
                "On {on}, {} of the time would go to waiting for serial steps.",
                share(run.serial)
            );
            (Verdict::TooLittleParallelism, evidence)
        } else {
            let evidence = format!(
                "On {on}, its parallel sections are so short that sharing them would take {} of the time.",
                share(run.sharing)
            );
            (Verdict::TooFineGrain, evidence)
        })
    }

    /// By the sweep alone, against the cores that the machine really gave.
    fn measured(&self, point: &Point, reading: Reading) -> Option<Finding> {
        let (threads, seconds) = (point.threads as f64, point.seconds.median);
        let cores = match reading {
            // A shortage of cores excuses only threads that had work to do.
            _ if point.busy_share() < WELL_HERE => threads,
            // Slow rounds that the control had too are the machine's, and cast no doubt on the code.
            Reading::Worst => point.capacity.low.max(1.0).min(threads),
            _ => point.cores(),
        };
        // On little more than one core, serial code would pass too.
        if cores.max(point.cores()).max(point.self_speedup.median) * WELL_HERE <= 1.0 {
            return None;
        }
        let alone = point.speedup.median / point.self_speedup.median;
        let efficiency = reading.of(point.self_speedup) / cores;
        let on = count(point.threads, "thread");
        if efficiency * alone.min(1.0) >= WELL_HERE {
            let ratio = figure(point.self_speedup.median);
            return Some((
                Verdict::ScalesWell,
                format!("On {on} it is {ratio} times as fast as on one."),
            ));
        } else if alone < efficiency {
            return Some(self.overhead(alone));
        }
        let (idle, contended) = match point.lost {
            Some(lost) => (lost.idleness, point.contended_seconds()?),
            None => {
                let (busy, first) = (point.busy_cores?, self.points().first()?);
                let busy_alone = first.busy_cores? * first.seconds.median;
                ((threads - busy) * seconds, busy * seconds * point.cores() / threads - busy_alone)
            }
        };
        let share = percent((idle / threads / seconds).clamp(0.0, 1.0), 0);
        Some(match point.steals {
            _ if contended > idle => contention(point),
            Some(steals) if steals > 10.0 * threads && idle / steals < BRIEF => {
                let evidence =
                    format!("{on} were idle for {share} of the time, between {steals:.0} steals.");
                (Verdict::TooFineGrain, evidence)
            }
            _ => {
                (Verdict::TooLittleParallelism, format!("{on} were idle for {share} of the time."))
            }
        })
    }

    /// Why the parallel code has only so much of the serial code's speed on one thread.
    fn overhead(&self, alone: f64) -> Finding {
        let slow =
            format!("One thread takes {} times as long as the serial code", figure(1.0 / alone));
        match &self.profile {
            Some(it) if it.unsplit_work * (1.0 - alone) > it.forks as f64 * DEAREST_FORK => {
                (Verdict::SlowerAlgorithm, format!("{slow}, which its forks do not explain."))
            }
            Some(it) => (Verdict::TooFineGrain, format!("{slow}, with {} forks.", it.forks)),
            None => {
                (Verdict::TooFineGrain, format!("{slow}: a profile would say if forks are why."))
            }
        }
    }
}

impl Point {
    /// The share of the time for which the threads had work; all of it, if that is not known.
    fn busy_share(&self) -> f64 {
        match (self.lost, self.busy_cores) {
            (Some(lost), _) => 1.0 - lost.idleness / self.seconds.median / self.threads as f64,
            // A thread that waits for a core uses no processor time either.
            (None, Some(busy)) => busy / self.capacity.high.max(1.0),
            (None, None) => 1.0,
        }
    }
}

fn contention(point: &Point) -> Finding {
    let (threads, ratio) = (point.threads, figure(point.self_speedup.median));
    let evidence = format!(
        "Busy threads slow each other down: {threads} of them go at {ratio} times the speed of one."
    );
    (Verdict::MemoryOrLocks, evidence)
}
