//! Work and span, and what they predict.

use super::forecast::Delay;
use super::{SpeedupError, error::check_count, profiler};
use std::{hint::black_box, ops::RangeInclusive};

/// A program's work and span, measured on one thread. It prints with its predictions.
///
/// *Work* is the time of everything that the program does, and *span* the time of the longest chain
/// of steps that must follow one another. No number of cores gives a speedup above their ratio.
///
/// It sees `join`, scopes, parallel iterators, `pipeline` and all that is built on them. What is
/// parallel by other means counts as serial: detached jobs, tasks, `broadcast`, and threads of the
/// program's own. Waits for locks are not seen.
///
/// # Examples
///
/// ```
/// use nearfork::{kernels::fib, speedup::Profile};
///
/// let profile = Profile::measure(64, || fib(15))?;
/// assert_eq!(profile.forks, 986);
/// println!("parallelism {:.0}; on 16 cores {}", profile.parallelism(), profile.forecast(16));
/// # Ok::<(), nearfork::speedup::SpeedupError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Profile {
    /// The core count that loops, sorts and multiplies were split for.
    pub cores: usize,
    /// The seconds that one thread takes to do all of it.
    pub work: f64,
    /// The work when split for one core: less if splitting adds steps, more if it suits the cache.
    pub unsplit_work: f64,
    /// The seconds along the longest chain. Below a few microseconds it is mostly the clock's noise.
    pub span: f64,
    /// The span if every fork were stolen, at [`steal_cost`](Self::steal_cost) each.
    pub burdened_span: f64,
    /// How many pieces of work were offered to other threads.
    pub forks: u64,
    /// The seconds that are charged for a steal: a typical cost, the same on every machine.
    pub steal_cost: f64,
    /// The same when the thief has to be woken first.
    pub wake_cost: f64,
    /// False if the runs differed, because the program varies or the machine was busy. Interrupts
    /// can then not be told from work, and the span may be off.
    pub is_steady: bool,
    /// By ascending core count. A stored report may have none.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Vec::is_empty"))]
    pub(super) delays: Vec<Delay>,
}

impl Profile {
    /// Measures `f`, split as it would be on `cores` cores.
    ///
    /// `f` runs nine times on the calling thread, and should do the same each time. Three runs are
    /// split for one core, and six for `cores`. Three of those six read the clock at every fork,
    /// and the cost of doing so is subtracted. Each stretch between forks counts at the shortest of
    /// its three timings, so that an interrupt does not lengthen the span.
    ///
    /// # Errors
    ///
    /// If `cores` is zero or too large for a pool.
    pub fn measure<R>(cores: usize, mut f: impl FnMut() -> R) -> Result<Self, SpeedupError> {
        Self::measure_with_input(cores, || (), |()| f())
    }

    /// Like [`measure`](Self::measure), but gives each run a fresh input, whose making is not timed.
    ///
    /// # Errors
    ///
    /// As for `measure`.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::{prelude::*, speedup::Profile};
    ///
    /// let keys = || Vec::from_iter((0..20_000u32).map(|n| n.wrapping_mul(2_654_435_761)));
    /// let profile = Profile::measure_with_input(16, keys, |mut keys| keys.par_sort())?;
    /// assert!(profile.span <= profile.work);
    /// # Ok::<(), nearfork::speedup::SpeedupError>(())
    /// ```
    pub fn measure_with_input<I, R>(
        cores: usize,
        mut input: impl FnMut() -> I,
        mut f: impl FnMut(I) -> R,
    ) -> Result<Self, SpeedupError> {
        check_count(cores)?;
        profiler::profile(cores, &mut |timer| {
            let (mut input, mut result) = (Some(input()), None);
            timer(&mut || result = black_box(black_box(input.take()).map(&mut f)));
            Ok(())
        })
    }

    /// Work over span: the most cores that the program can keep busy on average.
    pub fn parallelism(&self) -> f64 {
        self.work / self.span
    }

    /// Work over burdened span. If this is far below the parallelism, many forks are too small to
    /// repay a steal.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::{kernels::fib, speedup::Profile};
    ///
    /// // `fib` forks all the way down, and each fork on the longest chain is charged a steal.
    /// let profile = Profile::measure(8, || fib(15))?;
    /// assert!(profile.burdened_parallelism() < profile.parallelism());
    /// # Ok::<(), nearfork::speedup::SpeedupError>(())
    /// ```
    pub fn burdened_parallelism(&self) -> f64 {
        self.work / self.burdened_span
    }

    /// Span over work: the share of the program that no number of cores can shorten.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::{kernels::fib_serial, speedup::Profile};
    ///
    /// // Code that never forks is all serial.
    /// assert_eq!(Profile::measure(8, || fib_serial(15))?.serial_fraction(), 1.0);
    /// # Ok::<(), nearfork::speedup::SpeedupError>(())
    /// ```
    pub fn serial_fraction(&self) -> f64 {
        self.span / self.work
    }

    /// The band of [`forecast`](Self::forecast), in which the speedup over one thread should lie on
    /// that many cores. A stored profile with only a work and a span has a wider band.
    ///
    /// # Panics
    ///
    /// If `cores` is zero.
    ///
    /// # Examples
    ///
    /// ```
    /// let profile = nearfork::speedup::Profile::measure(8, || nearfork::kernels::fib(15))?;
    /// assert!(profile.predict(8).contains(&profile.forecast(8).self_speedup));
    /// # Ok::<(), nearfork::speedup::SpeedupError>(())
    /// ```
    #[track_caller]
    pub fn predict(&self, cores: usize) -> RangeInclusive<f64> {
        let forecast = self.forecast(cores);
        forecast.low..=forecast.high
    }
}
