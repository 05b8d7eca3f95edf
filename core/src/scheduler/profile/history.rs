//! The timings that a measurement keeps from one run of the program to the next.
//!
//! An interrupt lengthens whichever strand it lands in, and since the span is a maximum, some
//! interrupt would inflate it in every run. An interrupt seldom lands in the same strand twice, so
//! each strand counts at the shortest time that any run gave it. Only long strands are remembered;
//! the rest are known to be short.

/// Strands up to this length are not worth remembering.
const SHORT_NANOS: f64 = 100.0;

/// When more strands than this are remembered, the threshold for a long one doubles.
const MOST_STRANDS: usize = 1 << 18;

#[derive(Debug)]
pub struct History {
    is_first_run: bool,
    /// No strand that is missing from `long_strands` took longer than this.
    short_nanos: f64,
    /// The number and shortest time of each, in order.
    long_strands: Vec<(u64, f64)>,
    next_strand: usize,
    /// The times by which loops sized their blocks.
    laps: Vec<u32>,
    next_lap: usize,
}

impl Default for History {
    fn default() -> Self {
        Self {
            is_first_run: true,
            short_nanos: SHORT_NANOS,
            long_strands: Vec::new(),
            next_strand: 0,
            laps: Vec::new(),
            next_lap: 0,
        }
    }
}

impl History {
    pub(super) fn rewound(self) -> Self {
        Self { is_first_run: false, next_strand: 0, next_lap: 0, ..self }
    }

    /// Takes this run's time for a strand, and returns its shortest so far.
    pub(super) fn shortest(&mut self, strand: u64, nanos: f64) -> f64 {
        if self.is_first_run {
            if nanos > self.short_nanos {
                self.remember(strand, nanos);
            }
            return nanos;
        }
        match self.long_strands.get_mut(self.next_strand) {
            Some((number, shortest)) if *number == strand => {
                self.next_strand += 1;
                *shortest = shortest.min(nanos);
                *shortest
            }
            _ => nanos.min(self.short_nanos),
        }
    }

    fn remember(&mut self, strand: u64, nanos: f64) {
        self.long_strands.push((strand, nanos));
        while self.long_strands.len() > MOST_STRANDS {
            self.short_nanos *= 2.0;
            self.long_strands.retain(|&(_, nanos)| nanos > self.short_nanos);
        }
    }

    /// Takes the time of this run's next block of a loop, and returns that of the first run's.
    pub(super) fn lap(&mut self, nanos: u64) -> u64 {
        if self.is_first_run {
            self.laps.push(nanos.try_into().unwrap_or(u32::MAX));
        }
        self.next_lap += 1;
        self.laps.get(self.next_lap - 1).map_or(nanos, |&lap| lap.into())
    }
}

#[cfg(all(test, not(any(miri, nearfork_loom))))]
mod tests {
    use super::*;

    #[test]
    fn memory_is_bounded_and_the_longest_strands_stay() {
        let strands = 3 * MOST_STRANDS as u64;
        let true_nanos = |strand| if strand == 7 { 1e6 } else { 1e3 };
        let mut history = History::default();
        for strand in 0..strands {
            history.shortest(strand, true_nanos(strand));
            assert!(history.long_strands.len() <= MOST_STRANDS);
        }
        let mut history = history.rewound();
        for strand in 0..strands - 1 {
            assert_eq!(history.shortest(strand, true_nanos(strand)), true_nanos(strand));
        }
        assert!(history.shortest(strands - 1, 1e9) < 2e3, "an interrupt still counts for little");
    }
}
