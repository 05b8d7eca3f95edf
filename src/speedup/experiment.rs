//! The part of a sweep that does not depend on the caller's types: pools, commands and progress.

use super::error::{cannot_start, check_count};
use super::rounds::{Code, OWN_CURVE, Plan, Sample, Trial, Turn};
use super::{Machine, Report, Scaling, SpeedupError, Timeline, Timer};
use super::{analysis, command, profiler, timer};
use crate::{ThreadPool, ThreadPoolBuilder, topology::Topology};
use std::collections::BTreeMap;

const DEFAULT_ROUNDS: usize = 15;

pub(super) struct Experiment<'a> {
    pub(super) plan: Plan,
    pub(super) profiled_cores: Option<usize>,
    pub(super) has_timeline: bool,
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
        let plan = Plan { name, scaling, threads, rounds: DEFAULT_ROUNDS, curves, command: None };
        Self { plan, profiled_cores: None, has_timeline: false, progress: Box::new(|_, _| ()) }
    }

    pub(super) fn validate(&mut self) -> Result<(), SpeedupError> {
        if self.plan.command.is_some() {
            (self.profiled_cores, self.has_timeline) = (None, false);
        }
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
        let Self { plan, profiled_cores, has_timeline, mut progress } = self;
        let extra_runs = profiled_cores.map_or(0, |_| profiler::RUNS) + usize::from(has_timeline);
        let (mut done, runs) = (0, plan.runs().saturating_add(extra_runs));
        let mut checked = |trial: Trial, pool: Option<&ThreadPool>, timer: Timer<'_>| {
            match (&plan.command, trial.code) {
                (Some(line), Code::Parallel { curve: 0, threads }) => {
                    command::run(line, &plan.curves[0], threads, timer)?;
                }
                _ if attempt(trial, pool, timer) => {}
                _ => return Err(wrong_result(&plan, trial.code)),
            }
            done += 1;
            progress(done, runs);
            Ok(())
        };

        let start = |&threads| Ok((threads, start_pool(&plan.curves[0], threads)?));
        let pools = plan.threads.iter().map(start).collect::<Result<BTreeMap<_, _>, _>>()?;
        let samples = plan.run(&mut |turn| {
            let trial = match turn {
                Turn::Trial(trial) => trial,
                Turn::Control(threads) => return Ok(timer::control(&pools[&threads])),
            };
            let pool = match trial.code {
                Code::Parallel { curve: 0, threads } if plan.command.is_none() => {
                    Some(&pools[&threads])
                }
                _ => None,
            };
            let mut sample = Sample::default();
            checked(trial, pool, &mut |code| sample = timer::time(pool, code))?;
            Ok(sample)
        })?;

        let (machine, mut timeline) = (Machine::current(), None);
        if has_timeline {
            let threads = recorded_count(&plan.threads, &machine);
            let ([.., trial], pool) = (plan.trials_of(0, threads), &pools[&threads]);
            checked(trial, Some(pool), &mut |code| {
                timeline = Some(Timeline::record(pool, code).1)
            })?;
        }
        drop(pools);

        let profile = profiled_cores.map(|cores| {
            let trial = Trial { scale: 1, code: Code::Parallel { curve: 0, threads: cores } };
            profiler::profile(cores, &mut |timer| checked(trial, None, timer))
        });
        Ok(Report { timeline, ..analysis::report(&plan, &samples, machine, profile.transpose()?) })
    }
}

/// The most threads that have a core each, or else the fewest that can steal.
fn recorded_count(counts: &[usize], machine: &Machine) -> usize {
    let mut parallel = counts.iter().copied().filter(|&threads| threads > 1);
    let real = parallel.clone().rfind(|&threads| machine.limit_passed_by(threads).is_none());
    real.or(parallel.next()).unwrap_or(1)
}

fn start_pool(curve: &str, threads: usize) -> Result<ThreadPool, SpeedupError> {
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|cause| cannot_start(curve, threads, cause.into()))
}

fn wrong_result(plan: &Plan, code: Code) -> SpeedupError {
    match code {
        Code::Serial => SpeedupError::UnsteadySerialResult,
        Code::Parallel { curve, threads } => {
            SpeedupError::WrongResult { curve: plan.curves[curve].clone(), threads }
        }
    }
}
