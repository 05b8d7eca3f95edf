//! Timing one turn, and summing up many. All times are in seconds.

use std::{fmt::Debug, hint::black_box, time::Duration, time::Instant};

/// Returns the result of `work` and the time it took.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    let result = black_box(work());
    (result, start.elapsed().as_secs_f64())
}

/// Times one call, then checks its result.
pub fn once<T: PartialEq + Debug>(expected: T, work: impl FnOnce() -> T) -> f64 {
    let (result, time) = timed(work);
    assert_eq!(result, expected, "a contender gave a wrong result");
    time
}

/// Warms up for `span`, times as many calls again, checks them all, and returns the time of one.
pub fn back_to_back<T: PartialEq + Debug>(
    span: Duration,
    expected: T,
    mut work: impl FnMut() -> T,
) -> f64 {
    let start = Instant::now();
    let mut results = vec![work()];
    while start.elapsed() < span {
        results.push(work());
    }
    let ((), time) = timed(|| results.fill_with(|| black_box(work())));
    for result in &results {
        assert_eq!(*result, expected, "a contender gave a wrong result");
    }
    time / results.len() as f64
}

/// Returns the middle one of `values`, or the mean of the middle two.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

/// One contender's time in each round.
#[derive(Clone, Debug, Default)]
pub struct Times(pub Vec<f64>);

impl Times {
    /// Returns the median over the rounds.
    pub fn median(&self) -> f64 {
        median(self.0.iter().copied())
    }

    /// Combines each round's time with `other`'s in the same round, so that drift cancels.
    pub fn pair(&self, other: &Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        let pairs = self.0.iter().zip(&other.0);
        Self(pairs.map(|(&own, &other)| combine(own, other)).collect())
    }

    /// Returns the median of the per-round ratios: above 1 if `self` is faster than `peer`.
    pub fn speedup_over(&self, peer: &Self) -> f64 {
        self.pair(peer, |own, peer| peer / own).median()
    }
}

/// Writes a time with three significant digits and the unit that suits it.
pub fn format_time(seconds: f64) -> String {
    let (scale, unit) = [(1.0, "s"), (1e3, "ms"), (1e6, "µs")]
        .into_iter()
        .find(|(scale, _)| seconds * scale >= 1.0)
        .unwrap_or((1e9, "ns"));
    let value = seconds * scale;
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$} {unit}")
}
