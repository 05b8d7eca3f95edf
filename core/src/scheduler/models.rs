//! Loom models of the real scheduler:
//!
//! ```sh
//! RUSTFLAGS="--cfg nearfork_loom" cargo test --release -p nearfork-core --lib models
//! ```
//!
//! Loom reports a lost wake-up as a deadlock, and a missing ordering as a race on a cell.

use super::barrier::Barrier;
use super::lineage::Hold;
use super::sync::{
    Arc, AtomicBool, Condvar, Mutex, Relaxed, ThreadBuilder, UnsafeCell, unpoisoned,
};
use super::thread::Role;
use super::{Group, Order, Registry, Settings, Thread, block_until, blocking, join};

const STACK_BYTES: usize = 1 << 18;

type Body = fn(&Arc<Registry>);

/// Explores `body` on a thread of the given role, or of none, beside the pool's other workers.
fn explore(workers: usize, role: Option<Role>, barrier: Barrier, preemptions: usize, body: Body) {
    explore_with(Settings::default, workers, role, barrier, preemptions, body);
}

fn explore_with(
    settings: fn() -> Settings,
    workers: usize,
    role: Option<Role>,
    barrier: Barrier,
    preemptions: usize,
    body: Body,
) {
    let start = |main: Box<dyn FnOnce() + Send>| {
        ThreadBuilder::new().stack_size(STACK_BYTES).spawn(main).unwrap()
    };
    let mut model = loom::model::Builder::new();
    model.preemption_bound.get_or_insert(preemptions);
    model.max_branches = 20_000;
    model.check(move || {
        start(Box::new(move || {
            let settings = Settings { stack_size: Some(STACK_BYTES), ..settings() };
            let registry = Registry::with_barrier(workers, settings, barrier);
            for index in (0..workers).filter(|&index| role != Some(Role::Worker(index))) {
                let registry = Arc::clone(&registry);
                start(Box::new(move || registry.run_worker(index)));
            }
            match role.map(|role| Thread::new(Arc::clone(&registry), role)) {
                Some(thread) => thread.bind(|| {
                    thread.call(|| body(&registry));
                    thread.show_all();
                }),
                None => body(&registry),
            }
            registry.let_go();
        }));
    });
}

fn on_one_of_two_workers(preemptions: usize, body: Body) {
    explore(2, Some(Role::Worker(0)), Barrier::Process, preemptions, body);
}

fn on_both_barriers(preemptions: usize, body: Body) {
    on_one_of_two_workers(preemptions, body);
    explore(2, Some(Role::Worker(0)), Barrier::Fence, preemptions, body);
}

/// Plain memory, so that loom checks every access for a race.
struct Tally(UnsafeCell<u32>);

// SAFETY: the models show that the scheduler orders all accesses; loom panics before a racy one.
unsafe impl Sync for Tally {}

impl Tally {
    fn new() -> Self {
        Self(UnsafeCell::new(0))
    }

    fn bump(&self) -> u32 {
        // SAFETY: as above.
        self.0.with_mut(|count| unsafe {
            *count += 1;
            *count
        })
    }
}

/// Stands for a long leaf: it ends only after another job has run.
#[derive(Default)]
struct Signal(Mutex<bool>, Condvar);

impl Signal {
    fn give(&self) {
        *self.0.lock() = true;
        self.1.notify_all();
    }

    fn wait(&self) {
        let mut given = self.0.lock();
        while !*given {
            given = unpoisoned(self.1.wait(given));
        }
    }
}

/// A job's first fork takes the lock; after this, the next takes the fast path.
fn open_the_gate() {
    Thread::with_inside(Thread::announce_fork);
}

#[test]
fn an_arm_runs_once_whoever_gets_it() {
    on_both_barriers(3, |_| {
        open_the_gate();
        let tally = Tally::new();
        tally.bump();
        assert_eq!(join(|_| (), |_| tally.bump()).1, 2);
        assert_eq!(tally.bump(), 3);
    });
}

#[test]
fn nested_arms_run_once_each() {
    on_both_barriers(2, |_| {
        let (outer, inner) = (Tally::new(), Tally::new());
        join(|_| join(|_| (), |_| inner.bump()), |_| outer.bump());
        assert_eq!((outer.bump(), inner.bump()), (2, 2));
    });
}

#[test]
fn a_fork_and_a_sleep_never_miss_each_other() {
    on_one_of_two_workers(3, |_| {
        let signal = Signal::default();
        join(|_| signal.wait(), |_| signal.give());
    });
}

#[test]
fn an_arm_is_taken_without_its_owners_help() {
    on_both_barriers(3, |_| {
        open_the_gate();
        let signal = Signal::default();
        join(|_| signal.wait(), |_| signal.give());
    });
}

#[test]
fn a_sleeping_waiter_is_woken_for_its_descendants() {
    on_one_of_two_workers(2, |_| {
        let (stolen, helped) = (Signal::default(), Signal::default());
        let thief = |_| {
            stolen.give();
            join(|_| helped.wait(), |_| helped.give());
        };
        join(|_| stolen.wait(), thief);
    });
}

#[test]
fn a_scope_ends_after_its_jobs_and_sees_their_writes() {
    on_one_of_two_workers(2, |registry| {
        let (first, second) = (Tally::new(), Tally::new());
        Group::run(registry, |group: &Group<'_>| {
            group.spawn(Order::NewestFirst, |group: &Group<'_>| {
                first.bump();
                group.spawn(Order::NewestFirst, |_: &Group<'_>| _ = second.bump());
            });
        });
        assert_eq!((first.bump(), second.bump()), (2, 2));
    });
}

#[test]
fn an_installed_job_wakes_a_worker_and_its_end_wakes_the_caller() {
    explore(1, None, Barrier::Process, 4, |registry| {
        let tally = Tally::new();
        assert_eq!(registry.install(|| tally.bump()), 1);
        assert_eq!(tally.bump(), 2);
    });
}

#[test]
fn a_broadcast_reaches_a_worker_on_its_way_to_sleep() {
    explore(1, None, Barrier::Process, 4, |registry| {
        let tally = Tally::new();
        Group::run(registry, |group: &Group<'_>| {
            group.spawn_broadcast(|_: &Group<'_>, _| _ = tally.bump());
        });
        assert_eq!(tally.bump(), 2);
    });
}

#[test]
fn a_caller_and_a_worker_never_use_one_index_at_once() {
    explore(1, Some(Role::Caller), Barrier::Process, 3, |registry| {
        let scratch = Tally::new();
        let use_scratch = || Thread::with_inside(Thread::index).map(|_| scratch.bump());
        Group::run(registry, |group: &Group<'_>| {
            group.spawn_broadcast(|_: &Group<'_>, _| _ = use_scratch());
            use_scratch();
        });
        assert_eq!(use_scratch(), Some(3));
    });
}

#[test]
fn a_stand_in_takes_the_arm_of_a_blocked_worker() {
    explore(1, Some(Role::Worker(0)), Barrier::Process, 3, |_| {
        let signal = Signal::default();
        join(|_| blocking(|| signal.wait()), |_| signal.give());
    });
}

#[test]
fn a_job_that_arrives_while_the_worker_blocks_gets_a_stand_in() {
    explore(1, None, Barrier::Process, 2, |registry| {
        let signal = Arc::new(Signal::default());
        let waiting = Arc::clone(&signal);
        registry.spawn(Order::OldestFirst, move || blocking(|| waiting.wait()));
        registry.spawn(Order::OldestFirst, move || signal.give());
    });
}

#[test]
fn a_blocked_worker_goes_on_only_when_its_index_is_back() {
    explore(1, Some(Role::Worker(0)), Barrier::Process, 3, |_| {
        let (scratch, borrowed) = (Tally::new(), Signal::default());
        let owner = |_| {
            scratch.bump();
            blocking(|| borrowed.wait());
            scratch.bump();
        };
        let borrower = |_| {
            Thread::with_inside(Thread::index);
            borrowed.give();
            scratch.bump();
        };
        join(owner, borrower);
        assert_eq!(scratch.bump(), 4);
    });
}

#[test]
fn the_end_of_a_task_wakes_its_joiner() {
    explore(1, None, Barrier::Process, 3, |registry| {
        let done = Arc::new(AtomicBool::new(false));
        let subscribe = |waker: std::task::Waker| {
            let done = Arc::clone(&done);
            registry.spawn(Order::OldestFirst, move || {
                done.store(true, Relaxed);
                waker.wake();
            });
        };
        block_until(subscribe, &|| done.load(Relaxed));
    });
}

#[test]
fn a_spare_runs_the_job_that_no_waiting_worker_may() {
    explore(1, Some(Role::Worker(0)), Barrier::Process, 2, |registry| {
        let (thread_node, registry) = (Thread::with_inside(Thread::new_node), Arc::clone(registry));
        let awaited = thread_node.unwrap();
        let hold = Hold::new(&awaited);
        let outsider = move || registry.install(move || drop(hold));
        ThreadBuilder::new().stack_size(STACK_BYTES).spawn(outsider).unwrap();
        Thread::with_inside(|thread| thread.wait(&awaited, &|| awaited.is_done()));
    });
}

#[test]
fn the_sentry_misses_no_job() {
    let settings = || Settings { max_wait: Some(std::time::Duration::ZERO), ..Settings::default() };
    explore_with(settings, 1, Some(Role::Worker(0)), Barrier::Process, 2, |registry| {
        // The only worker never takes these, and the second races with the first sentry's departure.
        let (second_ran, first_ran) = (Arc::new(Signal::default()), Arc::new(Signal::default()));
        let (awaited, given) = (Arc::clone(&second_ran), Arc::clone(&first_ran));
        registry.spawn(Order::OldestFirst, move || {
            awaited.wait();
            given.give();
        });
        registry.spawn(Order::OldestFirst, move || second_ran.give());
        first_ran.wait();
    });
}
