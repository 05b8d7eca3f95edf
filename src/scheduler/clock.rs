//! The cheapest clock the processor has. It steers heuristics and never decides a result.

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
        cfg!(any(nearfork_loom, miri)) || self.elapsed_nanos() >= nanos
    }

    #[inline]
    pub(crate) fn elapsed_nanos(self) -> u64 {
        Self::now().nanos_since(self)
    }
}

#[inline]
#[allow(unreachable_code)]
fn rough_nanos() -> u64 {
    #[cfg(any(nearfork_loom, target_family = "wasm"))]
    return 0;

    // Time-stamp counters run at 2 to 4 GHz; 2.7 is near enough and needs no calibration.
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: every x86-64 processor has `rdtsc`, and it touches no memory.
    return (unsafe { std::arch::x86_64::_rdtsc() } >> 3) * 3;

    static START: std::sync::OnceLock<std::time::Instant> = std::sync::OnceLock::new();
    START.get_or_init(std::time::Instant::now).elapsed().as_nanos() as u64
}
