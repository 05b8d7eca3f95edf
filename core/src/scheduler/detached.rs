//! Jobs that nothing waits for, and the end of a pool.

use super::cancel::Watch;
use super::job::{Job, Label};
use super::lanes::Order;
use super::registry::Registry;
use super::roster::Worker;
use super::sync::{AcqRel, Acquire, Arc, JoinHandle, Relaxed};
use super::thread::Thread;
use super::unwind::{PanicHandler, report_panic};

/// Added to the count of leases once the last has gone, so that a later one revives nothing.
const ENDED: usize = 1 << (usize::BITS - 1);

/// Keeps a pool's workers from ending.
pub(crate) struct Lease(Arc<Registry>);

impl Lease {
    pub(crate) fn new(registry: &Arc<Registry>) -> Self {
        registry.leases.fetch_add(1, Relaxed);
        Self(Arc::clone(registry))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.let_go();
    }
}

fn run_in_place(job: Job) {
    Thread::with_any(|thread| thread.call(|| Watch::ignore(|| job.run())));
}

impl Registry {
    /// The order of `spawn`, as against `spawn_fifo`.
    pub(crate) fn spawn_order(&self) -> Order {
        if self.settings.fifo { Order::OldestFirst } else { Order::NewestFirst }
    }

    /// Queues a job that nothing waits for. With no thread to run it, or inside `sequential`, it
    /// runs here and now.
    pub(crate) fn spawn(self: &Arc<Self>, order: Order, f: impl FnOnce() + Send + 'static) {
        self.spawn_labelled(order, Label::NONE, f);
    }

    /// As `spawn`, with a label by which `run_labelled` finds the job again.
    pub(crate) fn spawn_labelled(
        self: &Arc<Self>,
        order: Order,
        label: Label,
        f: impl FnOnce() + Send + 'static,
    ) {
        let mut job = self.detach(f);
        job.label = label;
        if self.would_queue() { self.push(None, order, job) } else { run_in_place(job) }
    }

    /// Queues a job behind everything else, and never runs it in place if it can help it.
    pub(crate) fn spawn_last(self: &Arc<Self>, f: impl FnOnce() + Send + 'static) {
        let job = self.detach(f);
        if self.has_a_worker() { self.push_outside(None, job) } else { run_in_place(job) }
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
        self.send_to_all(None, job_for).into_iter().for_each(run_in_place);
    }

    /// Makes a job that keeps the pool alive and reports its own panic.
    pub(super) fn detach(self: &Arc<Self>, f: impl FnOnce() + Send + 'static) -> Job {
        let lease = Lease::new(self);
        Job::new(move || report_panic(lease.0.panic_handler(), f))
    }

    pub(crate) fn panic_handler(&self) -> &PanicHandler {
        &self.settings.panic_handler
    }

    /// Gives up one lease: the pool's handle holds the first. The threads end after the last.
    pub(crate) fn let_go(&self) {
        // Release pairs with `is_ending`. A lease taken in between ends the pool in its turn.
        let was_last = self.leases.fetch_sub(1, AcqRel) == 1
            && self.leases.compare_exchange(0, ENDED, AcqRel, Relaxed).is_ok();
        if was_last && self.is_of_this_process() {
            self.guests.with(|guests| {
                self.workers.iter().chain(guests).for_each(|member| member.parker.unpark());
            });
        }
    }

    pub(super) fn is_ending(&self) -> bool {
        // Pairs with `let_go`: exit handlers see what the last job wrote.
        self.leases.load(Acquire) >= ENDED
    }

    /// Keeps a thread's handle for `join_threads`.
    pub(crate) fn keep_thread(&self, thread: JoinHandle<()>) {
        let mut threads = self.threads.lock();
        // Spares come and go. Pruning only when full keeps this linear.
        #[cfg(not(nearfork_loom))]
        if threads.len() == threads.capacity() {
            threads.retain(|thread| !thread.is_finished());
        }
        threads.push(thread);
    }

    /// Waits, after the handle's `let_go`, until every job has run and every thread has ended. A job
    /// of this pool cannot outwait itself, and returns at once.
    pub(crate) fn join_threads(&self) {
        if let Some(Some(between_jobs)) =
            Thread::with_inside(|thread| thread.works_in(self).then(|| thread.is_between_jobs()))
        {
            if !between_jobs {
                return;
            }
            Thread::with_inside(Thread::work_to_the_end);
        }
        super::blocking(|| {
            let mut roster = self.roster.lock();
            let first_own = usize::from(self.settings.adopts_builder);
            let is_running = |worker| matches!(worker, Worker::Idle | Worker::Active);
            while roster.seats[first_own..].iter().any(|seat| is_running(seat.worker)) {
                roster.await_change();
            }
            drop(roster);
            let next = || self.threads.lock().pop();
            // A thread that panicked has aborted the process.
            std::iter::from_fn(next).for_each(|thread| _ = thread.join());
        });
    }
}

impl Thread {
    /// Runs a labelled job now, if it is among the first or last that this thread has queued. Were
    /// its work done behind its back, a recursion of submit and join would pile such jobs up.
    pub(crate) fn run_labelled(&self, label: Label) {
        let job = self.lock().lanes.pop_labelled(label);
        job.into_iter().for_each(Job::run);
    }
}
