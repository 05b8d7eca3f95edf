//! A modelled multiprocessor. Threads are coroutines of one real thread, and each has a clock. The
//! one whose clock is earliest runs, so a run depends on nothing but its seed.
//!
//! [`sync`], [`thread`] and [`cell`] mirror std, and charge for each operation. Plain code is free,
//! and says what it would cost by [`work`].

mod cache;
pub mod cell;
mod costs;
mod heap;
mod kernel;
mod ledger;
pub mod sync;
pub mod thread;

pub use costs::Costs;
pub use heap::Heap;
pub use kernel::{Failure, MOST_CORES, Spec, run};
pub use ledger::{Cause, HotLine, Ledger};

use kernel::{in_turn, with};

/// Picoseconds, in which all clocks count.
type Time = u64;

fn picos(nanos: f64) -> Time {
    (nanos * 1e3) as Time
}

/// Computes for that many nanoseconds.
pub fn work(nanos: f64) {
    with(|it| it.spend(Cause::Work, nanos));
}

/// Reads the clock, in nanoseconds.
pub fn now() -> u64 {
    with(|it| {
        it.spend(Cause::Instructions, it.costs.clock);
        it.clock() / 1_000
    })
}

/// The core that this thread is on.
pub fn core() -> usize {
    with(|it| it.core())
}

/// Interrupts every other running thread, and waits for each to answer.
pub fn barrier() {
    in_turn(kernel::Kernel::barrier);
}

/// What has been charged since this was last called.
pub fn take_ledger() -> Ledger {
    in_turn(kernel::Kernel::take_ledger)
}

pub mod hint {
    use crate::{Cause, in_turn};

    pub fn spin_loop() {
        in_turn(|it| it.spend(Cause::Spinning, it.costs.pause));
    }
}
