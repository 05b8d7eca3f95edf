//! How many threads a pool gets, and whether its callers are among them.

use super::layout::usable_cpus;
use crate::environment::setting;
use crate::topology::Topology;
use std::num::IntErrorKind;

/// The most CPUs that Linux can be built for.
pub const MAX_THREADS: usize = 8192;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Size {
    Threads(usize),
    PerCpu(f64),
}

/// What a builder has been told about the size.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sizing {
    pub size: Option<Size>,
    pub min: Option<usize>,
    pub max: Option<usize>,
}

fn is_a_factor(factor: f64) -> bool {
    factor > 0.0 && factor.is_finite()
}

impl Sizing {
    /// What is wrong with the settings, if anything.
    pub fn fault(&self) -> Option<String> {
        match (self.size, self.min, self.max) {
            (Some(Size::PerCpu(factor)), ..) if !is_a_factor(factor) => {
                Some(format!("threads_per_cpu must be a positive number, not {factor}"))
            }
            (_, _, Some(0)) => Some("max_threads must not be zero".to_owned()),
            (_, Some(min), Some(max)) if min > max => {
                Some(format!("min_threads ({min}) is above max_threads ({max})"))
            }
            _ => None,
        }
    }

    /// Whether the program or its user has said anything of the size.
    pub fn is_chosen(&self) -> bool {
        self.size.or_else(from_environment).is_some() || self.max.is_some()
    }

    /// The number of threads on the given part of the machine, or on all of it.
    pub fn resolve(&self, part: Option<&Topology>) -> usize {
        let threads = match self.size.or_else(from_environment).unwrap_or(Size::PerCpu(1.0)) {
            Size::Threads(count) => count,
            Size::PerCpu(factor) => {
                let cpus = part.map_or_else(usable_cpus, Topology::parallelism);
                // Rounds up, but not for the error in a factor such as 0.1.
                (cpus as f64 * factor - 1e-9).ceil() as usize
            }
        };
        let bounded = threads.max(self.min.unwrap_or(1)).min(self.max.unwrap_or(usize::MAX));
        bounded.clamp(1, MAX_THREADS)
    }
}

/// Whether `NEARFORK_CALLER` says that the global pool's callers run no items.
pub fn caller_waits() -> bool {
    let parse = |word: &str| ["works", "waits"].contains(&word).then(|| word == "waits");
    setting("NEARFORK_CALLER", "`works` or `waits`", parse) == Some(true)
}

fn from_environment() -> Option<Size> {
    let is_set = |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let name = ["NEARFORK_NUM_THREADS", "RAYON_NUM_THREADS", "RAYON_RS_NUM_CPUS"]
        .into_iter()
        .find(is_set)?;
    setting(name, "a thread count or a factor like x0.5", parse)
        .filter(|&it| it != Size::Threads(0))
}

fn parse(text: &str) -> Option<Size> {
    if let Some(factor) = text.strip_prefix('x') {
        return factor.parse().ok().filter(|&factor| is_a_factor(factor)).map(Size::PerCpu);
    }
    match text.parse() {
        Ok(count) => Some(Size::Threads(count)),
        Err(error) => {
            (*error.kind() == IntErrorKind::PosOverflow).then_some(Size::Threads(usize::MAX))
        }
    }
}
