//! Work and span, and what they predict.

use super::{SpeedupError, error::check_count, profiler};
use std::{hint::black_box, ops::RangeInclusive};

/// How much longer than its burdened span a work-stealing scheduler is allowed to leave cores idle.
/// A scheduler that never left work waiting would need a factor of one.
const SPAN_FACTOR: f64 = 1.7;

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
/// println!("parallelism {:.0}; on 16 cores {:.1?}", profile.parallelism(), profile.predict(16));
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
    /// The seconds that a steal takes on the measuring machine.
    pub steal_cost: f64,
    /// The seconds that it takes when the pool has to be woken first.
    pub wake_cost: f64,
    /// False if the runs differed, because the program varies or the machine was busy. Interrupts
    /// can then not be told from work, and the span may be off.
    pub is_steady: bool,
}

impl Profile {
    /// Measures `f`, split as it would be on `cores` cores.
    ///
    /// `f` runs nine times on the calling thread, and should do the same each time. In three of the
    /// runs a fork costs about 150 ns, which is not counted.
    ///
    /// # Errors
    ///
    /// If `cores` is zero or too large for a pool, or the two threads that measure the cost of a
    /// steal cannot be started.
    pub fn measure<R>(cores: usize, mut f: impl FnMut() -> R) -> Result<Self, SpeedupError> {
        Self::measure_with_input(cores, || (), |()| f())
    }

    /// Like [`measure`](Self::measure), but gives each run a fresh input, whose making is not timed.
    ///
    /// # Errors
    ///
    /// As for `measure`.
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
    pub fn burdened_parallelism(&self) -> f64 {
        self.work / self.burdened_span
    }

    /// Span over work: the share of the program that no number of cores can shorten.
    pub fn serial_fraction(&self) -> f64 {
        self.span / self.work
    }

    /// The band in which the speedup over one thread should lie on that many cores.
    ///
    /// This is a prediction that **ignores memory bandwidth**, shared caches and locks, any of
    /// which can keep a real machine below it. Above [`cores`](Self::cores) it is pessimistic for
    /// code that splits by the thread count.
    ///
    /// # Panics
    ///
    /// If `cores` is zero.
    #[track_caller]
    pub fn predict(&self, cores: usize) -> RangeInclusive<f64> {
        assert!(cores > 0, "`cores` must not be zero");
        self.band(cores, cores as f64..=cores as f64)
    }

    /// The band for `threads` that together get so many `cores`' worth of work done.
    pub(super) fn band(&self, threads: usize, cores: RangeInclusive<f64>) -> RangeInclusive<f64> {
        if threads <= 1 {
            return 1.0..=1.0;
        }
        // The work on these cores is taken to lie between the two that were measured.
        let saving = (self.unsplit_work / self.work).max(1.0);
        let high = (cores.end() * saving).min(self.unsplit_work / self.span).max(1.0);
        let slowest = self.slowest_time(threads as f64, cores.start() / threads as f64);
        (self.unsplit_work / slowest).min(high)..=high
    }

    /// With every thread going at `speed` times that of a thread which has the machine to itself.
    fn slowest_time(&self, threads: f64, speed: f64) -> f64 {
        let work = self.work.max(self.unsplit_work);
        // Each thief wakes the next, so a short program ends before a large pool is all awake.
        let awake = threads.min((2.0 * work / self.wake_cost).sqrt().max(2.0));
        let shared = work / awake + SPAN_FACTOR * (1.0 - 1.0 / awake) * self.burdened_span;
        let unshared = work + self.burdened_span - self.span;
        (shared / speed + self.wake_cost * awake / 2.0).min(unshared + self.wake_cost)
    }
}
