//! Tests that are small enough for Miri and valgrind, and between them reach the `unsafe` code.
//! `.ci/miri` and `.ci/valgrind` run them; without those they check only results.

#[path = "../support/drops.rs"]
mod drops;
#[allow(dead_code)]
#[path = "../iter/plumbing/foreign.rs"]
mod foreign;
#[path = "../../benches/workloads/keys.rs"]
mod keys;
#[allow(dead_code)]
#[path = "../support/panics.rs"]
mod panics;

mod arrays;
mod collecting;
mod layouts;
mod owned;
mod plumbing;
mod scheduler;
mod sorts;

use nearfork::{ThreadPool, ThreadPoolBuilder};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Runs `body` with a new pool, whose threads have all ended when this returns.
fn with_pool(threads: usize, body: impl FnOnce(&ThreadPool)) {
    let pool = ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    body(&pool);
    pool.shutdown();
}

fn on_threads(threads: usize, body: impl FnOnce() + Send) {
    with_pool(threads, |pool| pool.install(body));
}

/// Lets one thread wait for another. It orders no memory, so it hides no race from Miri.
#[derive(Default)]
struct Signal(AtomicBool);

impl Signal {
    fn raise(&self) {
        self.0.store(true, Relaxed);
    }

    fn wait(&self) {
        let start = Instant::now();
        while !self.0.load(Relaxed) {
            assert!(start.elapsed() < Duration::from_secs(60), "the other thread never came");
            // Miri's clock counts steps, and a millisecond is so few that the wait would be a spin.
            std::thread::sleep(Duration::from_millis(if cfg!(miri) { 50 } else { 1 }));
        }
    }

    /// Holds item 0 of `len` until the last has started, so that a part of their loop is stolen.
    fn force_steal(&self, index: usize, len: usize) {
        if index == 0 {
            self.wait();
        } else if index == len - 1 {
            self.raise();
        }
    }
}
