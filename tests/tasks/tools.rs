//! Small tools for scenarios with tasks.

use crate::harness::*;
use crate::support::watchdog::watchdog;
use nearfork::{Executor, QueuePoolBuilder, ThreadPool, ThreadPoolBuilder};
use std::any::Any;
use std::sync::Arc;

/// Runs `scenario` from outside a pool of each size that `configure` has had its say on.
pub fn on_each_pool_with(
    configure: fn(ThreadPoolBuilder) -> ThreadPoolBuilder,
    scenario: fn(&ThreadPool),
) {
    for workers in WORKER_COUNTS {
        println!("on {workers} workers");
        let builder = move || configure(ThreadPoolBuilder::new().num_threads(workers));
        watchdog(move || scenario(&builder().build().unwrap()));
    }
}

/// A pool of either kind, whose panic handler records payloads of type `u32`.
pub struct AnyPool {
    pub executor: Arc<dyn Executor>,
    pub threads: usize,
    pub handled: Log<u32>,
}

pub fn recorder(log: &Log<u32>) -> impl Fn(Box<dyn Any + Send>) + Send + Sync + use<> {
    let log = log.clone();
    move |payload| log.push(*payload.downcast().unwrap())
}

/// Runs `scenario` on both kinds of pool, in each size.
pub fn on_both_kinds(scenario: fn(&AnyPool)) {
    for threads in WORKER_COUNTS {
        watchdog(move || {
            println!("on {threads} workers");
            let handled = Log::new();
            let builder = ThreadPoolBuilder::new().num_threads(threads);
            let executor = Arc::new(builder.panic_handler(recorder(&handled)).build().unwrap());
            scenario(&AnyPool { executor, threads, handled });

            println!("on a queue with {threads} threads");
            let handled = Log::new();
            let builder = QueuePoolBuilder::fixed(threads);
            let executor = Arc::new(builder.panic_handler(recorder(&handled)).build().unwrap());
            scenario(&AnyPool { executor, threads, handled });
        });
    }
}

/// Keeps threads stuck in jobs, unknown to their pool, until it is dropped.
pub struct Occupation(Counter);

pub fn occupy(executor: &dyn Executor, threads: usize) -> Occupation {
    let released = Counter::default();
    for _ in 0..threads {
        let (started, released) = (Counter::default(), released.clone());
        let start = started.clone();
        executor.execute(Box::new(move || {
            start.add(1);
            released.wait_for(1);
        }));
        started.wait_for(1);
    }
    Occupation(released)
}

impl Drop for Occupation {
    fn drop(&mut self) {
        self.0.add(1);
    }
}

/// A job that ends only once `count` jobs from the same counter have started.
pub fn meeting(arrived: &Counter, count: usize) -> impl Fn() + Clone + Send + Sync + use<> {
    let arrived = arrived.clone();
    move || {
        arrived.add(1);
        arrived.wait_for(count);
    }
}

/// Keeps every worker stuck in a broadcast job, which no spare thread can take, until dropped.
pub fn occupy_workers(pool: &ThreadPool) -> Occupation {
    let (started, released) = (Counter::default(), Counter::default());
    let (start, release) = (started.clone(), released.clone());
    pool.spawn_broadcast(move |_| {
        start.add(1);
        release.wait_for(1);
    });
    started.wait_for(pool.current_num_threads());
    Occupation(released)
}
