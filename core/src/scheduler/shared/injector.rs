//! Jobs from threads that have no queues in a pool.

use crate::scheduler::job::{Job, Latch, Queue, Queues};
use crate::scheduler::sys::{
    Acquire, Arc, AtomicBool, Mutex, Relaxed, Release, unmodelled::AtomicU64,
};

#[derive(Default)]
pub struct Injector {
    queues: Mutex<Queues>,
    occupied: AtomicBool,
    /// How many jobs have ever come and gone. They change under the lock, and are hints outside it.
    arrived: AtomicU64,
    taken: AtomicU64,
}

impl Injector {
    /// Exact only after one of the fences of `idle`, like a status.
    #[inline]
    pub fn is_occupied(&self) -> bool {
        // Pairs with the Release in `change`: what was sent before an outside job is seen with it.
        self.occupied.load(Acquire)
    }

    pub fn arrived(&self) -> u64 {
        self.arrived.load(Relaxed)
    }

    /// How many jobs are before the next of that latch, with those that have been taken.
    pub fn arrived_before(&self, latch: &Latch) -> u64 {
        self.read(|queues| {
            let older = queues.iter().take_while(|queue| !latch.covers(queue.latch()));
            self.taken.load(Relaxed) + older.map(Queue::len).sum::<usize>() as u64
        })
    }

    /// Whether every job of that latch is still here.
    pub fn has_all_of(&self, latch: &Latch) -> bool {
        let is_its = |queue: &&Queue| queue.latch().is_some_and(|it| std::ptr::eq(it, latch));
        self.read(|queues| queues.iter().filter(is_its).count() == latch.guards())
    }

    /// Whether some of the first so many jobs to arrive have yet to be taken.
    #[inline]
    pub fn has_any_of(&self, first: u64) -> bool {
        self.is_occupied() && self.taken.load(Relaxed) < first
    }

    pub fn read<R>(&self, f: impl FnOnce(&Queues) -> R) -> R {
        f(&self.queues.lock())
    }

    /// `change` returns how many jobs to add to `counter`, beside its result.
    fn change<R>(&self, counter: &AtomicU64, change: impl FnOnce(&mut Queues) -> (usize, R)) -> R {
        let mut queues = self.queues.lock();
        let (jobs, result) = change(&mut queues);
        counter.store(counter.load(Relaxed) + jobs as u64, Relaxed);
        if self.occupied.load(Relaxed) == queues.is_empty() {
            self.occupied.store(!queues.is_empty(), Release);
        }
        result
    }

    /// Returns how many jobs are before this one in its queue.
    pub fn push(&self, latch: Option<&Arc<Latch>>, job: Job) -> usize {
        self.change(&self.arrived, |queues| (1, queues.push_arrival(latch, job)))
    }

    pub fn add(&self, queue: Queue) {
        self.change(&self.arrived, |queues| (queue.len(), queues.add(queue)));
    }

    /// `take` removes one job, or none.
    pub fn take<T>(&self, take: impl FnOnce(&mut Queues) -> Option<T>) -> Option<T> {
        self.change(&self.taken, |queues| {
            let taken = take(queues);
            (taken.is_some().into(), taken)
        })
    }
}
