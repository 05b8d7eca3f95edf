//! Jobs from threads that have no queues in a pool, in the order of their arrival.

use crate::scheduler::job::{Job, Latch, Queue, Queues};
use crate::scheduler::sys::{
    Acquire, Arc, AtomicBool, Mutex, Relaxed, Release, unmodelled::AtomicU64,
};
use crate::scheduler::tuning::FEW_QUEUES;

#[derive(Default)]
pub struct Injector {
    queues: Mutex<Queues>,
    occupied: AtomicBool,
    /// The arrival of the oldest job, and the earliest that the next can have. An arrival is a time if
    /// the pool has a `max_wait`, and otherwise a count. They change under the lock.
    oldest: AtomicU64,
    next: AtomicU64,
}

impl Injector {
    /// Exact only after one of the fences of `idle`, like a status.
    #[inline]
    pub fn is_occupied(&self) -> bool {
        // Pairs with the Release in `with`: what was sent before an outside job is seen with it.
        self.occupied.load(Acquire)
    }

    /// The arrival of the next job of `latch`, or else a later one than any so far.
    pub fn next_arrival(&self, latch: Option<&Latch>) -> u64 {
        let first_of = |latch: &Latch| {
            self.with(|all| all.iter().find(|it| latch.covers(it.latch())).map(Queue::arrival))
        };
        latch.and_then(first_of).unwrap_or_else(|| self.next.load(Relaxed))
    }

    /// Whether it has a job that came before that arrival. It is a hint.
    #[inline]
    pub fn has_older_than(&self, arrival: u64) -> bool {
        self.is_occupied() && self.oldest.load(Relaxed) < arrival
    }

    /// Whether every job of that latch is still here, in a few queues.
    pub fn has_all_of(&self, latch: &Latch) -> bool {
        let is_its = |queue: &&Queue| queue.latch().is_some_and(|it| std::ptr::eq(it, latch));
        latch.guards() <= FEW_QUEUES
            && self.with(|queues| queues.iter().filter(is_its).count() == latch.guards())
    }

    /// Returns how many jobs are before this one in its queue.
    pub fn push(&self, latch: Option<&Arc<Latch>>, job: Job) -> usize {
        self.with(|queues| {
            let arrival = job.arrival.max(self.next.load(Relaxed));
            self.next.store(arrival + 1, Relaxed);
            queues.push_arrival(latch, job.arrived_at(arrival))
        })
    }

    /// Takes over the queue of a thread that is leaving.
    pub fn add(&self, queue: Queue) {
        self.with(|queues| {
            self.next.store(queue.arrival().max(self.next.load(Relaxed)) + 1, Relaxed);
            queues.add(queue);
        });
    }

    pub fn with<R>(&self, f: impl FnOnce(&mut Queues) -> R) -> R {
        let mut queues = self.queues.lock();
        let result = f(&mut queues);
        queues.iter().next().inspect(|oldest| self.oldest.store(oldest.arrival(), Relaxed));
        if self.occupied.load(Relaxed) == queues.is_empty() {
            self.occupied.store(!queues.is_empty(), Release);
        }
        result
    }
}
