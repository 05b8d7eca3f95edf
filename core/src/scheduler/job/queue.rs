//! Queues of spawned jobs. A queue holds the jobs of one scope, or only detached jobs, so a waiting
//! thread can find the jobs that it may run without looking at the others.
//!
//! Each thread has a set of queues under its own lock, oldest first. Each of the pool's injectors
//! is such a set too. A scope's latch counts its non-empty queues, not its jobs, so a spawn into an
//! existing queue leaves that shared count alone.

use super::{AncestorFilter, Ancestry, Job, Label, Latch, LatchGuard};
use crate::scheduler::sys::{Arc, Moment};
use crate::scheduler::tuning::{FEW_QUEUES, LABEL_REACH, MAX_KEPT};
use std::cell::Cell;
use std::collections::VecDeque;

/// The order in which a thread runs the jobs that it spawned. Thieves take the oldest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    NewestFirst,
    OldestFirst,
}

/// The jobs of one latch or, if it has no guard, detached jobs. Among a thread's queues only the
/// newest may be empty, and only until `tidy` is called.
pub struct Queue {
    guard: Option<LatchGuard>,
    order: Order,
    jobs: VecDeque<Job>,
    /// When a thief first saw it, or last took a batch from it.
    seen: Cell<Option<Moment>>,
    /// Whether its jobs are meant for the thread whose queues these are.
    reserved: bool,
    /// Whether its thread has gone on to older work, which may wait for these jobs.
    skipped: bool,
    /// Shared with the batch that was last stolen from it, for as long as that is open. It is a hint.
    loan: Option<Arc<()>>,
    /// How many arms its thread had ever published when it was last added to. Those are older.
    after_arms: u64,
    /// A filter of its latch and those of all older queues. It may still hold latches whose queues
    /// have gone.
    ancestors: AncestorFilter,
}

impl Queue {
    #[inline]
    fn new(guard: Option<LatchGuard>, order: Order, jobs: VecDeque<Job>) -> Self {
        let (seen, reserved, skipped, loan, after_arms, ancestors) = Default::default();
        Self { guard, order, jobs, seen, reserved, skipped, loan, after_arms, ancestors }
    }

    /// One or more jobs that are meant for the thread that is given the queue.
    pub fn reserved(latch: &Arc<Latch>, jobs: impl Iterator<Item = Job>) -> Self {
        let guard = Some(LatchGuard::new(latch));
        Self { reserved: true, ..Self::new(guard, Order::OldestFirst, jobs.collect()) }
    }

    #[inline]
    pub fn latch(&self) -> Option<&Latch> {
        self.guard.as_ref().map(|guard| &**guard.latch())
    }

    pub fn ancestry(&self) -> Ancestry {
        self.guard.as_ref().map(|guard| Arc::clone(guard.latch()))
    }

    pub fn len(&self) -> usize {
        self.jobs.len()
    }

    /// Whether older jobs of it wait in a batch. Thieves must take those first, since each job may be
    /// waiting for its neighbour.
    pub fn has_lent_a_batch(&self) -> bool {
        let is_shared = |loan| Arc::strong_count(loan) > 1;
        self.order == Order::NewestFirst && self.loan.as_ref().is_some_and(is_shared)
    }

    pub fn is_reserved(&self) -> bool {
        self.reserved
    }

    /// Whether thieves have known of it for that long.
    pub fn has_been_seen_for(&self, nanos: u64) -> bool {
        let seen = self.seen.get().unwrap_or_else(Moment::now);
        self.seen.set(Some(seen));
        seen.has_aged(nanos)
    }

    /// Whether it was added to after the arm with this serial number was forked.
    pub fn is_newer_than(&self, arm: u64) -> bool {
        arm < self.after_arms
    }

    /// When its oldest job was queued.
    pub fn arrival(&self) -> u64 {
        self.jobs.front().map_or(0, |job| job.arrival)
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Job> {
        match self.order {
            Order::NewestFirst => self.jobs.pop_back(),
            Order::OldestFirst => self.jobs.pop_front(),
        }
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
    pub batch: Option<Box<Queue>>,
    /// Whether it is a broadcast job. Such a job, and the other jobs of its scope, may be unrelated
    /// to what the taker is waiting for.
    pub is_pinned: bool,
}

#[derive(Default)]
pub struct Queues {
    queues: VecDeque<Queue>,
    /// How many of them are detached, and how many skipped.
    detached: usize,
    skipped: usize,
    /// Empty buffers, for the next queues.
    kept: Vec<VecDeque<Job>>,
}

impl Queues {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.queues.is_empty()
    }

    #[inline]
    pub fn has_detached(&self) -> bool {
        self.detached > 0
    }

    #[inline]
    pub fn has_skipped(&self) -> bool {
        self.skipped > 0
    }

    /// Notes that the owner is passing over the queues after the last that `is_older`.
    #[inline]
    pub fn skip(&mut self, is_older: impl Fn(&Queue) -> bool) {
        let newer = self.queues.iter_mut().rev().take_while(|it| !is_older(it));
        for queue in newer.filter(|it| !it.skipped && !it.reserved) {
            (queue.skipped, self.skipped) = (true, self.skipped + 1);
        }
    }

    /// The owner's next job in the newest queue that it has skipped, with the rest of that queue.
    pub fn take_skipped(&mut self) -> Option<Taken> {
        let mut queue = self.remove(self.queues.iter().rposition(|queue| queue.skipped)?)?;
        let (job, guard) = (queue.pop()?, queue.guard.clone());
        let batch = (!queue.jobs.is_empty()).then(|| Box::new(queue));
        Some(Taken { job, guard, batch, is_pinned: false })
    }

    /// A filter of every latch that its jobs belong to.
    #[inline]
    pub fn ancestors(&self) -> AncestorFilter {
        self.queues.back().map_or_else(AncestorFilter::default, |queue| queue.ancestors)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Queue> + ExactSizeIterator {
        self.queues.iter()
    }

    /// Queues a job as the newest. `arms` is how many arms its thread has ever published. Returns
    /// whether that opened a queue.
    #[inline(always)]
    pub fn push(&mut self, latch: Option<&Arc<Latch>>, order: Order, job: Job, arms: u64) -> bool {
        let is_its =
            |it: &Queue| it.belongs_to(latch) && it.order == order && it.after_arms == arms;
        let opened =
            !self.queues.back().is_some_and(is_its) && self.make_newest(latch, order, arms);
        self.queues.back_mut().expect("there is a queue").jobs.push_back(job);
        opened
    }

    /// Puts a queue for such jobs last. Returns whether it had to open one.
    fn make_newest(&mut self, latch: Option<&Arc<Latch>>, order: Order, arms: u64) -> bool {
        let is_its = |queue: &Queue| queue.belongs_to(latch) && queue.order == order;
        self.tidy();
        // A queue of its own keeps the exact order of all jobs, for as long as queues are few.
        let may_have_one = latch.map_or(self.detached > 0, |latch| !latch.is_done());
        let joins =
            may_have_one && (order == Order::OldestFirst || self.queues.len() >= FEW_QUEUES);
        let older = joins.then(|| self.queues.iter().rposition(is_its)).flatten();
        let mut queue = older.and_then(|index| self.remove(index)).unwrap_or_else(|| {
            Queue::new(latch.map(LatchGuard::new), order, self.kept.pop().unwrap_or_default())
        });
        queue.after_arms = arms;
        self.add(queue);
        older.is_none()
    }

    /// Queues a job from outside. It joins only the newest queue, so it never overtakes.
    /// Returns how many jobs are before it in its queue.
    pub fn push_arrival(&mut self, latch: Option<&Arc<Latch>>, job: Job) -> usize {
        let is_its = |it: &&mut Queue| it.belongs_to(latch) && it.order == Order::OldestFirst;
        if let Some(queue) = self.queues.back_mut().filter(is_its) {
            queue.jobs.push_back(job);
            return queue.jobs.len() - 1;
        }
        let mut jobs = self.kept.pop().unwrap_or_default();
        jobs.push_back(job);
        self.add(Queue::new(latch.map(LatchGuard::new), Order::OldestFirst, jobs));
        0
    }

    #[inline]
    pub fn add(&mut self, mut queue: Queue) {
        queue.ancestors = self.ancestors().with(AncestorFilter::of(queue.latch()));
        self.detached += usize::from(queue.guard.is_none());
        self.skipped += usize::from(queue.skipped);
        self.queues.push_back(queue);
    }

    /// Adds jobs that were stolen. `arms` is as in `push`.
    pub fn add_batch(&mut self, batch: Queue, arms: u64) {
        self.add(Queue { after_arms: arms, ..batch });
    }

    #[inline]
    fn remove(&mut self, index: usize) -> Option<Queue> {
        let is_newest = index + 1 == self.queues.len();
        let queue = if is_newest { self.queues.pop_back() } else { self.queues.remove(index) }?;
        self.detached -= usize::from(queue.guard.is_none());
        self.skipped -= usize::from(queue.skipped);
        Some(queue)
    }

    pub fn take_all(&mut self) -> VecDeque<Queue> {
        (self.detached, self.skipped) = (0, 0);
        std::mem::take(&mut self.queues)
    }

    /// The owner's next job in the queue at `index`.
    pub fn pop(&mut self, index: usize) -> Option<Taken> {
        let guard = self.queues.get(index)?.guard.clone();
        Some(Taken { job: self.pop_at(index)?, guard, batch: None, is_pinned: false })
    }

    /// Takes the owner's next job of `latch`, or its next detached job, if one of its newest queues
    /// has one. It takes no guard, so the caller must wait for the latch or hold a guard of it.
    ///
    /// With `stay_open` the newest queue stays even if it is now empty. In a chain of jobs that
    /// each spawn the next, none then has to open a queue or notify sleepers.
    #[inline(always)]
    pub fn pop_of(&mut self, latch: Option<&Arc<Latch>>, stay_open: bool) -> Option<Job> {
        let is_next =
            |it: &&mut Queue| it.belongs_to(latch) && it.jobs.len() > usize::from(!stay_open);
        let Some(queue) = self.queues.back_mut().filter(is_next) else {
            return self.pop_near(latch);
        };
        if queue.jobs.len() == 1 {
            queue.seen.set(None);
        }
        queue.pop()
    }

    fn pop_near(&mut self, latch: Option<&Arc<Latch>>) -> Option<Job> {
        self.tidy();
        let reach = if latch.is_some() { FEW_QUEUES } else { 1 };
        let age = self.queues.iter().rev().take(reach).position(|it| it.belongs_to(latch))?;
        self.skip(|queue| queue.belongs_to(latch));
        self.pop_at(self.queues.len() - 1 - age)
    }

    /// Closes the queue that `pop_of` left open, unless it has been added to. Every method but
    /// `pop_of` and `push` expects that this has been done.
    #[inline]
    pub fn tidy(&mut self) {
        if self.queues.back().is_some_and(|newest| newest.jobs.is_empty()) {
            self.close_if_empty(self.queues.len() - 1);
        }
    }

    /// The oldest job of all, if it is of that latch. As `pop_of`, it takes no guard.
    pub fn pop_oldest_of(&mut self, latch: Option<&Arc<Latch>>) -> Option<Job> {
        let job = self.queues.front_mut().filter(|it| it.belongs_to(latch))?.jobs.pop_front();
        self.close_if_empty(0);
        job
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

    #[inline]
    fn pop_at(&mut self, index: usize) -> Option<Job> {
        let job = self.queues[index].pop();
        self.close_if_empty(index);
        job
    }

    /// Takes the oldest job of a queue. If the owner takes a scope's jobs from the other end, up to
    /// `more` of the older half come with it.
    pub fn steal(&mut self, index: usize, more: usize) -> Option<Taken> {
        let queue = self.queues.get_mut(index)?;
        let (job, guard) = (queue.jobs.pop_front()?, queue.guard.clone());
        let lends = guard.is_some() && queue.order == Order::NewestFirst;
        let more = if lends { more.min(queue.jobs.len() / 2) } else { 0 };
        let batch = (more > 0).then(|| {
            queue.seen.set(Some(Moment::now()));
            let jobs = queue.jobs.drain(..more).collect();
            let loan = Some(Arc::clone(queue.loan.get_or_insert_default()));
            let batch = Queue::new(guard.clone(), Order::OldestFirst, jobs);
            Box::new(Queue { loan, ..batch })
        });
        self.close_if_empty(index);
        Some(Taken { job, guard, batch, is_pinned: false })
    }

    #[inline]
    fn close_if_empty(&mut self, index: usize) {
        if self.queues[index].jobs.is_empty()
            && let Some(queue) = self.remove(index)
            && queue.jobs.capacity() <= MAX_KEPT
            && self.kept.len() < 2 * FEW_QUEUES
        {
            self.kept.push(queue.jobs);
        }
    }
}
