//! Random programs, and what each must compute.

use std::ops::Range;
use std::sync::Arc;

/// SplitMix64, so that a seed means the same program with any version of any dependency.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Delay {
    None,
    Yield,
    SpinMicros(u64),
    SleepMicros(u64),
}

/// How a step runs its parts. A `usize` names a pool, wrapping round.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Leaf {
        delay: Delay,
        asks_for_index: bool,
    },
    Panic,
    Broadcast(usize),
    Join,
    Scope,
    ScopeFifo,
    InPlaceScope(usize),
    Loop,
    NestedLoop,
    DeterministicLoop,
    AffinityLoop,
    Pipeline {
        window: usize,
    },
    Tasks(usize),
    Futures(usize),
    QueueTasks,
    Install(usize),
    Blocking,
    Sequential,
    OutsideCaller,
    /// Turns a panic of its parts into a value.
    Catch,
    /// Cancels its parts while they run.
    Cancel,
}

#[derive(Debug)]
pub struct Step {
    pub kind: Kind,
    /// Its own number, and then those of its descendants.
    pub numbers: Range<u64>,
    pub parts: Vec<Arc<Step>>,
}

/// Combines values in a way that notices their order.
pub fn combine(start: u64, values: impl IntoIterator<Item = u64>) -> u64 {
    values.into_iter().fold(start, |all, value| all.wrapping_mul(1_000_003).wrapping_add(value))
}

impl Step {
    /// A program of about `size` steps, numbered from `first`.
    pub fn random(random: &mut Random, size: usize, first: u64) -> Arc<Self> {
        let pool = random.below(6);
        let kind = if size <= 1 { Self::leaf(random, pool) } else { Self::branch(random, pool) };
        let width = match kind {
            _ if size <= 1 => 0,
            Kind::Join => 2,
            Kind::Install(_) | Kind::Blocking | Kind::Sequential | Kind::OutsideCaller => 1,
            Kind::Catch | Kind::Cancel => 1,
            Kind::Tasks(_) | Kind::Futures(_) | Kind::QueueTasks => 1 + random.below(3),
            _ => 1 + random.below(size.min(24)),
        };
        let (mut parts, mut next) = (Vec::new(), first + 1);
        for _ in 0..width {
            let share = (size - 1) / width;
            let share = share / 2 + random.below(share + 1);
            let part = Self::random(random, share.min(size - 1), next);
            next = part.numbers.end;
            parts.push(part);
        }
        Arc::new(Self { kind, numbers: first..next, parts })
    }

    fn leaf(random: &mut Random, pool: usize) -> Kind {
        let delay = match random.below(16) {
            0 => Delay::SleepMicros(random.pick(&[1, 200, 1_500])),
            1 | 2 => Delay::Yield,
            3..=8 => Delay::SpinMicros(random.pick(&[1, 3, 8, 70])),
            _ => Delay::None,
        };
        match random.below(120) {
            0 => Kind::Panic,
            1 => Kind::Broadcast(pool),
            _ => Kind::Leaf { delay, asks_for_index: random.below(4) == 0 },
        }
    }

    fn branch(random: &mut Random, pool: usize) -> Kind {
        use Kind::*;
        let window = 1 + random.below(6);
        let common = [Join, Join, Join, Loop, Scope, Catch, Install(pool)];
        let loops = [NestedLoop, DeterministicLoop, AffinityLoop, Pipeline { window }];
        let jobs = [ScopeFifo, InPlaceScope(pool), Tasks(pool), Futures(pool), QueueTasks];
        let settings = [Blocking, Sequential, OutsideCaller, Cancel];
        let family = random.pick(&[&common[..], &common, &loops, &jobs, &settings]);
        random.pick(family)
    }

    /// The step's value, or `None` if it must panic.
    pub fn expected(&self) -> Option<u64> {
        let own = self.numbers.start;
        let parts = || self.parts.iter().map(|part| part.expected()).collect::<Option<Vec<_>>>();
        match self.kind {
            Kind::Panic => None,
            Kind::Cancel => Some(own),
            Kind::Catch => Some(combine(own, parts().unwrap_or_default())),
            _ => Some(combine(own, parts()?)),
        }
    }
}
