//! Who holds each cache line, and what it costs to get it. Caches are never full.

use crate::{HotLine, MOST_CORES, Time, picos};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::panic::Location;

pub const LINE: usize = 64;

/// A set of cores.
#[derive(Clone, Copy, Default, PartialEq)]
struct Cores([u64; MOST_CORES / 64]);

impl Cores {
    fn with(mut self, core: usize) -> Self {
        self.0[core / 64] |= 1 << (core % 64);
        self
    }

    fn contains(&self, core: usize) -> bool {
        self.0[core / 64] >> (core % 64) & 1 == 1
    }

    fn meets(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).any(|(one, other)| one & other != 0)
    }
}

#[derive(Clone, Copy)]
pub enum Access {
    Read,
    Write(&'static Location<'static>),
}

#[derive(Default)]
struct Line {
    holders: Cores,
    /// The only holder, if no other has read it since that one wrote.
    owner: Option<usize>,
    /// When the write in flight ends, or the first read after it. Other accesses queue for that.
    free_at: Time,
    writer: Option<&'static Location<'static>>,
    misses: u64,
    waited: Time,
}

pub struct Caches {
    /// For each core, all others by the time that a line takes from them, nearest first.
    rings: Vec<Vec<(Time, Cores)>>,
    lines: FxHashMap<usize, Line>,
}

impl Caches {
    pub fn new(cores: usize, latency: &dyn Fn(usize, usize) -> f64) -> Self {
        let rings_of = |core| {
            let mut rings = BTreeMap::<Time, Cores>::new();
            for other in (0..cores).filter(|&other| other != core) {
                let ring = rings.entry(picos(latency(core, other))).or_default();
                *ring = ring.with(other);
            }
            rings.into_iter().collect()
        };
        Self { rings: (0..cores).map(rings_of).collect(), lines: FxHashMap::default() }
    }

    /// The other cores, nearest first.
    pub fn neighbours(&self, core: usize) -> impl Iterator<Item = usize> {
        let all = 0..self.rings.len();
        self.rings[core].iter().flat_map(move |(_, it)| all.clone().filter(|&to| it.contains(to)))
    }

    /// How long an access that begins `now` waits for its line. A read gets it from the nearest
    /// holder; a write must hear from the farthest.
    pub fn access(&mut self, address: usize, core: usize, access: Access, now: Time) -> Time {
        let line = self.lines.entry(address / LINE).or_default();
        let mut rings = self.rings[core].iter().filter(|(_, ring)| ring.meets(&line.holders));
        let source = match access {
            Access::Read if line.holders.contains(core) => return 0,
            Access::Write(writer) if line.owner == Some(core) => {
                line.writer = Some(writer);
                return 0;
            }
            Access::Read => rings.next(),
            Access::Write(_) => rings.next_back(),
        };
        let end = source.map_or(now, |&(latency, _)| now.max(line.free_at) + latency);
        match access {
            Access::Read => {
                line.holders = line.holders.with(core);
                line.free_at = if line.owner.take().is_some() { end } else { line.free_at };
            }
            Access::Write(writer) => {
                (line.holders, line.owner) = (Cores::default().with(core), Some(core));
                (line.free_at, line.writer) = (end, Some(writer));
            }
        }
        (line.misses, line.waited) = (line.misses + u64::from(end > now), line.waited + end - now);
        end - now
    }

    /// The misses since this was last called.
    pub fn take_hot_lines(&mut self) -> Vec<HotLine> {
        let mut by_writer = BTreeMap::<_, (usize, u64, Time)>::new();
        for line in self.lines.values_mut().filter(|line| line.misses > 0) {
            let (misses, waited) = (std::mem::take(&mut line.misses), line.waited);
            line.waited = 0;
            if let Some(writer) = line.writer {
                let sum = by_writer.entry(writer).or_default();
                *sum = (sum.0 + 1, sum.1 + misses, sum.2 + waited);
            }
        }
        let hot = |(writer, (lines, misses, waited))| HotLine {
            writer,
            lines,
            misses,
            nanos: waited as f64 / 1e3,
        };
        let mut hot: Vec<_> = by_writer.into_iter().map(hot).collect();
        hot.sort_by(|one, other| other.nanos.total_cmp(&one.nanos));
        hot
    }
}
