//! Where a pool's threads are, and how far from each other: the one table from which thieves
//! order their victims and wakers their sleepers.

use crate::scheduler::sys::{
    Arc, Barrier, JoinHandle, MODELLED, OnceLock, Relaxed, SIMULATED, ThreadBuilder,
    clock::exact_nanos, process::fork_safe, unmodelled::AtomicBool, unmodelled_local,
};
use crate::scheduler::tuning::{DETECT_AFTER, FEW_CORES};
use crate::topology::{Distance, Topology, os};
use std::cell::Cell;

/// The rank of the nearest other node.
pub const REMOTE: u8 = Distance::Remote as u8;

/// The rank of a CPU that the topology does not know.
const UNRANKED: u8 = Distance::Node as u8;

/// Stands for the CPU of a thread that has not been seen on one.
pub const UNKNOWN: usize = usize::MAX;

/// The CPUs to which a pool's threads are bound.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Binding {
    #[default]
    None,
    /// Any of the topology's.
    Pool,
    /// Those of the worker's home node.
    Node,
    /// The worker's home alone.
    Cpu,
}

/// The CPU that a worker belongs on, by the topology's placement order.
#[derive(Clone, Copy)]
pub struct Home {
    pub cpu: usize,
    pub node: usize,
}

#[derive(Clone, Default)]
pub struct Layout {
    /// `None` stands for this machine's, which a worker detects once the pool has lasted.
    topology: Option<Topology>,
    /// Whether workers are taken to be at home, wherever the system runs them.
    simulated: bool,
    binding: Binding,
    map: OnceLock<Map>,
}

#[derive(Clone)]
struct Map {
    /// In placement order; worker `i` has entry `i`, wrapping round.
    homes: Box<[Home]>,
    /// By CPU id. A row is filled when a thread is first seen on its CPU.
    ranks: Box<[OnceLock<Box<[u8]>>]>,
}

fn cpu_id_limit(topology: &Topology) -> usize {
    topology.cpus().last().map_or(0, |highest| highest + 1)
}

unmodelled_local! {
    /// Whether we have narrowed this thread's mask, which threads that it starts would inherit.
    static BOUND: Cell<bool> = const { Cell::new(false) };
}

pub fn current_thread_is_bound() -> bool {
    BOUND.get()
}

/// std's count is the quicker to get. But it sees only this thread's mask, and no mask at all where
/// the kernel has room for over 1,024 CPUs.
pub(super) fn usable_cpus() -> usize {
    match std::thread::available_parallelism().map_or(1, usize::from) {
        count if count <= 1024 && !SIMULATED && !current_thread_is_bound() => {
            os::within_mask(count)
        }
        _ => Topology::current().parallelism(),
    }
}

/// What a thread that this one starts must call, to shed the binding that it inherits.
pub fn unbinder() -> impl FnOnce() + Send + 'static {
    let inherited = current_thread_is_bound();
    move || _ = inherited.then(|| os::pin_current_thread(Topology::current().cpus()))
}

/// Whether this thread may change masks that the program has not asked it to. A sandbox may end the
/// process for that, and a barrier that was given up is a sign of one.
pub fn may_move_threads() -> bool {
    !Barrier::is_given_up() && !os::is_sandboxed()
}

/// The CPUs that a thread was free to use, and the signals that it had blocked.
pub struct Inherited {
    cpus: Option<Vec<usize>>,
    signals: os::BlockedSignals,
    is_bound: bool,
}

impl Inherited {
    pub fn from_current_thread() -> Self {
        let (cpus, signals) = (os::thread_cpus().filter(|_| !MODELLED), os::BlockedSignals::now());
        Self { cpus, signals, is_bound: current_thread_is_bound() }
    }

    /// Whether we had narrowed the CPUs, so that they say nothing of what the program wants.
    pub fn is_bound(&self) -> bool {
        self.is_bound
    }

    /// How many of that many threads can run at once.
    pub fn cores_for(&self, threads: usize) -> usize {
        let count = self.cpus.as_ref().filter(|_| !self.is_bound).map(Vec::len);
        match count.map(|count| count.min(threads)) {
            _ if MODELLED => threads,
            // A quota is dear to read, and matters little to a small pool.
            Some(cores @ ..=FEW_CORES) => cores,
            _ => threads.min(usable_cpus()),
        }
    }

    /// Starts a thread that has these CPUs, on another than the caller's. Linux would often queue it
    /// behind the caller for a millisecond or more, beside an idle CPU.
    pub fn start(
        &self,
        builder: ThreadBuilder,
        main: impl FnOnce() + Send + 'static,
    ) -> std::io::Result<JoinHandle<()>> {
        let placed = Arc::new(OnceLock::new());
        let (is_placed, has_a_mask) = (Arc::clone(&placed), self.cpus.is_some());
        let signals = self.signals;
        let thread = builder.spawn(fork_safe(move || {
            signals.block_only_these();
            has_a_mask.then(|| is_placed.wait());
            main();
        }))?;
        // Even in a sandbox, the thread must not inherit a mask that the program has narrowed.
        #[cfg(not(any(nearfork_loom, nearfork_sim)))]
        if let Some(cpus) = &self.cpus
            && (may_move_threads() || os::thread_cpus() != self.cpus)
        {
            let here = os::current_cpu();
            os::pin_thread(
                &thread,
                &Vec::from_iter(cpus.iter().copied().filter(|&it| Some(it) != here)),
            );
            os::pin_thread(&thread, cpus);
        }
        placed.get_or_init(|| ());
        Ok(thread)
    }
}

impl Layout {
    pub fn new(topology: Option<Topology>, simulated: bool, binding: Binding) -> Self {
        Self { topology, simulated, binding, map: OnceLock::new() }
    }

    pub fn is_simulated(&self) -> bool {
        self.simulated
    }

    pub fn topology(&self) -> &Topology {
        self.topology.as_ref().unwrap_or_else(|| Topology::current())
    }

    fn homes(&self) -> &[Home] {
        let map = self.map.get_or_init(|| {
            let topology = self.topology();
            let home = |cpu| Home { cpu, node: topology.node_of(cpu).unwrap_or(0) };
            let ranks = (0..cpu_id_limit(topology)).map(|_| OnceLock::new()).collect();
            Map { homes: topology.placement().into_iter().map(home).collect(), ranks }
        });
        &map.homes
    }

    pub fn home(&self, worker: usize) -> Home {
        let homes = self.homes();
        homes[worker % homes.len()]
    }

    /// Finds out how far CPUs are from each other, unless the process is too young to repay that or
    /// another thread is at it. Until then all are equally near.
    pub fn detect_in_time(&self) {
        static BUSY: AtomicBool = AtomicBool::new(false);
        if self.map.get().is_none() && exact_nanos() >= DETECT_AFTER && !BUSY.swap(true, Relaxed) {
            self.homes();
            BUSY.store(false, Relaxed);
        }
    }

    /// The indices of that many workers, those of one node together.
    pub fn workers_by_node(&self, workers: usize) -> Vec<usize> {
        let mut workers: Vec<usize> = (0..workers).collect();
        workers.sort_by_key(|&worker| self.home(worker).node);
        workers
    }

    /// As `home`, but never the cause of a detection.
    pub fn known_home(&self, worker: usize) -> usize {
        self.map.get().map_or(UNKNOWN, |map| map.homes[worker % map.homes.len()].cpu)
    }

    /// How far other CPUs are from this one: a [`Distance`], and past `REMOTE` the order of other
    /// nodes. Never the cause of a detection.
    pub fn ranks_from(&self, cpu: usize) -> impl Fn(usize) -> u8 {
        let fill = || {
            let topology = self.topology();
            let known = |cpu| topology.node_of(cpu).is_some();
            let rank = |to| if known(cpu) && known(to) { topology.rank(cpu, to) } else { UNRANKED };
            (0..cpu_id_limit(topology)).map(rank).collect()
        };
        let row = self.map.get().and_then(|map| Some(map.ranks.get(cpu)?.get_or_init(fill)));
        move |to| row.and_then(|row| row.get(to).copied()).unwrap_or(UNRANKED)
    }

    /// A key that sorts the CPUs of a node together, and among them those that share each cache.
    pub fn neighbourhood(&self, cpu: usize) -> [usize; 4] {
        let (rank_of, limit) =
            (self.ranks_from(cpu), self.map.get().map_or(0, |it| it.ranks.len()));
        let is_known = |to: &usize| self.topology().node_of(*to).is_some();
        let lowest_within = |it| (0..limit).filter(|&to| rank_of(to) <= it as u8).find(is_known);
        [Distance::Node, Distance::L3, Distance::L2, Distance::Core]
            .map(|it| lowest_within(it).unwrap_or(0))
    }

    /// Where the calling thread is, given its index if it is a worker.
    #[inline]
    pub fn locate(&self, worker: Option<usize>) -> usize {
        if self.simulated {
            worker.map_or(UNKNOWN, |worker| self.home(worker).cpu)
        } else {
            os::current_cpu().filter(|_| !MODELLED).unwrap_or(UNKNOWN)
        }
    }

    fn cpus_of_node(&self, node: usize) -> Vec<usize> {
        self.homes().iter().filter(|home| home.node == node).map(|home| home.cpu).collect()
    }

    fn mask(&self, worker: Option<usize>) -> Vec<usize> {
        match (self.binding, worker) {
            (Binding::Cpu, Some(worker)) => vec![self.home(worker).cpu],
            (Binding::Node, Some(worker)) => self.cpus_of_node(self.home(worker).node),
            (Binding::None, _) => Topology::current().cpus().to_vec(),
            _ => self.topology().cpus().to_vec(),
        }
    }

    /// Puts a new thread of the pool in its place. A refused binding only costs speed.
    pub fn settle(&self, worker: Option<usize>, started_by_bound_thread: bool) {
        self.topology.as_ref().inspect(|_| _ = self.homes());
        if self.binding != Binding::None || started_by_bound_thread {
            os::pin_current_thread(&self.mask(worker));
            BOUND.set(self.binding != Binding::None);
        }
    }

    /// The mask that would keep a worker on its node, unless it has one already or no real node.
    pub fn cpus_to_hold(&self, worker: usize) -> Option<Vec<usize>> {
        let may_drift = !self.simulated && matches!(self.binding, Binding::None | Binding::Pool);
        may_drift.then(|| self.cpus_of_node(self.home(worker).node))
    }

    /// Moves the calling thread from the CPU `here` to another that it may use on the same node.
    pub fn move_off(&self, here: usize) {
        let (mut cpus, rank_of) = (os::thread_cpus().unwrap_or_default(), self.ranks_from(here));
        cpus.retain(|&cpu| cpu != here && rank_of(cpu) < REMOTE);
        if !cpus.is_empty() && may_move_threads() {
            os::while_pinned(&cpus, || ());
        }
    }

    /// Moves the calling thread from the CPU `here` to a node, and leaves it as free as it was. It
    /// lands on `cpu`, if given.
    pub fn move_to(&self, node: usize, cpu: Option<usize>, here: usize) {
        if self.topology().node_of(here).is_some_and(|current| current != node) {
            os::while_pinned(&cpu.map_or_else(|| self.cpus_of_node(node), |cpu| vec![cpu]), || ());
        }
    }
}
