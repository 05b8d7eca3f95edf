//! The places that a program runs in, and the ways to write its parallel calls.

use super::library::prelude::*;
use super::library::{self, ThreadPool, ThreadPoolBuilder};
use crate::support::child::Child;
use crate::support::watchdog::wait_until;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier};
use std::thread;
use std::time::Duration;

pub const SIZES: [usize; 4] = [1, 2, 3, 8];

/// The sizes at which one job can wait for another.
pub const SIZES_FROM_TWO: [usize; 3] = [2, 3, 8];

pub fn pool_of(size: usize) -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(size).build().unwrap()
}

/// A process whose callers work, and which passes `program` the size of its global pool.
pub fn child(program: impl FnOnce(usize) + Send + 'static) -> Child {
    Child::running(|| program(library::current_num_threads())).env("NEARFORK_CALLER", "works")
}

/// Runs `child` with a global pool of each size, side by side. A size of 0 means the default.
pub fn with_sizes(child: &Child, sizes: &[usize]) {
    thread::scope(|threads| {
        for size in sizes {
            threads.spawn(move || child.env("RAYON_NUM_THREADS", size).succeeds());
        }
    });
}

/// Runs `program` for each size, from outside the global pool and then inside a built one.
pub fn everywhere(sizes: &[usize], program: fn(usize)) {
    let both = child(move |size| {
        println!("from outside the global pool");
        program(size);
        println!("inside a built pool");
        pool_of(size).install(|| program(size));
    });
    with_sizes(&both, sizes);
}

/// Runs `call` on so many new threads at once.
pub fn from_callers(count: usize, call: impl Fn() + Sync) {
    let start = Barrier::new(count);
    thread::scope(|threads| {
        for _ in 0..count {
            threads.spawn(|| {
                start.wait();
                call();
            });
        }
    });
}

/// A way to run a body for each index below a count, in parallel.
#[derive(Clone, Copy, Debug)]
pub enum Form {
    Join,
    Loop,
    Scope,
    ScopeFifo,
    InPlaceScope,
}

/// Every form. It prints each in turn, so that a failure shows which.
pub fn forms() -> impl Iterator<Item = Form> {
    let all = [Form::Join, Form::Loop, Form::Scope, Form::ScopeFifo, Form::InPlaceScope];
    all.into_iter().inspect(|form| println!("as {form:?}"))
}

impl Form {
    pub fn each(self, count: usize, body: &(dyn Fn(usize) + Sync)) {
        let all = 0..count;
        match self {
            Form::Join => halve(all, body),
            Form::Loop => all.into_par_iter().for_each(body),
            Form::Scope => library::scope(|s| all.for_each(|i| s.spawn(move |_| body(i)))),
            Form::ScopeFifo => {
                library::scope_fifo(|s| all.for_each(|i| s.spawn_fifo(move |_| body(i))))
            }
            Form::InPlaceScope => {
                library::in_place_scope(|s| all.for_each(|i| s.spawn(move |_| body(i))))
            }
        }
    }
}

fn halve(range: Range<usize>, body: &(dyn Fn(usize) + Sync)) {
    if range.len() < 2 {
        return range.for_each(body);
    }
    let middle = range.start + range.len() / 2;
    library::join(|| halve(range.start..middle, body), || halve(middle..range.end, body));
}

/// Runs `body` as a job of the current pool.
pub fn in_a_job<R: Send>(body: impl FnOnce() -> R + Send) -> R {
    library::scope(|_| body())
}

/// Keeps so many threads of the current pool in detached jobs, which each call `first`, until the
/// result is dropped.
pub fn occupy(count: usize, first: impl Fn() + Clone + Send + 'static) -> impl Drop {
    struct Occupation(Counter);

    impl Drop for Occupation {
        fn drop(&mut self) {
            self.0.add();
        }
    }

    let [arrived, ready, released] = [(); 3].map(|()| Counter::default());
    for _ in 0..count {
        let (arrived, ready, released) = (arrived.clone(), ready.clone(), released.clone());
        let first = first.clone();
        library::spawn(move || {
            arrived.add();
            arrived.wait_for(count);
            first();
            ready.add();
            released.wait_for(1);
        });
    }
    ready.wait_for(count);
    Occupation(released)
}

/// Gives up the CPU for long enough that other threads get a turn.
pub fn dawdle() {
    thread::sleep(Duration::from_micros(100));
}

/// A count shared by its clones.
#[derive(Clone, Default)]
pub struct Counter(Arc<AtomicUsize>);

impl Counter {
    pub fn add(&self) {
        self.0.fetch_add(1, SeqCst);
    }

    /// A job that adds one.
    pub fn adder(&self) -> impl Fn() + Clone + use<> {
        let counter = self.clone();
        move || counter.add()
    }

    pub fn get(&self) -> usize {
        self.0.load(SeqCst)
    }

    pub fn wait_for(&self, count: usize) {
        wait_until(|| self.get() >= count);
    }
}
