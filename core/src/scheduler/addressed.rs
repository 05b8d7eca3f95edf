//! Jobs that are meant for one worker, or for one node.

use super::job::Job;
use super::lanes::Order;
use super::layout::REMOTE;
use super::lineage::{self, Node};
use super::member::Member;
use super::registry::Registry;
use super::spare::Duty;
use super::sync::Arc;
use super::thread::{Role, Thread};
use super::wake::Urgency;
use crate::topology::os;

/// Undoes the system's moving of a worker in the middle of a `with_affinity` loop.
pub(crate) fn stay_home() {
    Thread::with_inside(|thread| thread.with_lineage(|node| thread.go_home_for(node)));
}

/// Runs `f`, which must start no thread, where the system cannot move this worker off its node.
pub(crate) fn held_at_home(f: impl FnOnce()) {
    let cpus = Thread::with_inside(|thread| {
        let layout = &thread.registry.settings.layout;
        let worker = thread.role.worker_index().filter(|_| !thread.adopted.get())?;
        layout.cpus_to_hold(worker)
    });
    match cpus.flatten() {
        Some(cpus) => os::while_pinned(&cpus, f),
        None => f(),
    }
}

impl Registry {
    /// The workers' indices, those of one node together.
    pub(super) fn workers_by_node(&self) -> Vec<usize> {
        let mut workers: Vec<usize> = (0..self.num_threads()).collect();
        workers.sort_by_key(|&worker| self.settings.layout.home(worker).node);
        workers
    }

    /// Queues jobs in a worker's lanes. Others may steal them only once that worker is busy.
    pub(super) fn reserve(
        self: &Arc<Self>,
        worker: usize,
        node: &Arc<Node>,
        jobs: impl Iterator<Item = Job>,
    ) {
        let member = &self.workers[worker];
        member.lock().lanes.reserve(node, jobs);
        let mut roster = self.roster.lock();
        let seat = &roster.seats[worker];
        if seat.is_wakeable() && seat.is_free() && self.activate(&mut roster, worker) {
            drop(roster);
            member.parker.unpark();
        }
    }

    /// The nodes that are home to a worker, in order.
    pub(crate) fn staffed_nodes(&self) -> Vec<usize> {
        let node_of = |worker| self.settings.layout.home(worker).node;
        let mut nodes: Vec<usize> = self.workers_by_node().into_iter().map(node_of).collect();
        nodes.dedup();
        nodes
    }

    /// Queues a detached job for the workers of a node, which must have some.
    pub(crate) fn spawn_on_node(self: &Arc<Self>, node: usize, f: impl FnOnce() + Send + 'static) {
        if self.staffed_nodes().len() == 1 || !self.would_queue() {
            return self.spawn(Order::OldestFirst, f);
        }
        let job = self.detach(move || {
            Thread::with_inside(|thread| thread.go_to(node));
            f();
        });
        self.node_inbox(node).with(|lanes| lanes.push_arrival(None, self.stamped(job)));
        self.wake_for_node(node);
        self.post_sentry();
        self.rescue();
    }

    /// Wakes a sleeping worker of a node, or else a stand-in. A worker that is awake looks in the
    /// node's inbox after each job and, ordered by the roster's lock, before it sleeps.
    pub(super) fn wake_for_node(self: &Arc<Self>, node: usize) {
        let mut roster = self.roster.lock();
        let at_home = |worker: &usize| self.settings.layout.home(*worker).node == node;
        for worker in (0..self.num_threads()).filter(at_home) {
            if roster.seats[worker].is_wakeable() && self.activate(&mut roster, worker) {
                drop(roster);
                return self.workers[worker].parker.unpark();
            }
        }
        if roster.spares.stand_in_is_due() {
            self.engage(&mut roster, Duty::StandIn);
        }
    }
}

impl Thread {
    /// Notes where this thread is now, and returns it.
    #[inline]
    pub(super) fn locate(&self) -> usize {
        let cpu = self.registry.settings.layout.locate(self.role.worker_index());
        self.member.place.set(cpu);
        cpu
    }

    /// Moves a worker that has drifted off its node back, if `node` is a `with_affinity` loop's work.
    pub(super) fn go_home_for(&self, node: Option<&Node>) {
        if let (Role::Worker(index), Some(_)) = (self.role, lineage::homebound(node))
            && !self.adopted.get()
        {
            self.registry.settings.layout.move_home(index, self.locate());
        }
    }

    /// Moves this thread to a node, unless it is one of the program's own.
    fn go_to(&self, node: usize) {
        if !self.is_caller() && !self.adopted.get() {
            self.registry.settings.layout.move_to(node, self.locate());
        }
    }

    /// Whether both would do a `with_affinity` loop's work on one node, wherever they are now.
    pub(super) fn shares_a_home_with(&self, other: &Member) -> bool {
        let layout = &self.registry.settings.layout;
        let home = |member: &Member| {
            member.worker.map_or_else(|| member.place.get(), |worker| layout.known_home(worker))
        };
        layout.ranks_from(home(&self.member)).to(home(other)) < REMOTE
    }

    /// Gives each worker its share of `parts` numbered jobs: the same share every time, and to the
    /// workers of one node adjacent ones. A caller takes the share of the seat that it counts
    /// against, unless that belongs on another node.
    pub(super) fn deal(&self, node: &Arc<Node>, parts: usize, job_for: &dyn Fn(usize) -> Job) {
        self.locate();
        self.seat_self();
        let own_seat = self.role.worker_index().or_else(|| self.lock().seat);
        let workers = self.registry.workers_by_node();
        let start = |turn: usize| (turn * parts).div_ceil(workers.len());
        let mut own_share = 0..0;
        for (turn, &worker) in workers.iter().enumerate() {
            let share = start(turn)..start(turn + 1);
            if own_seat == Some(worker) && self.shares_a_home_with(&self.registry.workers[worker]) {
                own_share = share;
            } else if !share.is_empty() {
                self.registry.reserve(worker, node, share.map(job_for));
            }
        }
        // For the shares of workers that are busy or asleep in a wait.
        self.registry.notify(Urgency::Lazy, Some(node), self.locate());
        if !own_share.is_empty() {
            self.lock().lanes.reserve(node, own_share.clone().map(job_for));
        }
        // It starts one part at once. Whoever was just woken may have gone back to sleep since.
        if own_share.len() > 1 {
            self.registry.notify(Urgency::Lazy, Some(node), self.locate());
        }
    }
}
