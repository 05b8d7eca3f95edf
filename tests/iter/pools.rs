//! Pools of several sizes, and ways to make their threads share work.

use nearfork::{ThreadPool, ThreadPoolBuilder};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, LazyLock, Mutex};
use std::thread;
use std::time::Duration;

fn pool(threads: usize) -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

/// Runs `body` in pools of 1, 2, 3 and 8 threads.
pub fn on_each_pool(body: &(dyn Fn() + Sync)) {
    static POOLS: LazyLock<[ThreadPool; 4]> = LazyLock::new(|| [1, 2, 3, 8].map(pool));
    POOLS.iter().for_each(|pool| pool.install(body));
}

/// Returns `item`, after a pause for some items, so that what is pending gets stolen.
pub fn dawdle(item: usize) -> usize {
    if item == 5 || item % 211 == 20 {
        thread::sleep(Duration::from_micros(30));
    }
    item
}

/// The message of the panic that `body` must end in.
#[track_caller]
pub fn panic_message<R>(body: impl FnOnce() -> R) -> String {
    let payload = catch_unwind(AssertUnwindSafe(body)).err().expect("the call should panic");
    let fixed = payload.downcast_ref::<&str>().map(|message| message.to_string());
    fixed.unwrap_or_else(|| *payload.downcast().unwrap())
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
