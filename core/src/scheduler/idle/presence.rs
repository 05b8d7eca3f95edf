//! `Presence`: one thread's handle to `Idle`, with a method for each way in which it sleeps.

use super::courtesy::Courtesy;
use super::seat::Seat;
use super::slots::Holder;
use super::stall::Stall;
use super::state::{Summary, Waiter};
use super::watch::Watch;
use super::workers::Worker;
use super::{Duty, Idle, Urgency};
use crate::scheduler::job::{Ancestry, Latch};
use crate::scheduler::shared::{Remote, Status};
use crate::scheduler::sys::{Arc, Moment, clock};
use crate::scheduler::tuning::{FOR_A_HELPER, FOR_A_STRANGER, GRACE, LINGER, RETRY, fan_out};
use std::cell::Cell;

/// Why a worker is searching again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Awakening {
    /// It was sent back to work before it had slept.
    AtOnce,
    Woken,
    /// It is the poller, and its time was up.
    TimedOut,
}

pub struct Presence {
    courtesy: Courtesy,
    /// How many sleepers it will wake if it finds a job: some, if it has just been woken itself.
    helpers: Cell<usize>,
}

impl std::ops::Deref for Presence {
    type Target = Courtesy;

    #[inline]
    fn deref(&self) -> &Courtesy {
        &self.courtesy
    }
}

impl Presence {
    pub fn new(idle: Arc<Idle>, remote: Arc<Remote>) -> Self {
        Self { courtesy: Courtesy::new(Seat::new(idle, remote)), helpers: Cell::new(0) }
    }

    // Waiting.

    fn list(&self, latch: Ancestry, timed: bool, keeps: bool) {
        let parker = Arc::clone(&self.remote.parker);
        self.change(|it| {
            it.state.remove_waiter(&parker);
            let keeps = self.holding().filter(|_| keeps);
            keeps.inspect(|&(slot, _)| it.slots.set_waits(slot, true));
            it.state.waiters.push(Waiter { parker, latch, keeps, lends: false, timed });
        });
    }

    fn unlist(&self) {
        self.change(|it| {
            let keeps = it.state.remove_waiter(&self.remote.parker).and_then(|waiter| waiter.keeps);
            keeps.inspect(|&(slot, _)| it.slots.set_waits(slot, false));
        });
    }

    /// Sleeps in a wait for `latch`, if `last_look` then says to. It returns `None` to stay awake,
    /// and otherwise the time-out, if any. The thread has had nothing to do `since` then. Returns
    /// whether it was woken, and whether its slot has gone to another thread.
    pub fn sleep_in_wait(
        &self,
        latch: &Arc<Latch>,
        since: Moment,
        last_look: impl FnOnce() -> Option<Option<u64>>,
    ) -> (bool, bool) {
        let (parker, had_slot) = (&self.remote.parker, self.slot().is_some());
        parker.reset();
        latch.set_slept_on(true);
        // A transition ends with the fence that rule 2 needs before the last look.
        self.list(Some(Arc::clone(latch)), false, false);
        let timeout = last_look();
        if let Some(timeout) = timeout {
            self.idle.shared.counters_of(&self.remote).sleeps.bump();
            let _asleep = self.idle.shared.counters_of(&self.remote).tape.sleep();
            self.list(Some(Arc::clone(latch)), timeout.is_some(), true);
            match timeout {
                Some(_) => parker.park(timeout),
                None => self.sleep_until_woken(since),
            }
        }
        latch.set_slept_on(false);
        self.unlist();
        (!parker.is_parked(), timeout.is_some() && had_slot && self.slot().is_none())
    }

    /// Keeps the slot at first, since most waits end by themselves.
    fn sleep_until_woken(&self, since: Moment) {
        let (parker, mut stall) =
            (&self.remote.parker, Stall::over(&self.idle, self.idle.slots.all()));
        if self.slot().is_some() && clock::EXISTS {
            parker.park(Some(GRACE.saturating_sub(since.elapsed_nanos())));
        }
        // No spare is set up as this pool's own threads are, so none comes while these get on.
        while self.idle.shared.settings.prepares_threads
            && clock::RUNS
            && parker.is_parked()
            && self.slot().is_some()
            && !stall.calls_for_the_way_out(FOR_A_STRANGER, || true)
        {
            parker.park(stall.pause());
        }
        if parker.is_parked() && self.slot().is_some() {
            self.change(|it| {
                let is_own = |waiter: &&mut Waiter| Arc::ptr_eq(&waiter.parker, parker);
                it.state.waiters.iter_mut().filter(is_own).for_each(|own| own.lends = true);
            });
        }
        // The spare that the system refused may be the only way on.
        while clock::RUNS && parker.is_parked() && self.idle.summary().contains(Summary::REFUSED) {
            parker.park(Some(RETRY));
            self.change(|it| it.urgent = true);
        }
        parker.park(None);
    }

    // Searching, for workers and spares.

    pub fn start_searching(&self) {
        self.idle.searchers.add(self.remote.worker());
    }

    /// Returns whether it was the last searcher.
    fn count_out(&self) -> bool {
        self.idle.searchers.remove(self.remote.worker())
    }

    /// Stops searching while `job` runs. The result is returned once the thread is searching again.
    pub fn work<R>(&self, job: impl FnOnce() -> R) -> R {
        let (was_last, helpers) = (self.count_out(), self.helpers.take());
        if helpers > 0 && !self.idle.summary().contains(Summary::NO_HELPER) {
            self.change(|it| (it.helpers, it.urgent) = (helpers, true));
        } else if was_last {
            // Where there was one job there may be more, and nobody is left looking.
            self.idle.notify(Urgency::Now, None, self.locate());
        }
        self.remote.set_on_call(false);
        self.begin_turn();
        let result = job();
        self.forget_index();
        self.remote.set_on_call(true);
        self.start_searching();
        result
    }

    /// Stops searching for a while. The thread is its own poller meanwhile, unless it loses its slot.
    pub fn nap(&self, nanos: u64) {
        self.remote.parker.reset();
        self.list(None, true, true);
        self.count_out();
        self.remote.parker.park(Some(nanos));
        self.start_searching();
        self.unlist();
    }

    /// Has a worker give up its slot and its search. `sleep` follows.
    pub fn rest(&self, index: usize, would_poll: bool) {
        self.allow_steering();
        self.change(|it| {
            self.remote.set_on_call(false);
            self.release();
            it.state.workers.put_to_sleep(index, it.place);
            it.state.has_no_helper = false;
            // Jobs reserved since its last look woke nobody, and are meant for this worker.
            let is_called = self.remote.status().contains(Status::JOBS) && !self.is_claimed();
            if !(is_called && it.wake(index))
                && would_poll
                && it.state.workers.poller().is_none()
                && it.take(index, Holder::PROMISE)
            {
                it.state.workers.set(index, Worker::Polling);
            }
            self.count_out();
        });
    }

    /// Sleeps until this worker counts as searching. It then has its slot, unless the pool stalled.
    pub fn sleep(&self, index: usize, mut next_timeout: impl FnMut() -> u64) -> Awakening {
        let (mut awakening, mut watch) = (Awakening::AtOnce, None);
        loop {
            self.remote.parker.reset();
            // Threads that are woken together should not queue for the lock.
            let read = || self.idle.read(|state| state.workers[index]);
            let timeout = match if self.remote.is_coming() { Worker::Active } else { read() } {
                Worker::Active => break,
                Worker::Polling if awakening == Awakening::Woken => {
                    let polls = |it: &super::State| it.workers[index] == Worker::Polling;
                    if self.change(|it| polls(it.state) && it.wake(index)) {
                        awakening = Awakening::TimedOut;
                    }
                    continue;
                }
                Worker::Polling => Some(next_timeout()),
                Worker::Watching => {
                    let pause = watch.get_or_insert_with(|| Watch::new(self, index)).look();
                    watch.take_if(|_| pause.is_none());
                    pause
                }
                _ => None,
            };
            self.idle.shared.counters_of(&self.remote).sleeps.bump();
            let _asleep = self.idle.shared.counters_of(&self.remote).tape.sleep();
            self.remote.parker.park(timeout);
            awakening = Awakening::Woken;
        }
        self.take_promised(index);
        self.end_sleep();
        self.helpers.set(fan_out(self.idle.shared.cores));
        awakening
    }

    /// Has a worker of a pool that is ending stop its search.
    pub fn stop_searching(&self) {
        self.change(|_| self.count_out());
        self.remote.set_on_call(false);
    }

    /// Ends this thread's time as a worker.
    pub fn retire(&self, index: usize) {
        self.change(|it| (self.release(), it.state.workers.set(index, Worker::Gone)));
    }

    // Spares.

    /// Has the sentry sleep for that long, or until the pool ends.
    pub fn stand_guard(&self, nanos: u64) {
        self.remote.parker.reset();
        self.list(None, true, false);
        if !self.idle.shared.is_ending() {
            self.remote.parker.park(Some(nanos));
        }
        self.unlist();
    }

    /// Has the sentry or the lookout leave its post. Another is posted if jobs are still queued.
    pub fn leave_post(&self, post: Duty) {
        self.change(|it| it.disengage(post));
    }

    /// Has the lookout sleep for as long as `is_needed`. Returns whether the pool stalled first.
    pub fn await_a_stall(&self, is_needed: impl Fn() -> bool) -> bool {
        let mut stall = Stall::over(&self.idle, self.idle.slots.all());
        while is_needed() {
            if stall.calls_for_the_way_out(FOR_A_HELPER, || true) {
                return true;
            }
            self.remote.parker.reset();
            self.remote.parker.park(stall.pause());
        }
        false
    }

    /// Has a spare stop searching and wait a while for another duty. With none, it must end.
    pub fn await_duty(&self, last: Duty) -> Option<Duty> {
        let parker = &self.remote.parker;
        parker.reset();
        self.change(|it| {
            self.release();
            it.state.spares.count_uncovered(isize::from(last == Duty::Cover));
            it.state.spares.linger(parker);
            self.count_out();
        });
        if !self.idle.shared.is_ending() {
            parker.park(Some(LINGER));
        }
        self.change(|it| it.state.spares.stop_lingering(parker))
    }
}
