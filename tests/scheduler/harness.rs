//! The places a scenario runs in, and the small tools that scenarios share.

use crate::support::child::Child;
use crate::support::watchdog::{wait_until, watchdog};
use nearfork::prelude::*;
use nearfork::{ThreadPool, ThreadPoolBuilder};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier, Mutex};
use std::thread::{self, ThreadId};
use std::time::Duration;

pub const WORKER_COUNTS: [usize; 4] = [1, 2, 3, 8];

pub fn pool_of(workers: usize) -> ThreadPool {
    let builder = ThreadPoolBuilder::new().num_threads(workers);
    builder.build().unwrap()
}

/// Runs `scenario` from outside a pool of each size, and passes it the pool.
pub fn on_each_pool(scenario: fn(&ThreadPool)) {
    for workers in WORKER_COUNTS {
        println!("on {workers} workers");
        watchdog(move || scenario(&pool_of(workers)));
    }
}

/// Runs `scenario` inside a pool of one thread, where the order of jobs is fixed.
pub fn on_one_worker(scenario: fn()) {
    watchdog(move || pool_of(1).install(scenario));
}

/// Runs `scenario` from outside a fresh global pool of each size, and passes it the size.
pub fn on_each_global_pool(scenario: impl Fn(usize) + Send + 'static) {
    let child = Child::running(move || scenario(nearfork::current_num_threads()));
    for workers in WORKER_COUNTS {
        child.env("NEARFORK_NUM_THREADS", workers).succeeds();
    }
}

/// Runs `scenario` for each size, from outside the global pool and then inside `install`.
pub fn everywhere(scenario: fn(usize)) {
    on_each_global_pool(move |workers| {
        println!("from outside the global pool");
        scenario(workers);
        println!("inside install");
        pool_of(workers).install(|| scenario(workers));
    });
}

/// Calls a body once for each index below a count, in parallel.
pub type Loop = fn(usize, &(dyn Fn(usize) + Sync));

/// Every way to write a parallel loop. Each waits through different code.
pub const LOOPS: [Loop; 5] = [
    |count, body| {
        _ = nearfork::join(|| halve(0..count / 2, body), || halve(count / 2..count, body))
    },
    |count, body| (0..count).into_par_iter().for_each(body),
    |count, body| nearfork::scope(|s| (0..count).for_each(|i| s.spawn(move |_| body(i)))),
    |count, body| nearfork::scope_fifo(|s| (0..count).for_each(|i| s.spawn_fifo(move |_| body(i)))),
    |count, body| nearfork::in_place_scope(|s| (0..count).for_each(|i| s.spawn(move |_| body(i)))),
];

/// A parallel loop made of nothing but `join`.
pub fn halve(range: Range<usize>, body: &(dyn Fn(usize) + Sync)) {
    if range.len() < 2 {
        return range.for_each(body);
    }
    let middle = range.start + range.len() / 2;
    nearfork::join(|| halve(range.start..middle, body), || halve(middle..range.end, body));
}

/// Asserts that every kind of loop runs each of its items.
pub fn assert_loops_work() {
    for each in LOOPS {
        let sum = Counter::default();
        each(20, &|i| sum.add(i));
        assert_eq!(sum.get(), 190);
    }
}

/// A `join` whose first arm starts only once a thief has the second, if the pool has a thief.
pub fn stolen_join<A: Send, B: Send>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    let both_started = Barrier::new(nearfork::current_num_threads().min(2));
    nearfork::join(
        || {
            both_started.wait();
            first()
        },
        || {
            both_started.wait();
            second()
        },
    )
}

/// Runs `body` while `count` workers of the current pool are stuck in detached jobs.
///
/// They come free when `body` returns or calls the function it is given.
pub fn with_workers_occupied<R>(count: usize, body: impl FnOnce(&(dyn Fn() + Sync)) -> R) -> R {
    let (occupied, released) = (Counter::default(), Counter::default());
    for _ in 0..count {
        let (occupied, released) = (occupied.clone(), released.clone());
        nearfork::spawn(move || {
            occupied.add(1);
            released.wait_for(1);
        });
    }
    occupied.wait_for(count);
    let result = body(&|| released.add(1));
    released.add(1);
    result
}

/// Gives up the CPU for long enough that thieves get a turn, even on one core.
pub fn dawdle() {
    thread::sleep(Duration::from_micros(50));
}

/// Gives other threads time to do what they must not. A test never needs this to pass.
pub fn linger() {
    thread::sleep(Duration::from_millis(3));
}

pub fn this_thread() -> ThreadId {
    thread::current().id()
}

/// A count shared by its clones.
#[derive(Clone, Default)]
pub struct Counter(Arc<AtomicUsize>);

impl Counter {
    pub fn add(&self, amount: usize) {
        // Release pairs with the Acquire in `get`.
        self.0.fetch_add(amount, Ordering::Release);
    }

    pub fn get(&self) -> usize {
        self.0.load(Ordering::Acquire)
    }

    pub fn wait_for(&self, count: usize) {
        wait_until(|| self.get() >= count);
    }
}

/// A list of events shared by its clones.
#[derive(Clone)]
pub struct Log<T>(Arc<Mutex<Vec<T>>>);

impl<T: Clone + Ord> Log<T> {
    pub fn new() -> Self {
        Log(Arc::default())
    }

    pub fn push(&self, event: T) {
        self.0.lock().unwrap().push(event);
    }

    /// A job that records `event`.
    pub fn pusher(&self, event: T) -> impl FnOnce() + use<T> {
        let log = self.clone();
        move || log.push(event)
    }

    pub fn events(&self) -> Vec<T> {
        self.0.lock().unwrap().clone()
    }

    pub fn sorted(&self) -> Vec<T> {
        let mut events = self.events();
        events.sort();
        events
    }

    pub fn wait_for(&self, count: usize) -> &Self {
        wait_until(|| self.0.lock().unwrap().len() >= count);
        self
    }
}

pub fn indices_below(count: usize) -> Vec<usize> {
    (0..count).collect()
}
