//! The pools of one round, and the running of a program on them.

use crate::program::{Delay, Kind, Random, Step, combine};
use crate::support::drops::{Drops, Tracked};
use crate::support::panics::{catch, throw};
use nearfork::prelude::*;
use nearfork::topology::Topology;
use nearfork::{CancelToken, QueuePool, QueuePoolBuilder, Task, ThreadPool, ThreadPoolBuilder};
use std::cell::RefCell;
use std::ops::{ControlFlow, Range};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// The payload of a `Kind::Panic`.
pub struct Planned(#[allow(dead_code)] Tracked<u64>);

type Value = Tracked<u64>;

pub struct World {
    pools: Vec<ThreadPool>,
    queue: QueuePool,
    /// Which indices are in use: a row for each pool, then one for the global pool.
    indices: Vec<Vec<AtomicBool>>,
    pub drops: Drops,
}

thread_local! {
    /// The steps that this thread is inside, outermost first.
    static INSIDE: RefCell<Vec<Range<u64>>> = const { RefCell::new(Vec::new()) };
}

fn random_pool(random: &mut Random) -> ThreadPool {
    let threads = random.pick(&[1, 1, 2, 2, 3, 4, 5, 8, 17, 64]);
    let builder = ThreadPoolBuilder::new().num_threads(threads);
    let two_nodes = || Topology::builder().node(0, 0..2).node(1, 2..4).build().unwrap();
    let builder = match random.below(6) {
        0 => builder.max_wait(Duration::from_micros(300)),
        1 => builder.topology(two_nodes()),
        2 => builder.fifo_spawns(),
        _ => builder,
    };
    builder.build().unwrap()
}

impl World {
    pub fn random(random: &mut Random) -> Arc<Self> {
        let pools: Vec<_> = (0..1 + random.below(3)).map(|_| random_pool(random)).collect();
        let sizes = pools.iter().map(ThreadPool::current_num_threads);
        let row = |size| (0..size).map(|_| AtomicBool::new(false)).collect();
        let indices = sizes.chain([nearfork::current_num_threads()]).map(row).collect();
        Arc::new(Self {
            pools,
            queue: QueuePoolBuilder::cached(10_000, Duration::from_millis(5)).build().unwrap(),
            indices,
            drops: Drops::default(),
        })
    }

    /// Ends every thread of the world's pools.
    pub fn shut_down(self) {
        self.pools.into_iter().for_each(ThreadPool::shutdown);
        self.queue.shutdown();
    }

    fn pool(&self, number: usize) -> &ThreadPool {
        &self.pools[number % self.pools.len()]
    }

    /// Runs a step, and checks that this thread is not inside an unrelated one.
    pub fn run(self: &Arc<Self>, step: &Step) -> Value {
        INSIDE.with_borrow_mut(|inside| {
            let is_descendant = inside.last().is_none_or(|it| it.contains(&step.numbers.start));
            assert!(is_descendant, "step {:?} ran inside {inside:?}", step.numbers);
            inside.push(step.numbers.clone());
        });
        let parts = catch_unwind(AssertUnwindSafe(|| self.run_parts(step)));
        INSIDE.with_borrow_mut(Vec::pop);
        let parts = parts.unwrap_or_else(|payload| resume_unwind(payload));
        self.drops.track(combine(step.numbers.start, parts.iter().map(|part| part.value)))
    }

    fn run_parts(self: &Arc<Self>, step: &Step) -> Vec<Value> {
        let parts = &step.parts[..];
        let run = |part: &Arc<Step>| self.run(part);
        let in_order = || parts.iter().map(run).collect::<Vec<_>>();
        let owned = |part: &Arc<Step>| {
            let (world, part) = (Arc::clone(self), Arc::clone(part));
            move || world.run(&part)
        };
        let slots = || parts.iter().map(|part| (part, Mutex::new(None))).collect::<Vec<_>>();
        let fill = |(part, slot): &(&Arc<Step>, Mutex<Option<Value>>)| {
            let value = run(part);
            *slot.lock().unwrap() = Some(value);
        };
        match step.kind {
            Kind::Leaf { delay, asks_for_index } => self.leaf(delay, asks_for_index),
            Kind::Panic => throw(Planned(self.drops.track(0))),
            Kind::Broadcast(pool) => {
                let visited = self.pool(pool).broadcast(|context| context.index());
                assert!(visited.into_iter().eq(0..self.pool(pool).current_num_threads()));
                Vec::new()
            }
            Kind::Join => {
                <[_; 2]>::from(nearfork::join(|| run(&parts[0]), || run(&parts[1]))).into()
            }
            Kind::Scope | Kind::ScopeFifo | Kind::InPlaceScope(_) => {
                let (slots, fill) = (slots(), &fill);
                let each = || slots.iter();
                match step.kind {
                    Kind::Scope => nearfork::scope(|s| each().for_each(|it| s.spawn(|_| fill(it)))),
                    Kind::InPlaceScope(pool) => self
                        .pool(pool)
                        .in_place_scope(|s| each().for_each(|it| s.spawn(|_| fill(it)))),
                    _ => nearfork::scope_fifo(|s| each().for_each(|it| s.spawn_fifo(|_| fill(it)))),
                }
                slots.into_iter().map(|(_, slot)| slot.into_inner().unwrap().unwrap()).collect()
            }
            Kind::Loop => parts.par_iter().map(run).collect(),
            Kind::NestedLoop => {
                parts.par_chunks(3).flat_map(|few| few.par_iter().map(run)).collect()
            }
            Kind::DeterministicLoop => parts.par_iter().deterministic().map(run).collect(),
            Kind::AffinityLoop => parts.par_iter().with_affinity().map(run).collect(),
            Kind::Pipeline { window } => {
                let mut values = Vec::new();
                let keep = |value| {
                    values.push(value);
                    ControlFlow::<()>::Continue(())
                };
                assert!(nearfork::pipeline(parts, window, run, keep).is_continue());
                values
            }
            Kind::Tasks(pool) => join_all(parts.iter().map(|it| self.pool(pool).submit(owned(it)))),
            Kind::QueueTasks => join_all(parts.iter().map(|it| self.queue.submit(owned(it)))),
            Kind::Futures(pool) => join_all(parts.iter().map(owned).map(|work| {
                let pool = self.pool(pool);
                let first = pool.submit(|| ());
                pool.spawn_future(async move {
                    first.await;
                    work()
                })
            })),
            Kind::Install(pool) => self.pool(pool).install(in_order),
            Kind::Blocking => nearfork::blocking(in_order),
            Kind::Sequential => nearfork::sequential(in_order),
            // Waits as for a task: a worker stuck in `JoinHandle::join` would hold up a broadcast.
            Kind::OutsideCaller => join_all(parts.iter().map(|part| {
                let thread = QueuePoolBuilder::single().build().unwrap();
                thread.submit(owned(part))
            })),
            Kind::Catch => catch::<Planned, _>(in_order).unwrap_or_default(),
            Kind::Cancel => {
                let token = CancelToken::new();
                let race = || nearfork::join(|| catch::<Planned, _>(in_order), || token.cancel());
                assert!(token.run(race).is_err());
                Vec::new()
            }
        }
    }

    fn leaf(&self, delay: Delay, asks_for_index: bool) -> Vec<Value> {
        let in_use = asks_for_index.then(nearfork::current_thread_index).flatten().map(|index| {
            let pool = self.pools.iter().position(|pool| pool.current_thread_index().is_some());
            &self.indices[pool.unwrap_or(self.pools.len())][index]
        });
        assert!(!in_use.is_some_and(|flag| flag.swap(true, Relaxed)), "two threads have one index");
        match delay {
            Delay::None => {}
            Delay::Yield => std::thread::yield_now(),
            Delay::SleepMicros(micros) => std::thread::sleep(Duration::from_micros(micros)),
            Delay::SpinMicros(micros) => {
                let end = Instant::now() + Duration::from_micros(micros);
                while Instant::now() < end {}
            }
        }
        in_use.inspect(|flag| flag.store(false, Relaxed));
        Vec::new()
    }
}

/// Joins every task before it lets a panic through, so that none outlives its step.
fn join_all(tasks: impl Iterator<Item = Task<Value>>) -> Vec<Value> {
    let tasks: Vec<_> = tasks.collect();
    let outcomes: Vec<_> =
        tasks.into_iter().map(|task| catch_unwind(AssertUnwindSafe(|| task.join()))).collect();
    outcomes.into_iter().map(|it| it.unwrap_or_else(|payload| resume_unwind(payload))).collect()
}
