//! The part of a sweep that does not depend on the caller's types: pools, timers and progress.

use super::error::{cannot_start, check_count};
use super::rounds::{Code, OWN_CURVE, Plan, Sample, Trial, Turn};
use super::{Machine, Report, Scaling, SpeedupError, Timer, analysis, capacity, profiler};
use crate::{ThreadPool, ThreadPoolBuilder, topology::Topology};
use std::time::{Duration, Instant};
use std::{collections::BTreeMap, thread};

const DEFAULT_ROUNDS: usize = 15;

/// The rest before each run, in which the last one's workers stop spinning.
pub(super) const PAUSE: Duration = Duration::from_millis(2);

pub(super) struct Experiment<'a> {
    pub(super) plan: Plan,
    pub(super) profiled_cores: Option<usize>,
    pub(super) progress: Box<dyn FnMut(usize, usize) + 'a>,
}

/// Runs a trial under a timer, in the pool if it is given one. Returns whether the result is right.
type Attempt<'a> = &'a mut dyn FnMut(Trial, Option<&ThreadPool>, Timer<'_>) -> bool;

impl Experiment<'_> {
    pub(super) fn new(name: String) -> Self {
        let topology = Topology::current();
        let most = topology.parallelism().min(crate::max_num_threads());
        let powers = (0..=most.ilog2()).map(|power| 1 << power);
        let threads = powers.chain([Machine::of(topology).cores.min(most), most]).collect();
        let (scaling, curves) = (Scaling::Weak, vec![OWN_CURVE.into()]);
        let plan = Plan { name, scaling, threads, rounds: DEFAULT_ROUNDS, curves };
        Self { plan, profiled_cores: None, progress: Box::new(|_, _| ()) }
    }

    pub(super) fn validate(&mut self) -> Result<(), SpeedupError> {
        let threads = &mut self.plan.threads;
        if threads.is_empty() {
            return Err(SpeedupError::NoThreadCounts);
        }
        threads.iter().chain(&self.profiled_cores).try_for_each(|&count| check_count(count))?;
        threads.push(1);
        threads.sort_unstable();
        threads.dedup();
        if self.plan.rounds == 0 { Err(SpeedupError::NoRounds) } else { Ok(()) }
    }

    pub(super) fn run(self, attempt: Attempt<'_>) -> Result<Report, SpeedupError> {
        let Self { plan, profiled_cores, mut progress } = self;
        let runs = plan.runs().saturating_add(profiled_cores.map_or(0, |_| profiler::RUNS));
        let mut done = 0;
        let mut checked = |trial: Trial, pool: Option<&ThreadPool>, timer: Timer<'_>| {
            if !attempt(trial, pool, timer) {
                return Err(wrong_result(&plan, trial.code));
            }
            done += 1;
            progress(done, runs);
            Ok(())
        };

        let pools = plan.threads.iter().map(|&threads| Ok((threads, start_pool(threads)?)));
        let pools = pools.collect::<Result<BTreeMap<_, _>, _>>()?;
        let samples = plan.run(&mut |turn| {
            let trial = match turn {
                Turn::Trial(trial) => trial,
                Turn::Control(threads) => return Ok(control(&pools[&threads])),
            };
            let pool = match trial.code {
                Code::Parallel { curve: 0, threads } => Some(&pools[&threads]),
                _ => None,
            };
            let mut sample = Sample::default();
            checked(trial, pool, &mut |code| sample = time(pool, code))?;
            Ok(sample)
        })?;
        drop(pools);

        let profile = profiled_cores.map(|cores| {
            let trial = Trial { scale: 1, code: Code::Parallel { curve: 0, threads: cores } };
            profiler::profile(cores, &mut |timer| checked(trial, None, timer))
        });
        Ok(analysis::report(&plan, &samples, Machine::current(), profile.transpose()?))
    }
}

fn time(pool: Option<&ThreadPool>, code: &mut dyn FnMut()) -> Sample {
    let stats = || pool.map(ThreadPool::stats).unwrap_or_default();
    thread::sleep(PAUSE);
    let (before, start) = (stats(), Instant::now());
    code();
    let (elapsed, after) = (start.elapsed(), stats());
    Sample {
        // Times are divided by, and a coarse clock can give zero.
        seconds: elapsed.max(Duration::from_nanos(1)).as_secs_f64(),
        idle_seconds: after.idle.saturating_sub(before.idle).as_secs_f64(),
        steals: after.steals - before.steals,
    }
}

fn control(pool: &ThreadPool) -> Sample {
    thread::sleep(PAUSE);
    Sample { seconds: capacity::seconds_per_step(pool), ..Sample::default() }
}

pub(super) fn start_pool(threads: usize) -> Result<ThreadPool, SpeedupError> {
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|cause| cannot_start(OWN_CURVE, threads, cause.into()))
}

fn wrong_result(plan: &Plan, code: Code) -> SpeedupError {
    match code {
        Code::Serial => SpeedupError::UnsteadySerialResult,
        Code::Parallel { curve, threads } => {
            SpeedupError::WrongResult { curve: plan.curves[curve].clone(), threads }
        }
    }
}
