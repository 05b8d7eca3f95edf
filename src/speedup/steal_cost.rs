//! What it costs on this machine to move work to another thread.

use super::error::cannot_start;
use super::experiment::{PAUSE, start_pool};
use super::rounds::OWN_CURVE;
use super::{Estimate, SpeedupError};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{thread, time::Instant};

/// Both are medians, in seconds, and include the news of the arm's end getting back.
#[derive(Clone, Copy)]
pub(super) struct StealCost {
    /// The thief is searching already.
    pub(super) awake: f64,
    /// The whole pool is asleep.
    pub(super) asleep: f64,
}

impl StealCost {
    /// Measured on the first call, in some 30 ms.
    pub(super) fn here() -> Result<Self, SpeedupError> {
        static KNOWN: OnceLock<StealCost> = OnceLock::new();
        if let Some(&cost) = KNOWN.get() {
            return Ok(cost);
        }
        // On a new thread, because this one may be inside `sequential`, where nothing is stolen.
        let measuring = thread::Builder::new().spawn(Self::measure);
        let measuring = measuring.map_err(|cause| cannot_start(OWN_CURVE, 2, cause.into()))?;
        let cost = measuring.join().expect("the measurement does not panic")?;
        Ok(*KNOWN.get_or_init(|| cost))
    }

    fn measure() -> Result<Self, SpeedupError> {
        let pool = start_pool(2)?;
        let awake = pool.install(|| Estimate::of((0..101).map(|_| seconds(be_stolen_from))));
        let asleep = Estimate::of((0..15).map(|_| {
            thread::sleep(PAUSE);
            seconds(|| pool.install(be_stolen_from))
        }));
        Ok(Self { awake: awake.median, asleep: asleep.median })
    }
}

/// A join that ends only by a steal. Its owner does not help, as it would not in a long leaf.
fn be_stolen_from() {
    // The flag guards no data.
    let stolen = AtomicBool::new(false);
    let wait = || {
        while !stolen.load(Relaxed) {
            // The thief may need this core.
            thread::yield_now();
        }
    };
    crate::join(wait, || stolen.store(true, Relaxed));
}

fn seconds(f: impl FnOnce()) -> f64 {
    let start = Instant::now();
    f();
    start.elapsed().as_secs_f64()
}
