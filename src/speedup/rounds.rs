//! The runs that make up each round of a sweep, and their order.

use super::{Scaling, SpeedupError};
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, RandomState};

/// The usual name of the first curve, whose code runs on this library's pools.
pub(super) const OWN_CURVE: &str = "nearfork";

pub(super) struct Plan {
    pub(super) name: String,
    pub(super) scaling: Scaling,
    /// Ascending, from one.
    pub(super) threads: Vec<usize>,
    pub(super) rounds: usize,
    pub(super) curves: Vec<String>,
    /// What the first curve runs in place of code. On one thread it stands for the serial code too.
    pub(super) command: Option<String>,
}

/// One turn in a round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Turn {
    Trial(Trial),
    /// The control of `capacity`, on so many threads.
    Control(usize),
}

/// One run of the caller's code. A problem's serial run sorts before its others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Trial {
    /// The thread count that the problem is sized for.
    pub(super) scale: usize,
    pub(super) code: Code,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Code {
    Serial,
    Parallel { curve: usize, threads: usize },
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sample {
    pub(super) seconds: f64,
    /// These two are zero where the pool is not ours.
    pub(super) idle_seconds: f64,
    pub(super) steals: u64,
    /// The processor time of the thread that ran it, and of all others. Zero on a larger pool.
    pub(super) own_cpu_seconds: f64,
    pub(super) other_threads_seconds: f64,
    /// That of child processes, if the system says.
    pub(super) children_seconds: Option<f64>,
}

/// Each turn's samples, by round.
pub(super) type Samples = BTreeMap<Turn, Vec<Sample>>;

impl Plan {
    /// The trials behind one point: the serial code, the curve's on one thread, and on `threads`.
    pub(super) fn trials_of(&self, curve: usize, threads: usize) -> [Trial; 3] {
        let scale = if self.scaling == Scaling::Weak { threads } else { 1 };
        let on = |threads| Code::Parallel { curve, threads };
        let serial = match self.command {
            Some(_) => Code::Parallel { curve: 0, threads: 1 },
            None => Code::Serial,
        };
        [serial, on(1), on(threads)].map(|code| Trial { scale, code })
    }

    fn trials(&self) -> BTreeSet<Trial> {
        let of_curve = |curve| self.threads.iter().flat_map(move |&n| self.trials_of(curve, n));
        (0..self.curves.len()).flat_map(of_curve).collect()
    }

    /// How many times [`run`](Self::run) runs the caller's code.
    pub(super) fn runs(&self) -> usize {
        self.trials().len().saturating_mul(self.rounds.saturating_add(1))
    }

    /// Warms up with every turn, in order. Then times each once a round, in a new order every
    /// round, so that none always inherits the caches or the clock speed that another leaves.
    pub(super) fn run(
        &self,
        time: &mut dyn FnMut(Turn) -> Result<Sample, SpeedupError>,
    ) -> Result<Samples, SpeedupError> {
        let controls = self.threads.iter().copied().map(Turn::Control);
        let mut turns = Vec::from_iter(self.trials().into_iter().map(Turn::Trial).chain(controls));
        turns.iter().try_for_each(|&turn| time(turn).map(drop))?;
        let mut samples = Samples::new();
        for _ in 0..self.rounds {
            let random = RandomState::new();
            turns.sort_by_cached_key(|turn| random.hash_one(turn));
            for &turn in &turns {
                samples.entry(turn).or_default().push(time(turn)?);
            }
        }
        Ok(samples)
    }
}
