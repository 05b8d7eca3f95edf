//! The state of each worker's thread.

use crate::scheduler::sys::Moment;
use crate::scheduler::tuning::RETRY;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Worker {
    /// Asleep with its slot kept. It wakes by itself to look for arms that nobody announced.
    Polling,
    /// Asleep while a caller has its slot and there is work for it. It wakes by itself to see
    /// whether the pool has stalled.
    Watching,
    Asleep,
    /// Its thread starts when it is first woken.
    Unstarted,
    /// Searching, running a job, or waiting inside one.
    Active,
    /// Its thread has ended, or was refused a moment ago.
    Gone,
}

impl Worker {
    pub fn has_thread(self) -> bool {
        !matches!(self, Self::Unstarted | Self::Gone)
    }

    pub fn is_wakeable(self) -> bool {
        self < Self::Active
    }
}

#[derive(Default)]
pub struct Workers {
    states: Vec<Worker>,
    /// The CPU on which each last went to sleep. Wakers read them all, so they lie together.
    places: Vec<Option<usize>>,
    /// When a thread was last refused, unless one may be asked for again already.
    refused: Option<Moment>,
    /// The threads, spares among them, that the system has yet to grant or refuse.
    launches: usize,
    /// Whether a worker went or a launch ended since `take_news`.
    news: bool,
}

impl std::ops::Deref for Workers {
    type Target = [Worker];

    fn deref(&self) -> &[Worker] {
        &self.states
    }
}

impl Workers {
    pub fn new(count: usize, state: Worker) -> Self {
        Self { states: vec![state; count], places: vec![None; count], ..Self::default() }
    }

    /// Returns the state that it had.
    pub fn set(&mut self, index: usize, state: Worker) -> Worker {
        self.news |= state == Worker::Gone;
        std::mem::replace(&mut self.states[index], state)
    }

    pub fn put_to_sleep(&mut self, index: usize, place: usize) {
        (self.states[index], self.places[index]) = (Worker::Asleep, Some(place));
    }

    pub fn place(&self, index: usize) -> Option<usize> {
        self.places[index]
    }

    pub fn poller(&self) -> Option<usize> {
        self.states.iter().position(|&it| it == Worker::Polling)
    }

    pub fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.news)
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

    pub fn has_refusals(&self) -> bool {
        self.refused.is_some()
    }

    pub fn note_refusal(&mut self) {
        self.refused = Some(Moment::now());
    }

    /// Lets the threads that were refused a while ago be asked for again. Only a pool that starts
    /// its workers `on_demand` has any that were refused, and no other that is gone before its end.
    pub fn forgive_refusals(&mut self, on_demand: bool) {
        if self.refused.take_if(|at| at.has_aged(RETRY)).is_some() && on_demand {
            let gone = self.states.iter_mut().filter(|it| **it == Worker::Gone);
            gone.for_each(|it| *it = Worker::Unstarted);
        }
    }
}
