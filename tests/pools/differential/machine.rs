//! Runs a program on the `library` of the module that includes this file.

use super::super::gauge::Gauge;
use super::super::program::*;
use super::library::prelude::*;
use super::library::{self, Scope, ScopeFifo, ThreadPool, ThreadPoolBuilder};
use crate::support::watchdog::wait_until;
use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::*};
use std::sync::{Arc, Barrier, Mutex, mpsc};
use std::time::{Duration, Instant};
use std::{array, hint, thread};

thread_local! {
    /// The steps on this thread's stack.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// All that one run shares. Tallies are relaxed, so that they lend the library no ordering.
struct World {
    sizes: [usize; POOLS],
    built: [Option<ThreadPool>; POOLS],
    gauges: [Gauge; POOLS],
    indices_in_use: [Vec<AtomicBool>; POOLS],
    locks: [Mutex<()>; LOCKS],
    callers_lock: Mutex<()>,
    /// The detached jobs that have not ended.
    detached: AtomicUsize,
    sum: AtomicU64,
    yields: AtomicUsize,
    deepest: AtomicUsize,
    /// Noted instead of thrown, since a panic would leave other jobs waiting.
    faults: Mutex<Vec<String>>,
}

#[derive(Clone, Copy)]
enum AnyScope<'a> {
    Lifo(&'a Scope<'static>),
    Fifo(&'a ScopeFifo<'static>),
}

/// Where a step runs.
#[derive(Clone, Copy)]
struct Place<'a> {
    world: &'a Arc<World>,
    pool: Option<usize>,
    /// The enclosing scope, and its pool.
    scope: Option<(AnyScope<'a>, usize)>,
}

/// The job for each index of a parallel call.
type Jobs = Arc<dyn Fn(Place<'_>, usize) -> u64 + Send + Sync>;

pub fn run(program: &Program) -> Outcome {
    let sizes = program.sizes;
    let build = |size| ThreadPoolBuilder::new().num_threads(size).build().unwrap();
    let world = &Arc::new(World {
        sizes,
        built: array::from_fn(|pool| (pool != GLOBAL).then(|| build(sizes[pool]))),
        gauges: array::from_fn(|pool| Gauge::new(pool == GLOBAL)),
        indices_in_use: sizes.map(|size| (0..size).map(|_| AtomicBool::new(false)).collect()),
        locks: Default::default(),
        callers_lock: Mutex::default(),
        detached: AtomicUsize::new(0),
        sum: AtomicU64::new(0),
        yields: AtomicUsize::new(0),
        deepest: AtomicUsize::new(0),
        faults: Mutex::default(),
    });
    let start = &Barrier::new(program.callers.len());
    let mut results: Vec<u64> = thread::scope(|threads| {
        let call = |step| {
            threads.spawn(move || {
                start.wait();
                Place { world, pool: None, scope: None }.run(step)
            })
        };
        let callers: Vec<_> = program.callers.iter().map(call).collect();
        callers.into_iter().map(|caller| caller.join().unwrap()).collect()
    });
    // Acquire pairs with the Release at each detached job's end.
    wait_until(|| world.detached.load(Acquire) == 0);
    results.push(world.sum.load(Relaxed));
    Outcome {
        results,
        loads: world.gauges.each_ref().map(Gauge::load),
        deepest: world.deepest.load(Relaxed),
        faults: world.faults.lock().unwrap().clone(),
    }
}

fn in_order(values: impl IntoIterator<Item = u64>) -> u64 {
    values.into_iter().fold(1, |all: u64, value| all.wrapping_mul(1_000_003).wrapping_add(value))
}

/// Runs `body` where the thread may take up any job, so that the depth says nothing.
fn from_depth_zero<R>(body: impl FnOnce() -> R) -> R {
    let depth = DEPTH.replace(0);
    let result = body();
    DEPTH.set(depth);
    result
}

/// On a busy machine a yield lasts for a turn of every other thread, so a run makes only so many.
const MOST_YIELDS: usize = 100;

fn pause(pause: Pause, yields: &AtomicUsize) {
    match pause {
        Pause::Yield if yields.fetch_add(1, Relaxed) < MOST_YIELDS => thread::yield_now(),
        Pause::None | Pause::Yield => {}
        Pause::SleepMicros(micros) => thread::sleep(Duration::from_micros(micros)),
        Pause::SpinMicros(micros) => {
            let began = Instant::now();
            while began.elapsed() < Duration::from_micros(micros) {
                hint::spin_loop();
            }
        }
    }
}

impl Place<'_> {
    fn run(self, step: &Arc<Step>) -> u64 {
        DEPTH.set(DEPTH.get() + 1);
        self.world.deepest.fetch_max(DEPTH.get(), Relaxed);
        let value = self.evaluate(step);
        DEPTH.set(DEPTH.get() - 1);
        value
    }

    fn evaluate(self, step: &Arc<Step>) -> u64 {
        let (this, count) = (step.clone(), step.parts.len());
        let part = || &step.parts[0];
        match step.kind {
            Kind::Leaf(item) => self.item(item, || item.id),
            Kind::Sequence => in_order(step.parts.iter().map(|part| self.run(part))),
            Kind::Fork(form) => {
                self.fork(form, count, Arc::new(move |place, i| place.run(&this.parts[i])))
            }
            Kind::Repeat(form, count) => self.fork(
                form,
                count,
                Arc::new(move |place, i| place.run(&this.parts[0]) ^ i as u64),
            ),
            Kind::Meet(form, item) => self.meet(form, item, this),
            Kind::Pipe { form, capacity, item } => self.pipe(form, capacity, item, this),
            Kind::Scope { fifo, in_place } => self.scope(fifo, in_place, &|body| body.run(part())),
            Kind::Spawn(route) => {
                self.send(route, Box::new(move |place| _ = place.run(&this.parts[0])));
                0
            }
            Kind::Ask(route, item) => {
                let (answer, question) = mpsc::channel();
                let job = move |place: Place<'_>| answer.send(place.run(&this.parts[0])).unwrap();
                self.send(route, Box::new(job));
                self.item(item, || question.recv().unwrap())
            }
            Kind::Prefetch(route, form, count, item) => self.prefetch(route, form, count, item),
            Kind::Thread(item) => {
                let outside = || Place { pool: None, ..self }.run(part());
                self.item(item, || thread::scope(|threads| threads.spawn(outside).join().unwrap()))
            }
            Kind::YieldUntilStarted { local } => self.yield_until_started(local, this),
            Kind::Yield { local } => {
                let give_way = if local { library::yield_local } else { library::yield_now };
                from_depth_zero(give_way).is_some().into()
            }
            Kind::Install(pool) => {
                self.built(pool).install(|| Place { pool: Some(pool), ..self }.run(part()))
            }
            Kind::Broadcast { detached } => self.broadcast(detached, this),
            Kind::KeepIndex => {
                let before = library::current_thread_index();
                let value = self.run(part());
                let after = library::current_thread_index();
                self.expect(before == after, || format!("index {before:?} became {after:?}"));
                value
            }
            Kind::CallersLock => {
                let _guard = self.world.callers_lock.lock().unwrap();
                self.run(part())
            }
        }
    }

    fn target(self) -> usize {
        self.pool.unwrap_or(GLOBAL)
    }

    fn inside(self) -> Self {
        Place { pool: Some(self.target()), ..self }
    }

    fn built(&self, pool: usize) -> &ThreadPool {
        self.world.built[pool].as_ref().expect("not the global pool")
    }

    fn expect(self, holds: bool, fault: impl FnOnce() -> String) {
        if !holds {
            self.world.faults.lock().unwrap().push(fault());
        }
    }

    /// Does what `item` says, and then `rest`, which may block and so runs without the lock.
    fn item(self, item: Item, rest: impl FnOnce() -> u64) -> u64 {
        let work = || {
            self.world.sum.fetch_add(item.id, Relaxed);
            let guard = item.lock.map(|lock| self.world.locks[lock].lock().unwrap());
            let in_use = item.asks_for_index.then(|| self.claim_index(item)).flatten();
            pause(item.pause, &self.world.yields);
            drop(guard);
            let value = rest();
            in_use.inspect(|in_use| in_use.store(false, Relaxed));
            value
        };
        match self.pool {
            Some(pool) => self.world.gauges[pool].during(work),
            None => work(),
        }
    }

    fn claim_index(&self, Item { id, .. }: Item) -> Option<&AtomicBool> {
        let index = library::current_thread_index();
        let Some(pool) = self.pool else {
            self.expect(index.is_none(), || format!("item {id} had an index outside every pool"));
            return None;
        };
        let size = library::current_num_threads();
        self.expect(size == self.world.sizes[pool], || format!("item {id} saw {size} threads"));
        let in_use = index.and_then(|index| self.world.indices_in_use[pool].get(index));
        self.expect(in_use.is_some(), || format!("item {id} had index {index:?} of {size}"));
        let shared = in_use?.swap(true, Relaxed);
        self.expect(!shared, || format!("item {id} shared index {index:?} with a running item"));
        in_use
    }

    fn fork(self, form: Form, count: usize, jobs: Jobs) -> u64 {
        // Rayon runs a lone item where it is, outside the pool.
        if count < 2 && self.pool.is_none() {
            return library::scope(|_| self.inside().fork(form, count, jobs));
        }
        let job = |i| jobs(self.inside(), i);
        let indices = (0..count).into_par_iter();
        match form {
            Form::Join => Self::halve(0..count, &job),
            Form::Loop => in_order(indices.map(job).collect::<Vec<_>>()),
            Form::LoopOfSingles => {
                let weighted = |i| job(i).wrapping_mul(2 * i as u64 + 1);
                indices.with_max_len(1).map(weighted).reduce(|| 0, u64::wrapping_add)
            }
            Form::Scope { fifo, in_place } => {
                let values: Arc<[AtomicU64]> = (0..count).map(|_| AtomicU64::new(0)).collect();
                self.scope(fifo, in_place, &|body| {
                    for i in 0..count {
                        let (jobs, values) = (jobs.clone(), values.clone());
                        let job = move |place: Place<'_>| values[i].store(jobs(place, i), Relaxed);
                        body.send(Route::EnclosingScope, Box::new(job));
                    }
                    0
                });
                in_order(values.iter().map(|value| value.load(Relaxed)))
            }
        }
    }

    /// Always joins, so that even a single job runs in the pool.
    fn halve(range: Range<usize>, job: &(dyn Fn(usize) -> u64 + Sync)) -> u64 {
        let middle = range.start + range.len() / 2;
        let half = |half: Range<usize>| match half.len() {
            0 => 0,
            1 => job(half.start),
            _ => Self::halve(half, job),
        };
        let (a, b) = library::join(|| half(range.start..middle), || half(middle..range.end));
        in_order([a, b])
    }

    fn meet(self, form: Form, item: Item, step: Arc<Step>) -> u64 {
        let count = step.parts.len();
        let barrier = Barrier::new(count);
        let job = move |place: Place<'_>, i: usize| {
            place.item(item, || barrier.wait().is_leader().into());
            place.run(&step.parts[i])
        };
        self.fork(form, count, Arc::new(job))
    }

    fn pipe(self, form: Form, capacity: usize, item: Item, step: Arc<Step>) -> u64 {
        const NUMBERS: u64 = 5;
        let (sender, receiver) = mpsc::sync_channel(capacity);
        let receiver = Mutex::new(receiver);
        let job = move |place: Place<'_>, i: usize| {
            let pass = |number| match i as u64 == item.id % 2 {
                true => sender.send(number).map(|()| 0).unwrap(),
                false => receiver.lock().unwrap().recv().unwrap(),
            };
            place.item(item, || in_order((0..NUMBERS).map(pass))) ^ place.run(&step.parts[i])
        };
        self.fork(form, 2, Arc::new(job))
    }

    fn prefetch(self, route: Route, form: Form, count: usize, item: Item) -> u64 {
        let send = |_| {
            let (answer, question) = mpsc::channel();
            let job = move |place: Place<'_>| answer.send(place.item(item, || item.id)).unwrap();
            self.send(route, Box::new(job));
            Mutex::new(question)
        };
        let questions = Vec::from_iter((0..count).map(send));
        let job = move |place: Place<'_>, i: usize| {
            place.item(item, || questions[i].lock().unwrap().recv().unwrap())
        };
        self.fork(form, count, Arc::new(job))
    }

    fn scope(self, fifo: bool, in_place: bool, body: &(dyn Fn(Place<'_>) -> u64 + Sync)) -> u64 {
        let (world, pool) = (self.world, if in_place { self.pool } else { self.inside().pool });
        let body =
            |scope: AnyScope<'_>| body(Place { world, pool, scope: Some((scope, self.target())) });
        match (fifo, in_place) {
            (false, false) => library::scope(|scope| body(AnyScope::Lifo(scope))),
            (false, true) => library::in_place_scope(|scope| body(AnyScope::Lifo(scope))),
            (true, false) => library::scope_fifo(|scope| body(AnyScope::Fifo(scope))),
            (true, true) => library::in_place_scope_fifo(|scope| body(AnyScope::Fifo(scope))),
        }
    }

    fn send(self, route: Route, job: Box<dyn FnOnce(Place<'_>) + Send>) {
        let world = self.world.clone();
        let pool = match route {
            Route::Detached { .. } => self.target(),
            Route::Pool(pool) => pool,
            Route::EnclosingScope => {
                let (scope, pool) = self.scope.expect("an enclosing scope");
                let job = move |scope: AnyScope<'_>| {
                    job(Place { world: &world, pool: Some(pool), scope: Some((scope, pool)) })
                };
                return match scope {
                    AnyScope::Lifo(scope) => scope.spawn(|scope| job(AnyScope::Lifo(scope))),
                    AnyScope::Fifo(scope) => scope.spawn_fifo(|scope| job(AnyScope::Fifo(scope))),
                };
            }
        };
        world.detached.fetch_add(1, Relaxed);
        let job = move || {
            job(Place { world: &world, pool: Some(pool), scope: None });
            world.detached.fetch_sub(1, Release);
        };
        match route {
            Route::Detached { fifo: false } => library::spawn(job),
            Route::Detached { fifo: true } => library::spawn_fifo(job),
            _ => self.built(pool).spawn(job),
        }
    }

    fn yield_until_started(self, local: bool, step: Arc<Step>) -> u64 {
        let (start, started) = mpsc::channel();
        let job = move |place: Place<'_>| {
            start.send(()).unwrap();
            place.run(&step.parts[0]);
        };
        self.send(Route::Detached { fifo: false }, Box::new(job));
        while started.try_recv().is_err() {
            let did =
                if local { library::yield_local() } else { from_depth_zero(library::yield_now) };
            if did != Some(library::Yield::Executed) {
                thread::yield_now();
            }
        }
        0
    }

    fn broadcast(self, detached: bool, step: Arc<Step>) -> u64 {
        let (world, pool) = (self.world.clone(), self.target());
        let job = move |world: &Arc<World>| {
            from_depth_zero(|| Place { world, pool: Some(pool), scope: None }.run(&step.parts[0]))
        };
        if !detached {
            return in_order(library::broadcast(|context| job(&world) ^ context.index() as u64));
        }
        world.detached.fetch_add(world.sizes[pool], Relaxed);
        library::spawn_broadcast(move |_| {
            job(&world);
            world.detached.fetch_sub(1, Release);
        });
        0
    }
}
