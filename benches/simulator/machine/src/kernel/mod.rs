//! The event loop, and the clock of the thread that it is running.

mod system;

use crate::cache::{Access, Caches};
use crate::heap::{self, Blocks};
use crate::{Cause, Costs, Ledger, Time, picos};
use corosensei::{Coroutine, CoroutineResult, Yielder, stack::DefaultStack};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::mem::ManuallyDrop;

pub const MOST_CORES: usize = 512;

/// How far a thread may run ahead of the earliest. No other could have told it anything so soon.
const LEAD: Time = 20_000;

const STACK_BYTES: usize = 8 << 20;

/// The shortest and longest stall, in nanoseconds. Their logarithms are spread evenly.
const STALL: [f64; 2] = [100.0, 1e6];

pub struct Spec<'a> {
    pub cores: usize,
    /// The nanoseconds that a cache line takes between two cores.
    pub latency: &'a dyn Fn(usize, usize) -> f64,
    pub costs: Costs,
    pub seed: u64,
    /// The chance that a thread stalls before an operation.
    pub stalls: f64,
    /// The nanoseconds after which the run fails.
    pub limit: f64,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Failure {
    /// Every thread sleeps, and none has a time-out.
    Deadlock,
    OutOfTime,
}

struct Thread {
    clock: Time,
    /// When its last store reaches the cache. A fence waits for that.
    drained: Time,
    /// The interrupts that it has yet to pay for.
    owed: Time,
    /// The core that it is on, or was on last.
    core: usize,
    /// When it got that core.
    since: Time,
    /// The word that it sleeps on.
    futex: Option<usize>,
    /// Names its one live event.
    event: u64,
    blocks: Blocks,
    yielder: *const Yielder<(), ()>,
}

type Main = Box<dyn FnOnce()>;

pub(crate) struct Kernel {
    pub costs: Costs,
    caches: Caches,
    random: fastrand::Rng,
    stalls: f64,
    threads: Vec<Thread>,
    running: Option<usize>,
    /// The thread on each core, and those that wait for any.
    cores: Vec<Option<usize>>,
    runnable: VecDeque<usize>,
    sleepers: FxHashMap<usize, VecDeque<usize>>,
    events: BinaryHeap<Reverse<(Time, usize, u64)>>,
    unstarted: VecDeque<Main>,
    carved: usize,
    ledger: Ledger,
    ledger_start: Time,
}

std::thread_local! {
    /// It has no destructor, so the allocator may use it at any time.
    static KERNEL: ManuallyDrop<RefCell<Option<Kernel>>> = const { ManuallyDrop::new(RefCell::new(None)) };
}

fn outside<R>(f: impl FnOnce(&mut Kernel) -> R) -> R {
    KERNEL.with(|kernel| f(kernel.borrow_mut().as_mut().expect("the machine is running")))
}

/// Calls `f` if a modelled thread's own code is running.
#[inline]
pub(crate) fn try_with<R>(f: impl FnOnce(&mut Kernel) -> R) -> Option<R> {
    KERNEL.with(|it| it.try_borrow_mut().ok()?.as_mut().filter(|it| it.running.is_some()).map(f))
}

#[inline]
pub(crate) fn with<R>(f: impl FnOnce(&mut Kernel) -> R) -> R {
    try_with(f).expect("this is a modelled thread")
}

/// Calls `f` once no other thread has anything to do earlier.
#[inline]
pub(crate) fn in_turn<R>(f: impl FnOnce(&mut Kernel) -> R) -> R {
    if with(Kernel::stands_back) {
        suspend();
    }
    with(f)
}

/// Returns to the event loop.
pub(crate) fn suspend() {
    let yielder = with(|it| it.thread().yielder);
    // SAFETY: the running thread's yielder lies at the base of the stack that this call is on.
    unsafe { &*yielder }.suspend(());
}

/// Runs `main` until it returns. Other threads are then left where they stand, with whatever they
/// hold, so a process can do this once.
pub fn run<R: 'static>(spec: Spec<'_>, main: impl FnOnce() -> R + 'static) -> Result<R, Failure> {
    assert!(KERNEL.with(|it| it.replace(Some(Kernel::new(&spec)))).is_none(), "it has run already");
    heap::reserve();
    let result = std::rc::Rc::new(std::cell::Cell::new(None));
    let slot = result.clone();
    outside(|it| it.create(Box::new(move || slot.set(Some(main()))), 0));
    let mut coroutines = ManuallyDrop::new(Vec::new());
    loop {
        coroutines.extend(std::iter::from_fn(|| outside(|it| it.unstarted.pop_front())).map(start));
        let (thread, time) = outside(Kernel::next).ok_or(Failure::Deadlock)?;
        let outcome = coroutines[thread].resume(());
        outside(|it| {
            if let CoroutineResult::Return(()) = outcome {
                it.leave_core();
            }
            it.running = None;
        });
        match result.take() {
            Some(result) => return Ok(result),
            None if time > picos(spec.limit) => return Err(Failure::OutOfTime),
            None => {}
        }
    }
}

fn start(main: Main) -> Coroutine<(), (), ()> {
    let stack = DefaultStack::new(STACK_BYTES).expect("the system gives a stack");
    Coroutine::with_stack(stack, |yielder, ()| {
        with(|it| it.thread().yielder = yielder);
        main();
    })
}

impl Kernel {
    fn new(spec: &Spec<'_>) -> Self {
        assert!((1..=MOST_CORES).contains(&spec.cores), "a machine has 1 to {MOST_CORES} cores");
        Self {
            costs: spec.costs,
            caches: Caches::new(spec.cores, spec.latency),
            random: fastrand::Rng::with_seed(spec.seed),
            stalls: spec.stalls,
            threads: Vec::new(),
            running: None,
            cores: vec![None; spec.cores],
            runnable: VecDeque::new(),
            sleepers: FxHashMap::default(),
            events: BinaryHeap::new(),
            unstarted: VecDeque::new(),
            carved: 0,
            ledger: Ledger::default(),
            ledger_start: 0,
        }
    }

    // The running thread.

    pub fn id(&self) -> usize {
        self.running.expect("a thread runs")
    }

    fn thread(&mut self) -> &mut Thread {
        let id = self.id();
        &mut self.threads[id]
    }

    pub fn clock(&mut self) -> Time {
        self.thread().clock
    }

    pub fn core(&mut self) -> usize {
        self.thread().core
    }

    pub fn blocks(&mut self) -> (&mut Blocks, &mut usize) {
        let id = self.id();
        (&mut self.threads[id].blocks, &mut self.carved)
    }

    pub fn pass(&mut self, cause: Cause, time: Time) {
        self.thread().clock += time;
        self.ledger.picos[cause as usize] += time;
    }

    pub fn spend(&mut self, cause: Cause, nanos: f64) {
        self.pass(cause, picos(nanos));
    }

    /// A cost of the system's, which varies by a fifth either way.
    fn roughly(&mut self, nanos: f64) -> Time {
        picos(nanos * (0.8 + 0.4 * self.random.f64()))
    }

    // Memory.

    /// How long an access would wait, were it waited for.
    pub fn request(&mut self, address: usize, access: Access) -> Time {
        let &mut Thread { core, clock, .. } = self.thread();
        self.caches.access(address, core, access, clock)
    }

    pub fn wait_for(&mut self, address: usize, access: Access) {
        let time = self.request(address, access);
        self.pass(Cause::Misses, time);
    }

    /// A store, which the thread waits for only at its next fence.
    pub fn post(&mut self, address: usize, access: Access) {
        let time = self.request(address, access);
        let thread = self.thread();
        thread.drained = thread.drained.max(thread.clock + time);
    }

    pub fn fence(&mut self) {
        let &mut Thread { drained, clock, .. } = self.thread();
        self.pass(Cause::Misses, drained.saturating_sub(clock));
        self.spend(Cause::Instructions, self.costs.fence);
    }

    pub fn barrier(&mut self) {
        let (id, Costs { call, barrier, barrier_target, interrupt, .. }) = (self.id(), self.costs);
        let mut cost = None;
        for &other in self.cores.iter().flatten().filter(|&&other| other != id) {
            self.threads[other].owed += picos(interrupt);
            cost = Some(cost.map_or(barrier, |cost| cost + barrier_target));
        }
        self.spend(Cause::Barriers, cost.unwrap_or(call));
        self.ledger.barriers += 1;
    }

    pub fn take_ledger(&mut self) -> Ledger {
        let now = self.clock();
        let elapsed = (now - std::mem::replace(&mut self.ledger_start, now)) as f64 / 1e3;
        let hot_lines = self.caches.take_hot_lines();
        Ledger { elapsed, hot_lines, ..std::mem::take(&mut self.ledger) }
    }

    // Events.

    /// Has a thread go on at that time, and no longer at any other.
    fn schedule(&mut self, id: usize, time: Time) {
        self.threads[id].event += 1;
        self.events.push(Reverse((time, id, self.threads[id].event)));
    }

    /// Whether the running thread must be suspended before its next operation.
    #[inline]
    fn stands_back(&mut self) -> bool {
        if self.stalls > 0.0 && self.random.f64() < self.stalls {
            let stall = STALL[0] * (STALL[1] / STALL[0]).powf(self.random.f64());
            self.spend(Cause::Stalls, stall);
        }
        let (id, &mut Thread { clock, since, .. }) = (self.id(), self.thread());
        if self.events.peek().is_some_and(|Reverse((time, ..))| time + LEAD < clock) {
            self.schedule(id, clock);
            return true;
        }
        clock - since > picos(self.costs.slice) && self.give_way()
    }

    /// Makes the earliest thread that has a core the running one.
    fn next(&mut self) -> Option<(usize, Time)> {
        loop {
            let Reverse((time, id, event)) = self.events.pop()?;
            let thread = &mut self.threads[id];
            if event != thread.event {
                continue;
            }
            thread.clock = thread.clock.max(time);
            if let Some(word) = thread.futex.take() {
                self.sleepers.entry(word).or_default().retain(|&it| it != id);
            }
            if !self.find_core(id, time) {
                self.runnable.push_back(id);
                continue;
            }
            self.running = Some(id);
            let (owed, slice) = (std::mem::take(&mut self.thread().owed), picos(self.costs.slice));
            self.pass(Cause::Barriers, owed);
            if owed > 0 {
                self.schedule(id, time + owed);
            } else if !(time - self.thread().since > slice && self.give_way()) {
                return Some((id, time));
            }
        }
    }
}
