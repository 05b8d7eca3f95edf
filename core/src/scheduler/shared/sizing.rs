//! How many threads a pool gets, and whether its callers are among them.

use super::layout::usable_cpus;
use crate::topology::Topology;
use std::ffi::OsStr;
use std::io::Write;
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

fn complain(name: &str, value: &OsStr, complaint: &str) {
    // Unlike `eprintln!`, this does not panic if stderr is closed.
    _ = writeln!(std::io::stderr(), "nearfork: {name}={value:?} {complaint}; using the default");
}

/// Whether `NEARFORK_CALLER` says that the global pool's callers run no items.
pub fn caller_waits() -> bool {
    static WARNED: std::sync::Once = std::sync::Once::new();
    let (name, value) =
        ("NEARFORK_CALLER", std::env::var_os("NEARFORK_CALLER").unwrap_or_default());
    let word = value.to_str().map(str::trim);
    if !matches!(word, Some("" | "works" | "waits")) {
        WARNED.call_once(|| complain(name, &value, "is neither `works` nor `waits`"));
    }
    word == Some("waits")
}

fn from_environment() -> Option<Size> {
    let (name, value) = ["NEARFORK_NUM_THREADS", "RAYON_NUM_THREADS", "RAYON_RS_NUM_CPUS"]
        .into_iter()
        .find_map(|name| Some((name, std::env::var_os(name).filter(|value| !value.is_empty())?)))?;
    let size = value.to_str().and_then(|text| parse(text.trim()));
    if size.is_none() {
        static WARNED: std::sync::Once = std::sync::Once::new();
        let complaint = "is neither a thread count nor a factor like x0.5";
        WARNED.call_once(|| complain(name, &value, complaint));
    }
    size.filter(|&size| size != Size::Threads(0))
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
