//! The state that a pool's threads share, and its lifetime.

use super::barrier::Barrier;
use super::counters::Counters;
use super::guests::Guests;
use super::job::Job;
use super::lanes::{Lanes, Order};
use super::lineage::Node;
use super::member::{Member, Status};
use super::layout::{self, Layout};
use super::roster::{Roster, Worker};
use super::sync::{AcqRel, Acquire, Arc, AtomicBool, AtomicUsize, Mutex, Relaxed};
use super::thread::{Role, Thread};
use super::unwind::{Payload, abort_on_panic, catch};
use super::wake::Urgency;
use crossbeam_utils::CachePadded;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::time::Instant;

/// The most CPUs that Linux can be built for.
pub(crate) const MAX_THREADS: usize = 8192;

type Handler<T> = Option<Box<dyn Fn(T) + Send + Sync>>;

/// What a pool is told when it is made.
#[derive(Default)]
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
    /// One for the pool's handle and one for each unfinished detached job.
    reasons_to_live: CachePadded<AtomicUsize>,
    /// One for each worker, then one for all guests.
    counters: Box<[CachePadded<Counters>]>,
    born: Instant,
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
        Self::with_barrier(threads, settings, Barrier::get())
    }

    pub(super) fn with_barrier(threads: usize, settings: Settings, barrier: Barrier) -> Arc<Self> {
        let worker = if settings.start_on_demand { Worker::Unstarted } else { Worker::Active };
        Arc::new(Self {
            settings,
            barrier,
            made_by_bound_thread: layout::current_thread_is_bound(),
            workers: (0..threads).map(|_| Arc::default()).collect(),
            guests: Guests::default(),
            inbox: CachePadded::default(),
            node_inboxes: OnceLock::new(),
            roster: CachePadded::new(Roster::new(threads, worker)),
            searching: CachePadded::default(),
            used: AtomicBool::new(false),
            staffed: AtomicBool::new(false),
            last_barrier: CachePadded::default(),
            reasons_to_live: CachePadded::new(AtomicUsize::new(1)),
            counters: (0..=threads).map(|_| CachePadded::default()).collect(),
            born: Instant::now(),
        })
    }

    pub(crate) fn num_threads(&self) -> usize {
        self.workers.len()
    }

    pub(crate) fn stack_size(&self) -> Option<usize> {
        self.settings.stack_size
    }

    pub(crate) fn age_nanos(&self) -> u64 {
        self.born.elapsed().as_nanos() as u64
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
        let announce = |place| self.notify(Urgency::Now, node.map(|node| &**node), place);
        Thread::with_current(|thread| {
            let has_lanes = |thread: &&Thread| {
                thread.works_in(self) && (node.is_some() || thread.role != Role::Caller)
            };
            match thread.filter(has_lanes) {
                Some(thread) => {
                    let opened = thread.lock().lanes.push(node, order, job);
                    if opened {
                        thread.seat_self();
                    }
                    // A lane that stays occupied stays attended, but only lazily.
                    if opened || node.is_none() {
                        announce(thread.locate());
                    }
                }
                None => {
                    self.inbox.with(|lanes| lanes.push(node, Order::OldestFirst, job));
                    announce(self.settings.layout.locate(None));
                }
            }
        });
    }

    /// Sends each worker its own job. The job of a worker whose thread was refused is handed back.
    pub(super) fn send_to_all(
        self: &Arc<Self>,
        node: Option<&Arc<Node>>,
        job_for: impl Fn(usize) -> Job,
    ) -> Vec<Job> {
        let gone: Vec<bool> = {
            let mut roster = self.roster.lock();
            let is_gone = |index: usize| {
                if roster.seats[index].worker == Worker::Unstarted {
                    self.prestart(&mut roster, index);
                }
                roster.seats[index].worker == Worker::Gone
            };
            (0..self.workers.len()).map(is_gone).collect()
        };
        let mut undelivered = Vec::new();
        for (index, member) in self.workers.iter().enumerate() {
            if gone[index] {
                undelivered.push(job_for(index));
            } else {
                member.lock().mail.push(node, Order::OldestFirst, job_for(index));
                // For a worker that is asleep in a wait.
                member.parker.unpark();
            }
        }
        // The roster's lock orders this against a worker on its way to sleep, which then looks again.
        self.wake_addressees();
        undelivered
    }

    /// Queues a job that nothing waits for. With no thread to run it, or inside `sequential`, it
    /// runs here and now.
    pub(crate) fn spawn(self: &Arc<Self>, order: Order, f: impl FnOnce() + Send + 'static) {
        let job = self.detach(f);
        if self.would_queue() { self.push(None, order, job) } else { job.run() }
    }

    pub(super) fn would_queue(self: &Arc<Self>) -> bool {
        Thread::with_inside(Thread::is_sequential) != Some(true) && self.has_a_worker()
    }

    /// Runs `f` on every worker, with its index, and does not wait.
    pub(crate) fn spawn_broadcast(self: &Arc<Self>, f: impl Fn(usize) + Send + Sync + 'static) {
        let f = Arc::new(f);
        let job_for = |index| {
            let f = Arc::clone(&f);
            self.detach(move || f(index))
        };
        self.send_to_all(None, job_for).into_iter().for_each(Job::run);
    }

    /// Makes a job that keeps the pool alive and reports its own panic.
    pub(super) fn detach(self: &Arc<Self>, f: impl FnOnce() + Send + 'static) -> Job {
        self.reasons_to_live.fetch_add(1, Relaxed);
        let registry = Arc::clone(self);
        Job::new(move || {
            registry.report_panic(f);
            registry.let_go();
        })
    }

    /// Runs `f` and passes its panic to the handler. Without a handler the process ends.
    pub(super) fn report_panic(&self, f: impl FnOnce()) {
        if let Err(payload) = catch(f) {
            abort_on_panic(|| match &self.settings.panic_handler {
                Some(handler) => handler(payload),
                None => std::panic::resume_unwind(payload),
            });
        }
    }

    /// Gives up one reason to live. The workers end after the last.
    pub(crate) fn let_go(&self) {
        // Release pairs with `is_ending`.
        if self.reasons_to_live.fetch_sub(1, AcqRel) == 1 {
            self.workers.iter().for_each(|member| member.parker.unpark());
        }
    }

    pub(super) fn is_ending(&self) -> bool {
        // Pairs with `let_go`: exit handlers see what the last job wrote.
        self.reasons_to_live.load(Acquire) == 0
    }
}
