//! The cheapest clock the processor has. It steers heuristics and never decides a result.

use std::time::Instant;

/// A reading of the clock. It compares only with readings taken shortly before.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Moment(u64);

impl Moment {
    #[inline]
    pub(crate) fn now() -> Self {
        Self(rough_nanos())
    }

    /// Roughly the nanoseconds since `earlier`. If cores disagree and time seems to run backwards
    /// the answer is huge, so nothing waits for the clocks to meet.
    #[inline]
    pub(crate) fn nanos_since(self, earlier: Self) -> u64 {
        self.0.wrapping_sub(earlier.0)
    }

    /// Whether that long has passed. Where time cannot be told, it always has.
    pub(super) fn has_aged(self, nanos: u64) -> bool {
        cfg!(any(nearfork_loom, miri)) || !HAS_CLOCK || self.elapsed_nanos() >= nanos
    }

    #[inline]
    pub(crate) fn elapsed_nanos(self) -> u64 {
        Self::now().nanos_since(self)
    }
}

/// Whether the platform tells the time. Where it does not, it has no threads either.
const HAS_CLOCK: bool = !cfg!(all(target_family = "wasm", target_os = "unknown"));

/// A start from which time is told exactly, and on any core.
pub(super) struct Birth(Option<Instant>);

impl Birth {
    pub(super) fn now() -> Self {
        Self(HAS_CLOCK.then(Instant::now))
    }

    pub(super) fn age_nanos(&self) -> u64 {
        self.0.map_or(0, |born| born.elapsed().as_nanos() as u64)
    }
}

#[inline]
#[allow(unreachable_code)]
fn rough_nanos() -> u64 {
    #[cfg(nearfork_loom)]
    return 0;

    // Time-stamp counters run at 2 to 4 GHz; 2.7 is near enough and needs no calibration.
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: every x86-64 processor has `rdtsc`, and it touches no memory.
    return (unsafe { std::arch::x86_64::_rdtsc() } >> 3) * 3;

    static START: std::sync::LazyLock<Birth> = std::sync::LazyLock::new(Birth::now);
    START.age_nanos()
}
