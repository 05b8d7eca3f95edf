//! The runs behind a profile, and how they are combined.
//!
//! A *traced* run reads the clock at every fork. With the cost of those reads subtracted, it gives
//! the span and the work. If the reads cost over 2% of the work, or the traced runs fork
//! differently from each other, the work is taken from an untraced run instead.

use super::forecast::{BRIEF, Delay};
use super::{Profile, SpeedupError, Timer};
use nearfork_core::__internal::trace::{self, CORES, Clock, Costs, History, Totals};
use std::{hint::black_box, sync::LazyLock, time::Instant};

const REPEATS: usize = 3;

/// Each repeat is split for one core, split for many, and traced.
pub(super) const RUNS: usize = 3 * REPEATS;

/// The traced work is used if the correction for reports is less than this share of it.
const SMALL_CORRECTION: f64 = 0.02;

/// Runs differed if their strands' shortest times add up to less than this share of the fastest run.
const STEADY_SHARE: f64 = 0.7;

/// Typical costs; `awake` is fitted to the simulator's short loops on 64 cores. They are not
/// measured for each profile: a forecast is for another machine anyway, and a measurement varies
/// severalfold with where the system puts two threads.
const STEAL_COST: StealCost = StealCost { awake: 3.5e-6, asleep: 20e-6 };

/// The seconds that it takes to move work to another thread, and to hear that it has ended.
#[derive(Clone, Copy)]
struct StealCost {
    awake: f64,
    asleep: f64,
}

/// Runs the program once, under the timer.
type Program<'a> = &'a mut dyn FnMut(Timer<'_>) -> Result<(), SpeedupError>;

pub(super) fn profile(cores: usize, program: Program<'_>) -> Result<Profile, SpeedupError> {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    let clock = || START.elapsed().as_nanos() as u64;
    Profiler { clock, steal_cost: STEAL_COST }.profile(cores, program)
}

struct Profiler {
    clock: Clock,
    steal_cost: StealCost,
}

impl Profiler {
    fn profile(&self, cores: usize, program: Program<'_>) -> Result<Profile, SpeedupError> {
        let (mut unsplit, mut split) = (f64::INFINITY, f64::INFINITY);
        for _ in 0..REPEATS {
            program(&mut |f| unsplit = unsplit.min(self.untraced_nanos(1, f)))?;
            program(&mut |f| split = split.min(self.untraced_nanos(cores, f)))?;
        }

        let StealCost { awake, asleep } = self.steal_cost;
        let costs = Costs {
            report_nanos: self.report_nanos(),
            steal_nanos: awake * 1e9,
            wake_nanos: (asleep - awake) * 1e9,
            brief_nanos: BRIEF * 1e9,
        };
        let (mut history, mut runs) = (History::default(), [Totals::default(); REPEATS]);
        for totals in &mut runs {
            program(&mut |f| *totals = trace::measure(cores, costs, self.clock, &mut history, f))?;
        }
        // Later runs are compared with the first strand by strand, which needs the same strands.
        let alike = runs.iter().all(|run| run.shape == runs[0].shape);
        let traced = if alike { runs[REPEATS - 1] } else { runs[0] };

        let is_coarse = traced.strands as f64 * costs.report_nanos < SMALL_CORRECTION * split;
        let work = if is_coarse && alike { traced.work_nanos.max(1.0) } else { split };
        let span = if traced.forks == 0 { work } else { traced.path.span.clamp(1.0, work) };
        Ok(Profile {
            cores,
            work: work / 1e9,
            unsplit_work: work * (unsplit / split) / 1e9,
            span: span / 1e9,
            burdened_span: (span + traced.path.burdened - traced.path.span) / 1e9,
            forks: traced.forks,
            steal_cost: awake,
            wake_cost: asleep,
            is_steady: alike && work > STEADY_SHARE * split,
            delays: delays(&traced, work),
        })
    }

    /// At least one, since times are divided by.
    fn untraced_nanos(&self, cores: usize, f: &mut dyn FnMut()) -> f64 {
        trace::pretend(cores, || {
            let start = (self.clock)();
            f();
            (self.clock)().saturating_sub(start).max(1) as f64
        })
    }

    /// What tracing adds to each strand of a tree of empty forks. It is measured for every profile,
    /// because the machine's speed drifts.
    fn report_nanos(&self) -> f64 {
        fn tree(depth: u32) {
            if black_box(depth) > 0 {
                crate::join(|| tree(depth - 1), || tree(depth - 1));
            }
        }
        let (mut traced, mut untraced, mut strands) = (f64::INFINITY, f64::INFINITY, 1);
        let f = &mut || tree(if cfg!(miri) { 2 } else { 8 });
        for _ in 0..9 {
            let totals =
                trace::measure(1, Costs::default(), self.clock, &mut History::default(), f);
            (traced, strands) = (traced.min(totals.work_nanos), totals.strands);
            untraced = untraced.min(self.untraced_nanos(1, f));
        }
        ((traced - untraced) / strands as f64).max(0.0)
    }
}

/// What each core count takes beyond an even share of `work_nanos`. Unlike the traced work, that
/// does not grow with the number of reports.
fn delays(traced: &Totals, work_nanos: f64) -> Vec<Delay> {
    let mut least = work_nanos;
    let delay = |(at, cores): (usize, usize)| {
        let even = work_nanos / cores as f64;
        // More cores are never slower, for they can stay idle.
        let most = least - even;
        let beyond_share = |nanos: f64| match traced.forks {
            0 => most,
            _ => (nanos - traced.shared_nanos / cores as f64).clamp(0.0, most),
        };
        let all = beyond_share(traced.times.expected[at]);
        let serial = beyond_share(traced.times.ideal[at]).min(all);
        least = even + all;
        Delay { cores, serial: serial / 1e9, sharing: (all - serial) / 1e9 }
    };
    CORES.into_iter().enumerate().map(delay).collect()
}

#[cfg(all(test, not(miri)))]
mod tests;
