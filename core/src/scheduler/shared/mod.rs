//! What a pool's threads see of each other and of the machine. Nothing here sleeps or wakes.

mod counters;
mod externals;
mod injector;
pub mod layout;
mod lineup;
mod remote;
pub mod sizing;
mod steering;
mod survey;

pub use {counters::*, externals::*, injector::*, lineup::*, remote::*, survey::*};

use crate::scheduler::job::Job;
use crate::scheduler::sys::{
    AcqRel, Acquire, Arc, AtomicBool, AtomicUsize, Mutex, OnceLock, Payload, Relaxed, clock,
    process, store_if_changed, unmodelled,
};
use crate::scheduler::tuning::{FEW_CORES, barrier_gap};
use crossbeam_utils::CachePadded;
use layout::Layout;
use std::time::Duration;

/// Added to the count of users once the last has gone, so that a later one revives nothing.
const ENDED: usize = 1 << (usize::BITS - 1);

pub type Handler<T> = Option<Arc<dyn Fn(T) + Send + Sync>>;

/// What a pool is told when it is made. It never changes afterwards.
#[derive(Clone, Default)]
pub struct Settings {
    pub layout: Layout,
    pub stack_size: Option<usize>,
    pub panic_handler: Handler<Payload>,
    pub start_handler: Handler<usize>,
    pub exit_handler: Handler<usize>,
    /// Whether threads that call into the pool run its work, as only the global pool's may.
    pub callers_work: bool,
    /// Whether the program or its user chose the size, which is then a strict limit.
    pub is_sized: bool,
    /// Whether the program sets its workers up, by a start or spawn handler.
    pub prepares_threads: bool,
    /// Whether the pool starts its workers itself, as they are first needed.
    pub start_on_demand: bool,
    /// Whether worker 0 is the thread that built the pool.
    pub adopts_builder: bool,
    /// Whether `spawn` is `spawn_fifo`.
    pub fifo: bool,
    pub max_wait: Option<Duration>,
    pub max_extra_threads: Option<usize>,
}

#[derive(Default)]
pub struct Shared {
    pub settings: Settings,
    pub workers: Box<[Arc<Remote>]>,
    /// How many of its threads can run at once.
    pub cores: usize,
    /// That of the process which made it.
    generation: usize,
    pub externals: Externals,
    pub lineup: Lineup,
    pub injector: CachePadded<Injector>,
    /// One for each node that has a worker; made when first used.
    node_injectors: OnceLock<Vec<(usize, Injector)>>,
    /// Held while a broadcast is sent, so that all workers get broadcasts in one order.
    pub broadcasting: Mutex<()>,
    /// Set by callers and cleared by the poller, which so learns that the pool is in use.
    used: AtomicBool,
    last_barrier: CachePadded<unmodelled::AtomicU64>,
    /// One for the pool's handle and one for each unfinished detached job.
    users: CachePadded<AtomicUsize>,
    /// Whether there has ever been such a job. The fences of `idle` order it, as they do a status.
    has_had_a_user: AtomicBool,
    /// One for each worker, then one for all external threads.
    pub counters: Box<[CachePadded<Counters>]>,
}

impl Shared {
    pub fn new(threads: usize, cores: usize, settings: Settings) -> Self {
        let workers: Box<[_]> = (0..threads).map(Role::Worker).map(Remote::new).collect();
        // A thread that is still starting will look in its own queues first.
        let starting = workers.iter().skip(usize::from(settings.adopts_builder));
        starting.for_each(|remote| remote.set_on_call(!settings.start_on_demand));
        let counters = (0..=threads).map(|_| CachePadded::default()).collect();
        let users = CachePadded::new(AtomicUsize::new(1));
        let lineup = Lineup::new(threads);
        let generation = process::generation();
        Self { settings, workers, cores, generation, lineup, counters, users, ..Self::default() }
    }

    #[inline]
    pub fn num_threads(&self) -> usize {
        self.workers.len()
    }

    /// Whether it has so many threads at work that a thief cannot afford to look at all of them.
    #[inline]
    pub fn is_large(&self) -> bool {
        self.cores > FEW_CORES
    }

    /// Whether the pool sees to it that its threads run on separate CPUs. In a forked child its
    /// threads are the parent's.
    pub fn steers(&self) -> bool {
        let is_real = clock::RUNS && !self.settings.layout.is_simulated();
        let is_ours = self.generation == process::generation();
        is_real && is_ours && !self.is_large() && self.cores == self.num_threads()
    }

    pub fn counters_of(&self, remote: &Remote) -> &Counters {
        &self.counters[remote.worker().unwrap_or(self.workers.len())]
    }

    /// The nodes that are home to a worker, in order.
    pub fn staffed_nodes(&self) -> Vec<usize> {
        let layout = &self.settings.layout;
        let workers = layout.workers_by_node(self.num_threads());
        let mut nodes: Vec<_> = workers.into_iter().map(|it| layout.home(it).node).collect();
        nodes.dedup();
        nodes
    }

    pub fn node_injector(&self, node: usize) -> &Injector {
        let make = || self.staffed_nodes().into_iter().map(|it| (it, <_>::default())).collect();
        let mut injectors = self.node_injectors.get_or_init(make).iter();
        &injectors.find(|(it, _)| *it == node).expect("the node has a worker").1
    }

    /// The nodes that have jobs waiting, with their injectors.
    pub fn occupied_nodes(&self) -> impl Iterator<Item = &(usize, Injector)> {
        self.node_injectors.get().into_iter().flatten().filter(|(_, it)| it.is_occupied())
    }

    /// Notes a job's arrival, if the pool minds how long it waits.
    #[inline(always)]
    pub fn stamped(&self, job: Job) -> Job {
        if self.settings.max_wait.is_some() { job.arrived_at(clock::exact_nanos()) } else { job }
    }

    /// Whether a barrier may be issued now. If so, the next must wait.
    pub fn take_barrier_turn(&self) -> bool {
        let (now, gap) = (clock::exact_nanos(), barrier_gap(self.cores));
        let due = |last: u64| (now.saturating_sub(last) >= gap).then_some(now);
        !clock::RUNS || self.last_barrier.fetch_update(Relaxed, Relaxed, due).is_ok()
    }

    pub fn mark_used(&self) {
        store_if_changed!(self.used, true);
    }

    /// Whether a caller has used the pool since this was last asked.
    pub fn take_used(&self) -> bool {
        self.used.load(Relaxed) && self.used.swap(false, Relaxed)
    }

    pub fn has_had_a_user(&self) -> bool {
        self.has_had_a_user.load(Relaxed)
    }

    pub fn add_user(&self) {
        store_if_changed!(self.has_had_a_user, true);
        self.users.fetch_add(1, Relaxed);
    }

    /// Returns whether that was the last user, so that the pool is ending.
    pub fn remove_user(&self) -> bool {
        // Release pairs with `is_ending`. A user added in between ends the pool in its turn.
        self.users.fetch_sub(1, AcqRel) == 1
            && self.users.compare_exchange(0, ENDED, AcqRel, Relaxed).is_ok()
    }

    pub fn is_ending(&self) -> bool {
        // Pairs with `remove_user`: exit handlers see what the last job wrote.
        self.users.load(Acquire) >= ENDED
    }
}
