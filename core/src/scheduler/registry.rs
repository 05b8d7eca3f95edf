//! The state that a pool's threads share, and its lifetime.

use super::barrier::Barrier;
use super::clock::Birth;
use super::counters::Counters;
use super::guests::Guests;
use super::job::Job;
use super::lanes::{Lanes, Order};
use super::layout::{self, Layout};
use super::lineage::Node;
use super::member::{Member, Status};
use super::process;
use super::roster::{Roster, Worker};
use super::sync::{Arc, AtomicBool, AtomicUsize, JoinHandle, Mutex, Relaxed};
use super::thread::{Role, Thread};
use super::unwind::Payload;
use super::wake::Urgency;
use crossbeam_utils::CachePadded;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

/// The most CPUs that Linux can be built for.
pub(crate) const MAX_THREADS: usize = 8192;

const DEFAULT_EXTRA_THREADS: usize = 256;

pub(super) type Handler<T> = Option<Arc<dyn Fn(T) + Send + Sync>>;

/// What a pool is told when it is made.
#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub(crate) layout: Layout,
    pub(crate) stack_size: Option<usize>,
    pub(crate) panic_handler: Handler<Payload>,
    pub(crate) start_handler: Handler<usize>,
    pub(crate) exit_handler: Handler<usize>,
    /// Whether work must run on the pool's own threads, never on a caller.
    pub(crate) own_threads_only: bool,
    /// Whether the pool starts its workers itself, as they are first needed.
    pub(crate) start_on_demand: bool,
    /// Whether worker 0 is the thread that built the pool.
    pub(crate) adopts_builder: bool,
    /// Whether `spawn` is `spawn_fifo`.
    pub(crate) fifo: bool,
    pub(crate) max_wait: Option<Duration>,
    pub(crate) max_extra_threads: Option<usize>,
}

pub(crate) struct Registry {
    pub(super) settings: Settings,
    pub(super) barrier: Barrier,
    /// Whether the thread that made the pool had a mask that its workers must not inherit.
    pub(super) made_by_bound_thread: bool,
    pub(super) workers: Box<[Arc<Member>]>,
    pub(super) guests: Guests,
    pub(super) inbox: CachePadded<Inbox>,
    /// One for each node that has a worker; made when first used.
    node_inboxes: OnceLock<Vec<(usize, Inbox)>>,
    pub(super) roster: CachePadded<Roster>,
    /// Workers that are awake and looking for any work.
    pub(super) searching: CachePadded<AtomicUsize>,
    /// Set by callers and cleared by the watcher, which so learns that the pool is in use.
    pub(super) used: AtomicBool,
    /// Set once a worker is known to have a thread.
    pub(super) staffed: AtomicBool,
    /// When the last barrier was issued, in nanoseconds of the pool's age.
    pub(super) last_barrier: CachePadded<AtomicU64>,
    pub(super) threads: Mutex<Vec<JoinHandle<()>>>,
    generation: usize,
    /// Its successor in a forked child.
    heir: OnceLock<Arc<Self>>,
    /// One for the pool's handle and one for each unfinished detached job.
    pub(super) leases: CachePadded<AtomicUsize>,
    /// One for each worker, then one for all guests.
    counters: Box<[CachePadded<Counters>]>,
    born: Birth,
}

/// Jobs from threads that have no lanes in this pool.
#[derive(Default)]
pub(super) struct Inbox {
    lanes: Mutex<Lanes>,
    occupied: AtomicBool,
}

impl Inbox {
    pub(super) fn is_occupied(&self) -> bool {
        self.occupied.load(Relaxed)
    }

    pub(super) fn with<R>(&self, f: impl FnOnce(&mut Lanes) -> R) -> R {
        let mut lanes = self.lanes.lock();
        let result = f(&mut lanes);
        if self.is_occupied() == lanes.is_empty() {
            self.occupied.store(!lanes.is_empty(), Relaxed);
        }
        result
    }
}

impl Registry {
    /// Unless the workers start on demand, the caller must have `run_worker` called for each.
    pub(crate) fn new(threads: usize, settings: Settings) -> Arc<Self> {
        process::watch_for_forks();
        Self::with_barrier(threads, settings, Barrier::get())
    }

    pub(super) fn with_barrier(threads: usize, settings: Settings, barrier: Barrier) -> Arc<Self> {
        let worker = if settings.start_on_demand { Worker::Unstarted } else { Worker::Active };
        let workers: Box<[Arc<Member>]> =
            (0..threads).map(Member::of_worker).map(Arc::new).collect();
        // A thread that is still starting will look in its own lanes first.
        let starting = workers.iter().skip(usize::from(settings.adopts_builder));
        starting.for_each(|member| member.on_call.store(worker == Worker::Active, Relaxed));
        let most_spares = settings.max_extra_threads.unwrap_or(DEFAULT_EXTRA_THREADS);
        Arc::new(Self {
            settings,
            barrier,
            made_by_bound_thread: layout::current_thread_is_bound(),
            workers,
            guests: Guests::default(),
            inbox: CachePadded::default(),
            node_inboxes: OnceLock::new(),
            roster: CachePadded::new(Roster::new(threads, worker, most_spares)),
            searching: CachePadded::default(),
            used: AtomicBool::new(false),
            staffed: AtomicBool::new(false),
            last_barrier: CachePadded::default(),
            threads: Mutex::default(),
            generation: process::generation(),
            heir: OnceLock::new(),
            leases: CachePadded::new(AtomicUsize::new(1)),
            counters: (0..=threads).map(|_| CachePadded::default()).collect(),
            born: Birth::now(),
        })
    }

    #[inline]
    pub(crate) fn is_of_this_process(&self) -> bool {
        self.generation == process::generation()
    }

    /// This pool or, in a forked child, a fresh one with its settings.
    #[inline]
    pub(crate) fn live(self: &Arc<Self>) -> &Arc<Self> {
        if self.is_of_this_process() { self } else { self.heir() }
    }

    #[cold]
    fn heir(&self) -> &Arc<Self> {
        let make = || {
            let settings = self.settings.clone();
            let settings = Settings { start_on_demand: true, adopts_builder: false, ..settings };
            Self::with_barrier(self.num_threads(), settings, self.barrier.renewed())
        };
        self.heir.get_or_init(make).live()
    }

    pub(crate) fn num_threads(&self) -> usize {
        self.workers.len()
    }

    pub(crate) fn stack_size(&self) -> Option<usize> {
        self.settings.stack_size
    }

    pub(crate) fn age_nanos(&self) -> u64 {
        self.born.age_nanos()
    }

    pub(crate) fn all_counters(&self) -> impl Iterator<Item = &Counters> {
        self.counters.iter().map(|counters| &**counters)
    }

    pub(super) fn counters(&self, role: Role) -> &Counters {
        &self.counters[role.worker_index().unwrap_or(self.workers.len())]
    }

    pub(super) fn node_inbox(&self, node: usize) -> &Inbox {
        let make = || self.staffed_nodes().into_iter().map(|it| (it, Inbox::default())).collect();
        let mut inboxes = self.node_inboxes.get_or_init(make).iter();
        &inboxes.find(|(it, _)| *it == node).expect("the node has a worker").1
    }

    /// The nodes that have jobs waiting, with their inboxes.
    pub(super) fn occupied_node_inboxes(&self) -> impl Iterator<Item = &(usize, Inbox)> {
        self.node_inboxes.get().into_iter().flatten().filter(|(_, inbox)| inbox.is_occupied())
    }

    /// Every member's status together. Jobs in the inbox count as detached: they too need a thread
    /// of the pool.
    pub(super) fn overall_status(&self) -> Status {
        let outside = Status::JOBS.with(Status::DETACHED);
        let inbox = if self.inbox.is_occupied() { outside } else { Status::default() };
        self.guests.with(|guests| {
            self.workers.iter().chain(guests).fold(inbox, |all, member| all.with(member.status()))
        })
    }

    /// Queues a job in this thread's lanes if it works here, and in the inbox if not.
    #[inline]
    pub(super) fn push(self: &Arc<Self>, node: Option<&Arc<Node>>, order: Order, job: Job) {
        Thread::with_current(|thread| {
            let has_lanes = |thread: &&Thread| {
                thread.works_in(self) && (node.is_some() || thread.role != Role::Caller)
            };
            let Some(thread) = thread.filter(has_lanes) else {
                return self.push_outside(node, job);
            };
            if let Some(node) = node {
                // A lane that stays occupied stays attended.
                if thread.lock().lanes.push(Some(node), order, job) {
                    thread.seat_self();
                    self.notify(Urgency::Now, Some(node), thread.locate());
                }
            } else {
                thread.lock().lanes.push(None, order, self.stamped(job));
                self.notify(Urgency::Now, None, thread.locate());
                self.post_sentry();
            }
        });
    }

    pub(super) fn push_outside(self: &Arc<Self>, node: Option<&Arc<Node>>, job: Job) {
        self.inbox.with(|lanes| lanes.push_arrival(node, self.stamped(job)));
        self.notify(Urgency::Now, node.map(|node| &**node), self.settings.layout.locate(None));
        self.post_sentry();
    }

    pub(super) fn stamped(&self, mut job: Job) -> Job {
        if self.settings.max_wait.is_some() {
            job.arrival = self.age_nanos();
        }
        job
    }

    /// Sends each worker its own job. The job of a worker whose thread was refused is handed back.
    pub(super) fn send_to_all(
        self: &Arc<Self>,
        node: Option<&Arc<Node>>,
        job_for: impl Fn(usize) -> Job,
    ) -> Vec<Job> {
        self.forgive_refusals();
        let mut undelivered = Vec::new();
        for (index, member) in self.workers.iter().enumerate() {
            let job = job_for(index);
            // Held throughout, so that a worker that resigns meanwhile finds its mail.
            let mut state = member.lock();
            let mut roster = self.roster.lock();
            if roster.seats[index].worker == Worker::Unstarted {
                self.prestart(&mut roster, index);
            }
            if roster.seats[index].worker == Worker::Gone {
                undelivered.push(job);
            } else {
                state.mail.push(node, Order::OldestFirst, job);
                drop((roster, state));
                // For a worker that is asleep in a wait.
                member.parker.unpark();
            }
        }
        // The roster's lock orders this against a worker on its way to sleep, which then looks again.
        self.wake_addressees();
        undelivered
    }
}
