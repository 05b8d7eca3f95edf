//! Two clocks: the cheapest that the processor has, and an exact one. They decide where work is
//! split and when threads wait, and safety never depends on them.

use super::sync::{
    MODELLED, OnceLock, Relaxed, spin_loop, store_if_changed, unmodelled::AtomicU64,
};
use crate::scheduler::tuning::SKEW;
use std::time::Instant;

/// Whether the platform tells the time.
pub const EXISTS: bool = !cfg!(all(target_family = "wasm", target_os = "unknown"));

/// Whether time passes while a thread runs. In a model it passes only in a timed park.
pub const RUNS: bool = EXISTS && !MODELLED;

/// Whether a tick is a step of the time-stamp counter, and not a nanosecond.
const COUNTS_CYCLES: bool =
    cfg!(all(target_arch = "x86_64", not(any(miri, nearfork_loom, nearfork_sim))));

/// Nanoseconds in `1 << 16` ticks. Counters run at 2 to 4 GHz, so until `calibrate` has measured
/// this one, 2.7 is near enough. The guess is odd and a measurement even.
static RATE: AtomicU64 = AtomicU64::new(24_273);

/// A reading of the cheap clock. It compares only with readings taken shortly before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Moment(u64);

impl Moment {
    #[inline]
    #[allow(unreachable_code)]
    pub fn now() -> Self {
        #[cfg(nearfork_loom)]
        return Self(MODEL_TIME.with(std::cell::Cell::get));
        #[cfg(all(target_arch = "x86_64", not(any(miri, nearfork_sim))))]
        // SAFETY: every x86-64 processor has `rdtsc`, and it touches no memory.
        return Self(unsafe { std::arch::x86_64::_rdtsc() });
        Self(exact_nanos())
    }

    /// The nanoseconds since `earlier`. If cores disagree and time seems to run backwards the
    /// answer is huge, so nothing waits for the clocks to meet.
    #[inline]
    pub fn nanos_since(self, earlier: Self) -> u64 {
        let ticks = self.0.wrapping_sub(earlier.0);
        if COUNTS_CYCLES { ticks.saturating_mul(RATE.load(Relaxed)) >> 16 } else { ticks }
    }

    /// As `nanos_since`, for another thread's reading, which may be a little later than this one.
    #[inline]
    pub fn nanos_since_any(self, other: Self) -> u64 {
        if other.nanos_since(self) < SKEW { 0 } else { self.nanos_since(other) }
    }

    /// This reading, made later by the time that has passed since `start`.
    pub fn delayed_since(self, start: Self) -> Self {
        Self(self.0.wrapping_add(Self::now().0.wrapping_sub(start.0)))
    }

    #[inline]
    pub fn elapsed_nanos(self) -> u64 {
        Self::now().nanos_since(self)
    }

    /// Whether that long has passed. Where short times mean nothing, it always has.
    pub fn has_aged(self, nanos: u64) -> bool {
        cfg!(miri) || !RUNS || self.elapsed_nanos() >= nanos
    }
}

/// Spins for that many nanoseconds, or until `done`.
#[inline]
pub fn spin_for(nanos: u64, done: impl Fn() -> bool) {
    let start = Moment::now();
    while !(done() || start.has_aged(nanos)) {
        spin_loop();
    }
}

/// A reading that threads share, as a hint.
#[derive(Default)]
pub struct SharedMoment(AtomicU64);

impl SharedMoment {
    #[inline]
    pub fn get(&self) -> Moment {
        Moment(self.0.load(Relaxed))
    }

    #[inline]
    pub fn set(&self, moment: Moment) {
        store_if_changed!(self.0, moment.0);
    }

    /// Sets it to `now`, if it lies that long before and no other thread is quicker.
    pub fn advance(&self, now: Moment, nanos: u64) -> bool {
        let last = self.get();
        now.nanos_since_any(last) >= nanos
            && self.0.compare_exchange(last.0, now.0, Relaxed, Relaxed).is_ok()
    }
}

/// Both clocks at one time. A reading that was interrupted is taken again.
fn both_clocks() -> (Instant, Moment) {
    let read = |_| (Moment::now(), Instant::now(), Moment::now());
    let best = (0..3).map(read).min_by_key(|(before, _, after)| after.nanos_since(*before));
    best.map(|(_, exact, cheap)| (exact, cheap)).expect("there are three")
}

fn origin() -> &'static (Instant, Moment) {
    static ORIGIN: OnceLock<(Instant, Moment)> = OnceLock::new();
    ORIGIN.get_or_init(|| if COUNTS_CYCLES { both_clocks() } else { (Instant::now(), Moment(0)) })
}

/// Nanoseconds since the process first asked, the same on every core.
#[allow(unreachable_code)]
pub fn exact_nanos() -> u64 {
    #[cfg(nearfork_sim)]
    return machine::now();
    if RUNS { origin().0.elapsed().as_nanos() as u64 } else { 0 }
}

/// Measures the cheap clock against the exact one, once a millisecond has passed since either this
/// or `exact_nanos` was first called. It never waits, and afterwards costs one load.
pub fn calibrate() {
    if COUNTS_CYCLES && RATE.load(Relaxed) % 2 == 1 && exact_nanos() > 1_000_000 {
        let ((exact_start, start), (exact_end, end)) = (*origin(), both_clocks());
        let ticks = u128::from(end.0.wrapping_sub(start.0)).max(1);
        let rate = ((exact_end - exact_start).as_nanos() << 16) / ticks;
        // A counter that jumped, as when the machine slept, is taken for one of 0.5 to 8 GHz.
        RATE.store(rate.clamp(1 << 13, 1 << 17) as u64 & !1, Relaxed);
    }
}

#[cfg(nearfork_loom)]
loom::thread_local!(pub static MODEL_TIME: std::cell::Cell<u64> = std::cell::Cell::new(0));

#[cfg(all(test, not(any(miri, nearfork_loom))))]
mod tests {
    use super::*;

    #[test]
    fn a_calibrated_clock_agrees_with_the_exact_one() {
        exact_nanos();
        std::thread::sleep(std::time::Duration::from_millis(2));
        calibrate();
        // However this thread is delayed, the cheap interval lies between the two exact ones.
        let (outer, start, inner) = (Instant::now(), Moment::now(), Instant::now());
        std::thread::sleep(std::time::Duration::from_millis(20));
        let (least, nanos, most) = (inner.elapsed(), start.elapsed_nanos(), outer.elapsed());
        let range = least.as_nanos() as f64 * 0.98..most.as_nanos() as f64 * 1.02;
        assert!(range.contains(&(nanos as f64)), "{nanos} is outside {range:?}");
    }
}
