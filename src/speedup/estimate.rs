//! Medians, and how far they can be trusted.

/// With fewer samples, even their whole range holds the true median less than 95 times in 100.
pub(super) const FEWEST_SAMPLES: usize = 6;

/// A median, with a 95% confidence interval that assumes nothing of the samples' distribution.
///
/// With fewer than six samples the interval is their range, and the confidence lower.
///
/// # Examples
///
/// ```
/// use nearfork::{kernels::fib, kernels::fib_serial, speedup::Sweep};
///
/// let report = Sweep::strong("fib", || 10, fib_serial, fib).threads([1]).run()?;
/// let seconds = report.curves[0].points[0].seconds;
/// assert!(seconds.low <= seconds.median && seconds.median <= seconds.high);
/// # Ok::<(), nearfork::speedup::SpeedupError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Estimate {
    /// The middle sample, or the mean of the middle two.
    pub median: f64,
    /// The lower end of the interval.
    pub low: f64,
    /// The upper end of the interval.
    pub high: f64,
}

impl Estimate {
    /// There must be a sample.
    pub(super) fn of(samples: impl IntoIterator<Item = f64>) -> Self {
        let mut sorted = Vec::from_iter(samples);
        sorted.sort_by(f64::total_cmp);
        let (last, outside) = (sorted.len() - 1, samples_outside(sorted.len()));
        Self {
            median: sorted[last / 2].midpoint(sorted[sorted.len() / 2]),
            low: sorted[outside],
            high: sorted[last - outside],
        }
    }

    /// This as a share of a whole, if it can be one. Noise takes a true share a little past the ends,
    /// and more caches can take a serial fraction below zero.
    pub(super) fn as_fraction(self) -> Option<Self> {
        let [median, low, high] = [self.median, self.low, self.high].map(|it| it.clamp(0.0, 1.0));
        (self.median < 1.05).then_some(Self { median, low, high })
    }

    /// Half the interval's width, as a share of the median.
    pub(super) fn spread(&self) -> f64 {
        (self.high - self.low) / 2.0 / self.median
    }
}

/// How many of `n` samples lie beyond each end of the interval. Each falls below the true median
/// like a tossed coin, so this is the largest `k` for which `k` heads or fewer have a chance of 2.5%.
fn samples_outside(n: usize) -> usize {
    // In logarithms, since the first terms underflow from a thousand samples on.
    let mut ln_chance = n as f64 * 0.5f64.ln();
    let mut tail = 0.0;
    let too_likely = (0..n).position(|heads| {
        tail += ln_chance.exp();
        ln_chance += ((n - heads) as f64 / (heads + 1) as f64).ln();
        tail > 0.025
    });
    too_likely.unwrap_or(0).saturating_sub(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_ends_at_the_binomial_ranks() {
        for (n, low, high) in [
            (1, 1, 1),
            (2, 1, 2),
            (6, 1, 6),
            (9, 2, 8),
            (15, 4, 12),
            (100, 40, 61),
            (2000, 956, 1045),
        ] {
            let estimate = Estimate::of((1..=n).rev().map(f64::from));
            let median = f64::from(n + 1) / 2.0;
            assert_eq!(estimate, Estimate { median, low: low.into(), high: high.into() });
        }
    }
}
