//! Programs of known shape, whose leaves only take time. All but `locked` are the simulator's too.

use nearfork::prelude::*;
use std::cell::Cell;
use std::hint::black_box;
use std::sync::{LazyLock, Mutex};
use std::time::Instant;

/// A chain of multiplications. Each goes on from the last, so that the processor cannot overlap two.
#[inline(never)]
fn multiply(steps: u64) {
    thread_local!(static PRODUCT: Cell<u64> = const { Cell::new(3) });
    PRODUCT.set(black_box((0..steps).fold(PRODUCT.get(), |it, _| it.wrapping_mul(it) | 1)));
}

/// Computes for about that many nanoseconds.
fn leaf(nanos: f64) {
    static STEPS_A_NANO: LazyLock<f64> = LazyLock::new(|| {
        let rate = |_| {
            let start = Instant::now();
            multiply(100_000);
            1e5 / start.elapsed().as_nanos() as f64
        };
        (0..99).map(rate).fold(0.0, f64::max)
    });
    multiply((nanos * *STEPS_A_NANO) as u64);
}

/// How a program is run. Each takes `work` nanoseconds in all.
#[derive(Clone, Copy)]
pub enum Form {
    Serial,
    Parallel,
}

impl Form {
    fn each(self, len: f64, item: impl Fn(usize) + Send + Sync) {
        match self {
            Self::Serial => (0..len as usize).for_each(item),
            Self::Parallel => (0..len as usize).into_par_iter().for_each(item),
        }
    }

    pub fn half_serial(self, work: f64) {
        leaf(work / 2.0);
        self.loops(1, work / 2.0);
    }

    /// So many loops in a row, of items of 0.1 µs.
    pub fn loops(self, count: u32, work: f64) {
        (0..count).for_each(|_| self.each(work / f64::from(count) / 100.0, |_| leaf(100.0)));
    }

    /// Items of 1 µs, with half of the work in adjacent ones of 0.1 ms.
    pub fn skew(self, work: f64) {
        let (light, heavy) = (work / 2e3, work / 2e5);
        let heavy_items = (light / 3.0) as usize..(light / 3.0 + heavy) as usize;
        self.each(light + heavy, |at| leaf(if heavy_items.contains(&at) { 1e5 } else { 1e3 }));
    }

    /// Down to leaves of about 0.25 µs.
    pub fn fib(self, work: f64) {
        let counts = std::iter::successors(Some((1.0, 1.0)), |&(a, b)| Some((b, a + b)));
        let enough = (0..).zip(counts).find(|(_, (leaves, _))| work / leaves < 320.0);
        let (n, (leaves, _)) = enough.expect("the series has no end");
        self.branch(n, work / leaves);
    }

    fn branch(self, n: u32, nanos: f64) {
        match self {
            _ if n < 2 => leaf(nanos),
            Self::Serial => _ = (self.branch(n - 1, nanos), self.branch(n - 2, nanos)),
            Self::Parallel => {
                nearfork::join(|| self.branch(n - 1, nanos), || self.branch(n - 2, nanos));
            }
        }
    }

    /// Items of 2 µs, each under the same mutex.
    pub fn locked(self, work: f64) {
        let lock = Mutex::new(());
        self.each(work / 2e3, |_| {
            let _guard = lock.lock().expect("no item panics");
            leaf(2e3);
        });
    }
}
