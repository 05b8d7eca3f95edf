//! Pools of several sizes, and ways to make their threads share work.

use nearfork::{ThreadPool, ThreadPoolBuilder};
use std::sync::{Condvar, Mutex};
use std::thread;
use std::time::Duration;

/// The pool sizes that every property is checked on.
pub const THREADS: [usize; 4] = [1, 2, 3, 8];

/// A new pool of its own.
pub fn pool(threads: usize) -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

/// Runs `body` in a pool of each size. Each test has its own, so that no other keeps its thieves busy.
pub fn on_each_pool(body: &(dyn Fn() + Sync)) {
    thread_local!(static POOLS: [ThreadPool; 4] = THREADS.map(pool));
    POOLS.with(|pools| pools.iter().for_each(|pool| pool.install(body)));
}

/// Returns `item`, after a pause for some items, so that what is pending gets stolen.
pub fn dawdle(item: usize) -> usize {
    if item == 5 || item % 211 == 20 {
        thread::sleep(Duration::from_micros(30));
    }
    item
}

/// Holds its first attendee until a second thread comes.
#[derive(Default)]
pub struct Meeting {
    arrivals: Mutex<usize>,
    arrived: Condvar,
}

impl Meeting {
    /// Panics unless two threads of a pool attend during `body`, the second while the first waits.
    pub fn hold(body: impl FnOnce(&Self) + Send) {
        let meeting = Self::default();
        pool(2).install(|| body(&meeting));
        assert!(meeting.arrivals.into_inner().unwrap() >= 2);
    }

    pub fn attend(&self) {
        let mut arrivals = self.arrivals.lock().unwrap();
        *arrivals += 1;
        self.arrived.notify_all();
        let waited = self.arrived.wait_timeout_while(arrivals, Duration::from_secs(20), |n| *n < 2);
        assert!(!waited.unwrap().1.timed_out(), "no second thread came");
    }
}
