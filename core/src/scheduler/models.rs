//! Loom models of the real scheduler:
//!
//! ```sh
//! RUSTFLAGS="--cfg nearfork_loom" cargo test --release -p nearfork-core --lib models
//! ```
//!
//! Loom reports a lost wake-up as a deadlock, and a missing ordering as a race on a cell. In a
//! model a timed park may end at any point, and moves the thread's clock past every time-out. So
//! each loop of timed sleeps runs once: a polling worker looks once after each use of the pool, and
//! an idle spare waits once for a new duty.

use super::idle::{Idle, Start, Urgency};
use super::job::{Job, Label, LatchGuard, Order};
use super::ops::{self, Group, Pools, block_until, blocking, install};
use super::registry::Registry;
use super::shared::{Role, Settings, Shared, layout::UNKNOWN};
use super::sys::barrier::MODEL_BARRIER;
use super::sys::{
    Arc, AtomicBool, Barrier, Condvar, Mutex, Relaxed, ThreadBuilder, UnsafeCell, unpoisoned,
};
use super::worker::{Context, register, thread_main, wait};

const STACK_BYTES: usize = 1 << 18;

/// A pool, and the thread on which a model's body runs.
#[derive(Clone, Copy)]
struct Model {
    workers: usize,
    role: Option<Role>,
    barrier: Barrier,
    on_demand: bool,
    has_sentry: bool,
}

const OUTSIDER: Model = Model {
    workers: 1,
    role: None,
    barrier: Barrier::Process,
    on_demand: false,
    has_sentry: false,
};
const CALLER: Model = Model { role: Some(Role::Caller), ..OUTSIDER };
const ONLY_WORKER: Model = Model { role: Some(Role::Worker(0)), ..OUTSIDER };
const ONE_OF_TWO: Model = Model { workers: 2, ..ONLY_WORKER };

type Body = fn(&Arc<Registry>);

fn start(main: impl FnOnce() + Send + 'static) {
    ThreadBuilder::new().stack_size(STACK_BYTES).spawn(main).unwrap();
}

impl Model {
    /// Explores `body` beside the pool's other threads.
    fn explore(self, preemptions: usize, body: Body) {
        let mut model = loom::model::Builder::new();
        model.preemption_bound.get_or_insert(preemptions);
        model.max_branches = 20_000;
        model.check(move || start(move || self.run(body)));
    }

    fn explore_both_barriers(self, preemptions: usize, body: Body) {
        self.explore(preemptions, body);
        Self { barrier: Barrier::Fence, ..self }.explore(preemptions, body);
    }

    fn run(self, body: Body) {
        let settings = Settings {
            stack_size: Some(STACK_BYTES),
            start_on_demand: self.on_demand,
            max_wait: self.has_sentry.then_some(std::time::Duration::ZERO),
            // With a second worker no model needs a spare, and each would multiply its states.
            max_extra_threads: (self.workers > 1).then_some(0),
            ..Settings::default()
        };
        MODEL_BARRIER.set(self.barrier);
        let registry = Registry::new(self.workers, settings, thread_main);
        let is_other = |&index: &usize| !self.on_demand && self.role != Some(Role::Worker(index));
        for index in (0..self.workers).filter(is_other) {
            let registry = Arc::clone(&registry);
            start(move || thread_main(registry, Start::Worker(index)));
        }
        match self.role.map(|role| register(Arc::clone(&registry), role)) {
            Some(cx) => cx.bind(|cx| {
                cx.remote.worker().inspect(|&index| cx.presence.take_promised(index));
                cx.call_in_a_slot(&|| false, || body(&registry));
                cx.publish_all();
                cx.presence.step_aside();
            }),
            None => body(&registry),
        }
        registry.let_go();
    }
}

fn join<A: Send, B: Send>(
    a: impl FnOnce(bool) -> A + Send,
    b: impl FnOnce(bool) -> B + Send,
) -> (A, B) {
    super::deque::join::<Pools, _, _>(a, b)
}

fn spawn(registry: &Arc<Registry>, job: impl FnOnce() + Send + 'static) {
    ops::spawn(registry, Some(Order::OldestFirst), Label::NONE, job);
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
fn open_the_deque() {
    Context::with_inside(Context::announce_fork);
}

#[test]
fn an_arm_runs_once_whoever_gets_it() {
    ONE_OF_TWO.explore_both_barriers(3, |_| {
        open_the_deque();
        let tally = Tally::new();
        tally.bump();
        assert_eq!(join(|_| (), |_| tally.bump()).1, 2);
        assert_eq!(tally.bump(), 3);
    });
}

#[test]
fn nested_arms_run_once_each() {
    ONE_OF_TWO.explore_both_barriers(2, |_| {
        let (outer, inner) = (Tally::new(), Tally::new());
        join(|_| join(|_| (), |_| inner.bump()), |_| outer.bump());
        assert_eq!((outer.bump(), inner.bump()), (2, 2));
    });
}

#[test]
fn a_fork_and_a_sleep_never_miss_each_other() {
    ONE_OF_TWO.explore(2, |_| {
        let signal = Signal::default();
        join(|_| signal.wait(), |_| signal.give());
    });
}

#[test]
fn an_arm_is_taken_without_its_owners_help() {
    ONE_OF_TWO.explore_both_barriers(3, |_| {
        open_the_deque();
        let signal = Signal::default();
        join(|_| signal.wait(), |_| signal.give());
    });
}

#[test]
fn a_sleeping_waiter_is_woken_for_its_descendants() {
    ONE_OF_TWO.explore(2, |_| {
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
    ONE_OF_TWO.explore(1, |registry| {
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
    OUTSIDER.explore(2, |registry| {
        let tally = Tally::new();
        assert_eq!(install(registry, || tally.bump()), 1);
        assert_eq!(tally.bump(), 2);
    });
}

#[test]
fn a_broadcast_reaches_a_worker_on_its_way_to_sleep() {
    OUTSIDER.explore(2, |registry| {
        let tally = Tally::new();
        Group::run(registry, |group: &Group<'_>| {
            group.spawn_broadcast(|_: &Group<'_>, _| _ = tally.bump());
        });
        assert_eq!(tally.bump(), 2);
    });
}

#[test]
fn a_caller_and_a_worker_never_use_one_index_at_once() {
    CALLER.explore(2, |registry| {
        let scratch = Tally::new();
        let use_scratch = || Context::with_inside(Context::index).map(|_| scratch.bump());
        Group::run(registry, |group: &Group<'_>| {
            group.spawn_broadcast(|_: &Group<'_>, _| _ = use_scratch());
            use_scratch();
        });
        assert_eq!(use_scratch(), Some(3));
    });
}

/// Makes a call from a new thread, which gives the signal when it has left the pool.
fn call_beside(registry: &Arc<Registry>, body: impl FnOnce() + Send + 'static) -> Arc<Signal> {
    let (registry, left) = (Arc::clone(registry), Arc::new(Signal::default()));
    let given = Arc::clone(&left);
    start(move || {
        register(registry, Role::Caller).bind(|cx| cx.call_in_a_slot(&|| false, body));
        given.give();
    });
    left
}

#[test]
fn callers_take_turns_in_one_slot_and_none_is_forgotten() {
    Model { on_demand: true, ..OUTSIDER }.explore(3, |registry| {
        let item = Arc::new(Tally::new());
        let call = |item: Arc<Tally>| call_beside(registry, move || _ = item.bump());
        [call(Arc::clone(&item)), call(Arc::clone(&item))].iter().for_each(|left| left.wait());
        assert_eq!(item.bump(), 3);
    });
}

#[test]
fn a_job_that_finds_a_caller_in_the_slot_runs_when_it_leaves() {
    Model { on_demand: true, ..OUTSIDER }.explore(2, |registry| {
        let item = Arc::new(Tally::new());
        let callers_item = Arc::clone(&item);
        let left = call_beside(registry, move || _ = callers_item.bump());
        install(registry, || item.bump());
        left.wait();
    });
}

#[test]
fn a_caller_gets_the_slot_of_a_worker_that_blocks_and_gives_it_back() {
    ONLY_WORKER.explore(2, |registry| {
        let item = Arc::new(Tally::new());
        let (callers_item, ran) = (Arc::clone(&item), Arc::new(Signal::default()));
        let given = Arc::clone(&ran);
        call_beside(registry, move || (given.give(), _ = callers_item.bump()).0);
        item.bump();
        blocking(|| ran.wait());
        assert_eq!(item.bump(), 3);
    });
}

#[test]
fn an_arm_is_taken_while_its_owner_changes_barrier() {
    for (first, then) in [(Barrier::Fence, Barrier::Process), (Barrier::Process, Barrier::Fence)] {
        let bodies: [Body; 2] = [|_| change_to(Barrier::Fence), |_| change_to(Barrier::Process)];
        let body = bodies[usize::from(then == Barrier::Process)];
        Model { barrier: first, ..ONE_OF_TWO }.explore(2, body);
    }

    fn change_to(barrier: Barrier) {
        let signal = Signal::default();
        let inner = |_| {
            MODEL_BARRIER.set(barrier);
            open_the_deque();
            join(|_| signal.wait(), |_| signal.give());
        };
        join(inner, |_| ());
    }
}

#[test]
fn a_chain_of_jobs_ends_whoever_closes_its_queue() {
    fn link(group: &Group<'_>, left: usize) {
        if left > 0 {
            group.spawn(Order::NewestFirst, move |group: &Group<'_>| link(group, left - 1));
        }
    }

    ONE_OF_TWO.explore(1, |registry| {
        let signal = Signal::default();
        Group::run(registry, |group: &Group<'_>| {
            group.spawn(Order::NewestFirst, |group: &Group<'_>| {
                group.spawn(Order::NewestFirst, |group: &Group<'_>| {
                    (signal.give(), link(group, 1)).0
                });
                signal.wait();
            });
        });
    });
}

#[test]
fn a_stand_in_takes_the_arm_of_a_blocked_worker() {
    ONLY_WORKER.explore(2, |_| {
        let signal = Signal::default();
        join(|_| blocking(|| signal.wait()), |_| signal.give());
    });
}

#[test]
fn a_job_that_arrives_while_the_worker_blocks_gets_a_stand_in() {
    OUTSIDER.explore(1, |registry| {
        let signal = Arc::new(Signal::default());
        let waiting = Arc::clone(&signal);
        spawn(registry, move || blocking(|| waiting.wait()));
        spawn(registry, move || signal.give());
    });
}

#[test]
fn a_blocked_worker_goes_on_only_when_its_index_is_back() {
    ONLY_WORKER.explore(2, |_| {
        let (scratch, borrowed) = (Tally::new(), Signal::default());
        let owner = |_| {
            scratch.bump();
            blocking(|| borrowed.wait());
            scratch.bump();
        };
        let borrower = |_| {
            Context::with_inside(Context::index);
            borrowed.give();
            scratch.bump();
        };
        join(owner, borrower);
        assert_eq!(scratch.bump(), 4);
    });
}

#[test]
fn the_end_of_a_task_wakes_its_joiner() {
    OUTSIDER.explore(2, |registry| {
        let done = Arc::new(AtomicBool::new(false));
        let subscribe = |waker: std::task::Waker| {
            let done = Arc::clone(&done);
            spawn(registry, move || {
                done.store(true, Relaxed);
                waker.wake();
            });
        };
        block_until(subscribe, &|| done.load(Relaxed));
    });
}

#[test]
fn a_spare_runs_the_job_that_no_waiting_worker_may() {
    ONLY_WORKER.explore(2, |registry| {
        let (latch, registry) =
            (Context::with_inside(|cx| cx.new_latch(|it| it)), Arc::clone(registry));
        let awaited = latch.unwrap();
        let guard = LatchGuard::new(&awaited);
        let outsider = move || install(&registry, move || drop(guard));
        start(outsider);
        Context::with_inside(|cx| wait(cx, &awaited, &|| awaited.is_done()));
    });
}

#[test]
fn the_sentry_misses_no_job() {
    Model { has_sentry: true, ..ONLY_WORKER }.explore(2, |registry| {
        // The only worker never takes these, and the second races with the first sentry's departure.
        let (second_ran, first_ran) = (Arc::new(Signal::default()), Arc::new(Signal::default()));
        let (awaited, given) = (Arc::clone(&second_ran), Arc::clone(&first_ran));
        spawn(registry, move || {
            awaited.wait();
            given.give();
        });
        spawn(registry, move || second_ran.give());
        first_ran.wait();
    });
}

/// Returns once a job has run on another thread, which then goes on to poll.
fn use_the_pool() {
    let signal = Signal::default();
    join(|_| signal.wait(), |_| signal.give());
}

#[test]
fn a_fork_that_trusts_the_poller_is_found_before_the_poller_sleeps() {
    ONE_OF_TWO.explore(2, |registry| {
        let ran = Arc::new(Signal::default());
        let given = Arc::clone(&ran);
        spawn(registry, move || given.give());
        ran.wait();
        use_the_pool();
    });
}

#[test]
fn a_caller_that_holds_an_index_is_helped_by_the_poller() {
    Model { workers: 2, on_demand: true, ..CALLER }.explore(1, |registry| {
        assert!(registry.idle.has_a_worker());
        use_the_pool();
        Context::with_inside(Context::index);
        use_the_pool();
    });
}

#[test]
fn a_callers_first_fork_starts_a_worker() {
    Model { workers: 2, on_demand: true, ..CALLER }.explore(2, |_| use_the_pool());
}

#[test]
fn a_broadcast_starts_a_worker_and_the_end_of_the_pool_reaches_it() {
    Model { on_demand: true, ..OUTSIDER }.explore(2, |registry| {
        let tally = Tally::new();
        Group::run(registry, |group: &Group<'_>| {
            group.spawn_broadcast(|_: &Group<'_>, _| _ = tally.bump());
        });
        assert_eq!(tally.bump(), 2);
    });
}

#[test]
fn two_outsiders_that_find_no_worker_start_one() {
    Model { on_demand: true, ..OUTSIDER }.explore(2, |registry| {
        let (other, done) = (Arc::clone(registry), Arc::new(Signal::default()));
        let given = Arc::clone(&done);
        start(move || spawn(&other, move || given.give()));
        assert!(install(registry, || Context::with_inside(Context::index)) == Some(0));
        done.wait();
    });
}

#[test]
fn the_wait_for_a_pools_threads_outlasts_a_launch() {
    loom::model(|| {
        let max_wait = Some(std::time::Duration::ZERO);
        let settings = Settings { start_on_demand: true, max_wait, ..Settings::default() };
        let shared = Arc::new(Shared::new(1, 1, settings));
        let (began, kept) = (Arc::new(Signal::default()), Arc::new(AtomicBool::new(false)));
        let (begin, keep) = (Arc::clone(&began), Arc::clone(&kept));
        // The worker is refused, so there is only the sentry's launch to wait for.
        let launch = move |start| {
            let is_spare = matches!(start, Start::Spare(_));
            if is_spare {
                begin.give();
                keep.store(true, Relaxed);
            }
            is_spare
        };
        shared.injector.push(None, Job::new(Label::NONE, || ()));
        let idle = Arc::new(Idle::new(shared, Box::new(launch)));
        let launcher = Arc::clone(&idle);
        start(move || launcher.notify(Urgency::Now, None, UNKNOWN));
        began.wait();
        idle.wait_for_workers();
        assert!(kept.load(Relaxed));
    });
}
