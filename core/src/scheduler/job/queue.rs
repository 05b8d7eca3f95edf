//! Queues of jobs, one for each scope, so that a waiter finds its descendants among strangers.
//!
//! Each thread has a set of queues under its own lock, and each pool one for jobs from outside.
//! A queue, not a job, holds its scope open: spawning into an existing queue writes nothing shared.

use super::{Ancestry, Job, Label, Latch, LatchGuard};
use crate::scheduler::sys::{Arc, Moment};
use crate::scheduler::tuning::{LABEL_REACH, MAX_BATCH, MAX_KEPT};
use std::collections::VecDeque;

/// The order in which a thread runs the jobs that it spawned. Thieves take the oldest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    NewestFirst,
    OldestFirst,
}

/// Jobs that one latch waits for or, with no guard, detached ones. Never empty while in a set.
pub struct Queue {
    guard: Option<LatchGuard>,
    order: Order,
    jobs: VecDeque<Job>,
    /// When the queue was opened or last stolen from.
    since: Moment,
    /// Whether its jobs are meant for the thread whose queues these are.
    reserved: bool,
}

impl Queue {
    fn new(guard: Option<LatchGuard>, order: Order, jobs: VecDeque<Job>) -> Self {
        // Detached jobs are ripe at once, which spares them the clock.
        let since = if guard.is_some() { Moment::now() } else { Moment::default() };
        Self { guard, order, jobs, since, reserved: false }
    }

    /// One or more jobs that are meant for the thread that is given the queue.
    pub fn reserved(latch: &Arc<Latch>, jobs: impl Iterator<Item = Job>) -> Self {
        let guard = Some(LatchGuard::new(latch));
        Self { reserved: true, ..Self::new(guard, Order::OldestFirst, jobs.collect()) }
    }

    pub fn latch(&self) -> Option<&Latch> {
        self.guard.as_ref().map(|guard| &**guard.latch())
    }

    pub fn ancestry(&self) -> Ancestry {
        self.guard.as_ref().map(|guard| Arc::clone(guard.latch()))
    }

    pub fn is_reserved(&self) -> bool {
        self.reserved
    }

    pub fn has_aged(&self, nanos: u64) -> bool {
        self.since.has_aged(nanos)
    }

    /// When its oldest job was queued.
    pub fn arrival(&self) -> u64 {
        self.jobs.front().map_or(0, |job| job.arrival)
    }

    #[inline]
    fn belongs_to(&self, latch: Option<&Arc<Latch>>) -> bool {
        self.latch().map(std::ptr::from_ref) == latch.map(Arc::as_ptr)
    }
}

/// A job taken from a queue.
pub struct Taken {
    pub job: Job,
    pub guard: Option<LatchGuard>,
    /// More jobs of the same latch, for the taker's own queues.
    pub batch: Option<Queue>,
    /// A broadcast job may be a stranger to its taker's wait, and so may its scope's other jobs.
    pub is_pinned: bool,
}

#[derive(Default)]
pub struct Queues {
    queues: VecDeque<Queue>,
    kept: VecDeque<Job>,
}

impl Queues {
    pub fn is_empty(&self) -> bool {
        self.queues.is_empty()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Queue> + ExactSizeIterator {
        self.queues.iter()
    }

    /// Queues a job, and returns whether that opened a queue.
    #[inline]
    pub fn push(&mut self, latch: Option<&Arc<Latch>>, order: Order, job: Job) -> bool {
        let is_its = |queue: &&mut Queue| queue.belongs_to(latch) && queue.order == order;
        let Some(queue) = self.queues.iter_mut().rfind(is_its) else {
            self.open(latch, order, job);
            return true;
        };
        queue.jobs.push_back(job);
        false
    }

    /// Queues a job from outside. A detached one joins only the newest queue, so it never overtakes.
    pub fn push_arrival(&mut self, latch: Option<&Arc<Latch>>, job: Job) {
        let is_its = |queue: &Queue| queue.guard.is_none() && queue.order == Order::OldestFirst;
        if latch.is_some() || self.queues.back().is_some_and(is_its) {
            self.push(latch, Order::OldestFirst, job);
        } else {
            self.open(None, Order::OldestFirst, job);
        }
    }

    fn open(&mut self, latch: Option<&Arc<Latch>>, order: Order, job: Job) {
        let mut jobs = std::mem::take(&mut self.kept);
        jobs.push_back(job);
        self.add(Queue::new(latch.map(LatchGuard::new), order, jobs));
    }

    pub fn add(&mut self, queue: Queue) {
        self.queues.push_back(queue);
    }

    pub fn take_all(&mut self) -> VecDeque<Queue> {
        std::mem::take(&mut self.queues)
    }

    /// The owner's next job in the queue at `index`.
    pub fn pop(&mut self, index: usize) -> Option<Taken> {
        let guard = self.queues.get(index)?.guard.clone();
        Some(Taken { job: self.pop_at(index)?, guard, batch: None, is_pinned: false })
    }

    /// The owner's next job of a latch on which it already has a guard.
    pub fn pop_held(&mut self, guard: &LatchGuard) -> Option<Job> {
        let index = self.queues.iter().rposition(|queue| queue.belongs_to(Some(guard.latch())))?;
        self.pop_at(index)
    }

    /// The detached job with this label, if it is near either end of its queue.
    pub fn pop_labelled(&mut self, label: Label) -> Option<Job> {
        let position = |queue: &Queue| {
            let last = queue.jobs.len() - 1;
            let mut from_both_ends = (0..=LABEL_REACH.min(last / 2)).flat_map(|it| [last - it, it]);
            from_both_ends.find(|&at| queue.jobs[at].label == label)
        };
        let mut detached =
            self.queues.iter().enumerate().rev().filter(|(_, it)| it.guard.is_none());
        let (index, at) = detached.find_map(|(index, queue)| Some((index, position(queue)?)))?;
        let job = self.queues[index].jobs.remove(at);
        self.close_if_empty(index);
        job
    }

    fn pop_at(&mut self, index: usize) -> Option<Job> {
        let queue = &mut self.queues[index];
        let job = match queue.order {
            Order::NewestFirst => queue.jobs.pop_back(),
            Order::OldestFirst => queue.jobs.pop_front(),
        };
        self.close_if_empty(index);
        job
    }

    /// Takes the oldest job of a queue and, from a scope if `in_bulk`, up to half of the others.
    pub fn steal(&mut self, index: usize, in_bulk: bool) -> Option<Taken> {
        let queue = self.queues.get_mut(index)?;
        let (job, guard) = (queue.jobs.pop_front()?, queue.guard.clone());
        let more = if in_bulk && guard.is_some() { MAX_BATCH.min(queue.jobs.len() / 2) } else { 0 };
        queue.since = Moment::now();
        let batch = (more > 0).then(|| queue.jobs.drain(..more).collect());
        let batch = batch.map(|jobs| Queue::new(guard.clone(), Order::OldestFirst, jobs));
        self.close_if_empty(index);
        Some(Taken { job, guard, batch, is_pinned: false })
    }

    fn close_if_empty(&mut self, index: usize) {
        if self.queues[index].jobs.is_empty()
            && let Some(queue) = self.queues.remove(index)
            && queue.jobs.capacity() <= MAX_KEPT
        {
            self.kept = queue.jobs;
        }
    }
}
