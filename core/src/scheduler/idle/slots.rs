//! Thread indices: who holds each, who counts against it, and the state of its worker.
//!
//! Worker `i` holds slot `i` whenever it is awake. An external thread can be tied to a slot in two
//! degrees. It *counts against* one once its work is shared, which keeps that worker from fork-join
//! work. It *holds* one only after asking for its index. Whoever holds a slot lets go while asleep
//! in a wait, and takes the same one back before going on.

use crate::scheduler::sys::{Arc, Moment, OnceLock};
use crate::scheduler::tuning::RETRY;

/// The state of the worker that a slot belongs to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Worker {
    /// Asleep with nothing to do.
    Asleep,
    /// Its thread starts when it is first woken.
    Unstarted,
    /// Searching, running a job, or waiting inside one.
    Active,
    /// Its thread has ended, or was refused a moment ago.
    Gone,
}

/// One thread index. Only [`Slots`] changes it.
#[derive(Clone)]
pub struct Slot {
    pub worker: Worker,
    /// Whether a running thread may be using the index.
    pub held: bool,
    /// External threads that count against it, in its worker's stead.
    pub externals: usize,
}

impl Slot {
    pub fn has_thread(&self) -> bool {
        matches!(self.worker, Worker::Asleep | Worker::Active)
    }

    /// Its worker could be woken, at worst beside a thread that has not asked for the index.
    pub fn is_wakeable(&self) -> bool {
        !self.held && matches!(self.worker, Worker::Asleep | Worker::Unstarted)
    }

    pub fn is_free(&self) -> bool {
        !self.held && self.externals == 0 && self.worker != Worker::Active
    }
}

/// Where a thread that must wait for a slot will find it. It is set and read under the lock.
pub type Grant = Arc<OnceLock<usize>>;

#[derive(Default)]
pub struct Slots {
    slots: Vec<Slot>,
    /// The sleeping worker that wakes by itself to look for arms that nobody announced.
    poller: Option<usize>,
    /// The threads that cannot go on without an index, oldest first: a given one, or any.
    claims: Vec<(Option<usize>, Grant)>,
    /// When a worker's thread was last refused, unless it may be tried again already.
    refused: Option<Moment>,
    /// The threads, spares among them, that the system has yet to grant or refuse.
    launches: usize,
    /// Whether a claim was granted, a worker went or a launch ended since `take_news`.
    news: bool,
}

impl std::ops::Deref for Slots {
    type Target = [Slot];

    fn deref(&self) -> &[Slot] {
        &self.slots
    }
}

impl Slots {
    pub fn new(count: usize, worker: Worker) -> Self {
        let slot = Slot { worker, held: worker == Worker::Active, externals: 0 };
        Self { slots: vec![slot; count], ..Self::default() }
    }

    pub fn poller(&self) -> Option<usize> {
        self.poller
    }

    pub fn has_refusals(&self) -> bool {
        self.refused.is_some()
    }

    /// The slot that each waiting thread wants, if it minds.
    pub fn claims(&self) -> impl Iterator<Item = Option<usize>> {
        self.claims.iter().map(|&(slot, _)| slot)
    }

    pub fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.news)
    }

    /// Holds the given slot if nobody does. Otherwise claims it, or with `None` the next released.
    pub fn hold(&mut self, wanted: Option<usize>) -> Result<usize, Grant> {
        if let Some(slot) = wanted.filter(|&slot| !self.slots[slot].held) {
            self.slots[slot].held = true;
            return Ok(slot);
        }
        let grant = Grant::default();
        self.claims.push((wanted, Arc::clone(&grant)));
        Err(grant)
    }

    /// Lets go of a slot; the longest-waiting claim on it, if any, gets it at once.
    pub fn release(&mut self, slot: usize) {
        let claim = self.claims().position(|wanted| wanted.is_none_or(|it| it == slot));
        match claim {
            Some(claim) => self.news |= self.claims.remove(claim).1.set(slot).is_ok(),
            None => self.slots[slot].held = false,
        }
    }

    /// Adds an external thread's weight to a slot, or takes it off. Returns whether any is left.
    pub fn weigh(&mut self, slot: usize, change: isize) -> bool {
        self.slots[slot].externals = self.slots[slot].externals.wrapping_add_signed(change);
        self.poller.take_if(|poller| *poller == slot && change > 0);
        self.slots[slot].externals > 0
    }

    /// Counts launches in, or with a negative number out.
    pub fn count_launches(&mut self, change: isize) {
        self.launches = self.launches.wrapping_add_signed(change);
        self.news |= change < 0;
    }

    /// Whether no launch is in flight.
    pub fn is_settled(&self) -> bool {
        self.launches == 0
    }

    /// Returns whether the worker needs a thread. If so it begins asleep.
    pub fn start(&mut self, index: usize) -> bool {
        let worker = &mut self.slots[index].worker;
        (*worker == Worker::Unstarted).then(|| *worker = Worker::Asleep).is_some()
    }

    /// Notes that the system refused a worker its thread. Returns whether it had been made active.
    pub fn refuse(&mut self, index: usize) -> bool {
        self.refused = Some(Moment::now());
        self.retire(index)
    }

    /// Lets the workers that were refused a while ago be started again. No other worker of a pool
    /// that starts them on demand is gone before its end.
    pub fn forgive_refusals(&mut self) {
        if self.refused.take_if(|at| at.has_aged(RETRY)).is_some() {
            let gone = self.slots.iter_mut().filter(|slot| slot.worker == Worker::Gone);
            gone.for_each(|slot| slot.worker = Worker::Unstarted);
        }
    }

    pub fn activate(&mut self, index: usize) {
        (self.slots[index].worker, self.slots[index].held) = (Worker::Active, true);
        self.poller.take_if(|poller| *poller == index);
    }

    /// Puts a worker to sleep: as the poller if it is willing and there is none.
    pub fn deactivate(&mut self, index: usize, would_poll: bool) {
        self.slots[index].worker = Worker::Asleep;
        self.release(index);
        if would_poll && self.slots[index].is_free() {
            self.poller.get_or_insert(index);
        }
    }

    /// Returns whether the worker was active.
    pub fn retire(&mut self, index: usize) -> bool {
        let was = std::mem::replace(&mut self.slots[index].worker, Worker::Gone);
        self.news = true;
        (was == Worker::Active).then(|| self.release(index)).is_some()
    }
}
