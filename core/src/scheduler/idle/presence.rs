//! One thread's handle to `Idle`: the slot that it holds, and each way in which it sleeps.

use super::slots::{Grant, Worker};
use super::state::{Summary, Waiter};
use super::transition::Transition;
use super::{Duty, Idle, Urgency};
use crate::scheduler::job::Latch;
use crate::scheduler::shared::{Locked, Remote, Role, Status};
use crate::scheduler::sys::{Arc, Relaxed};
use crate::scheduler::tuning::LINGER;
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
    idle: Arc<Idle>,
    remote: Arc<Remote>,
    /// The slot that it holds while it runs.
    held: Cell<Option<usize>>,
    /// Whether it is inside `blocking`, and the slot that it let go of for that.
    blocked: Cell<bool>,
    lent: Cell<Option<usize>>,
    /// The slot that a caller last counted against.
    last: Cell<Option<usize>>,
}

impl Presence {
    pub fn new(idle: Arc<Idle>, remote: Arc<Remote>) -> Self {
        let (held, (blocked, lent, last)) = (Cell::new(remote.worker()), Default::default());
        Self { idle, remote, held, blocked, lent, last }
    }

    fn change<R>(&self, change: impl FnOnce(&mut Transition<'_, '_>) -> R) -> R {
        self.idle.change(self.remote.place(), change)
    }

    #[inline]
    pub fn locate(&self) -> usize {
        self.remote.locate(&self.idle.shared.settings.layout)
    }

    // Slots.

    #[inline]
    pub fn held(&self) -> Option<usize> {
        self.held.get()
    }

    #[inline]
    pub fn is_blocked(&self) -> bool {
        self.blocked.get()
    }

    fn await_grant(&self, hold: Result<usize, Grant>) -> usize {
        hold.unwrap_or_else(|grant| self.idle.wait_for(|_| grant.get().copied()))
    }

    /// Takes, borrows or waits for a slot to hold. If it `unblocks`, the thread stops counting as
    /// blocked once it has the slot.
    pub fn take_index(&self, unblocks: bool) -> usize {
        let mut granted = None;
        while self.held().is_none() {
            // An external thread keeps its lock, so that no thief gives it a slot meanwhile.
            let mut own = self.remote.worker().is_none().then(|| self.remote.lock());
            let counted = own.as_ref().and_then(Locked::slot);
            let (hold, wakes) = Transition::run(&self.idle, self.remote.place(), |it| {
                let kept = self.lent.take().or(counted.filter(|&slot| !it.state.slots[slot].held));
                let best = kept.or_else(|| it.unheld_slot(None));
                let slot = granted.map_or_else(|| it.state.slots.hold(best), Ok)?;
                self.held.set(Some(slot));
                if let Some(own) = &mut own {
                    it.move_weight(own.replace_slot(Some(slot)), Some(slot));
                }
                it.state.spares.count_blocked(self.remote.role, -isize::from(unblocks));
                Ok(slot)
            });
            drop((own, wakes));
            granted = Some(self.await_grant(hold));
        }
        granted.expect("the thread held no slot")
    }

    /// Has a caller count against a free slot, so that no worker is woken for that one.
    pub fn count_in<'a>(&self, lock: impl FnOnce() -> Locked<'a>) {
        if self.remote.role == Role::Caller && self.idle.summary().contains(Summary::FREE_WORKER) {
            self.locate();
            let _wakes = self.idle.count_caller(&mut lock(), self.last.get(), None);
        }
    }

    /// Gives up the slot that an external thread counted against, and held if it asked.
    #[inline]
    pub fn count_out(&self, counted: Option<usize>) {
        if let Some(slot) = counted {
            self.last.set(Some(slot));
            self.change(|it| {
                it.move_weight(Some(slot), None);
                self.held.take().inspect(|&held| it.state.slots.release(held));
            });
        }
    }

    /// Whether another thread is waiting for the slot that this one holds.
    pub fn slot_is_claimed(&self) -> bool {
        let wants_it = |wanted: Option<usize>| wanted.is_none() || wanted == self.held();
        self.held().is_some()
            && self.idle.summary().contains(Summary::CLAIMED)
            && self.idle.read(|state| state.slots.claims().any(wants_it))
    }

    // Blocking.

    /// Lets go of every slot, so that another thread can take this one's place. Returns whether
    /// this is the outermost `blocking`, which alone is counted.
    pub fn step_aside(&self, counted: Option<usize>) -> bool {
        let outermost = !self.blocked.replace(true);
        self.lent.set(self.held.take());
        self.locate();
        self.change(|it| {
            it.state.spares.count_blocked(self.remote.role, isize::from(outermost));
            it.move_weight(counted, None);
            self.lent.get().inspect(|&slot| it.state.slots.release(slot));
        });
        outermost
    }

    pub fn step_back(&self, outermost: bool) {
        if self.lent.get().is_some() && self.held().is_none() {
            self.take_index(outermost);
        } else if outermost {
            self.change(|it| it.state.spares.count_blocked(self.remote.role, -1));
        }
        self.blocked.set(!outermost);
    }

    // Waiting.

    /// Sleeps in a wait for `latch`, with the slot lent, if `last_look` then says to. It returns
    /// `None` to stay awake, and otherwise the time-out, if any.
    pub fn sleep_in_wait(
        &self,
        latch: &Arc<Latch>,
        last_look: impl FnOnce() -> Option<Option<u64>>,
    ) {
        let resident = self.remote.role != Role::Caller && !self.is_blocked();
        let waiter = |lent, timed| Waiter { latch: Arc::clone(latch), lent, timed, resident };
        latch.waiter.reset();
        // A transition ends with the fence that rule 2 needs before the last look.
        self.change(|it| it.state.put_waiter(waiter(None, false)));
        let lent = last_look().and_then(|timeout| {
            self.idle.shared.counters_of(&self.remote).sleeps.bump();
            latch.waiter.park_after(timeout, || {
                self.change(|it| {
                    it.state.put_waiter(waiter(self.held(), timeout.is_some()));
                    self.held().inspect(|&slot| it.state.slots.release(slot));
                });
            });
            self.held()
        });
        let hold = self.change(|it| {
            it.state.remove_waiter(latch);
            lent.map(|slot| it.state.slots.hold(Some(slot)))
        });
        hold.map(|hold| self.await_grant(hold));
    }

    // Searching, for workers and spares.

    pub fn start_searching(&self) {
        self.idle.searching.fetch_add(1, Relaxed);
    }

    /// Stops searching while `job` runs. The result is returned once the thread is searching again.
    pub fn work<R>(&self, job: impl FnOnce() -> R) -> R {
        if self.idle.searching.fetch_sub(1, Relaxed) == 1 {
            // Where there was one job there may be more, and nobody is left looking.
            self.idle.notify(Urgency::Now, None, self.locate());
        }
        self.remote.set_on_call(false);
        let result = job();
        self.remote.set_on_call(true);
        self.start_searching();
        result
    }

    /// Stops searching for a while. The thread is its own poller meanwhile.
    pub fn nap(&self, nanos: u64) {
        self.idle.searching.fetch_sub(1, Relaxed);
        self.remote.parker.reset();
        self.remote.parker.park(Some(nanos));
        self.start_searching();
    }

    /// Has a worker give up its slot and its search. `sleep` follows.
    pub fn rest(&self, index: usize, would_poll: bool) {
        self.change(|it| {
            self.remote.set_on_call(false);
            it.state.slots.deactivate(index, would_poll);
            // Jobs reserved since its last look woke nobody, and are meant for this worker.
            if self.remote.status().contains(Status::JOBS) && it.state.slots[index].is_free() {
                it.wake(index);
            }
            self.idle.searching.fetch_sub(1, Relaxed);
        });
    }

    /// Sleeps until this worker holds its slot and counts as searching.
    pub fn sleep(&self, index: usize, mut next_timeout: impl FnMut() -> u64) -> Awakening {
        let mut awakening = Awakening::AtOnce;
        loop {
            self.remote.parker.reset();
            let (worker, poller) = self.idle.read(|it| (it.slots[index].worker, it.slots.poller()));
            let polls = poller == Some(index);
            if worker == Worker::Active {
                return awakening;
            }
            if polls && awakening == Awakening::Woken && self.change(|it| it.wake(index)) {
                return Awakening::TimedOut;
            }
            self.idle.shared.counters_of(&self.remote).sleeps.bump();
            self.remote.parker.park(polls.then(&mut next_timeout));
            awakening = Awakening::Woken;
        }
    }

    /// Has a worker of a pool that is ending stop its search.
    pub fn stop_searching(&self) {
        self.change(|_| self.idle.searching.fetch_sub(1, Relaxed));
        self.remote.set_on_call(false);
    }

    /// Ends this thread's time as a worker.
    pub fn retire(&self, index: usize) {
        self.change(|it| it.state.slots.retire(index));
    }

    // Spares.

    /// Whether more spares are engaged than threads are blocked.
    pub fn is_surplus(&self) -> bool {
        self.idle.summary().contains(Summary::SURPLUS)
    }

    /// Turns the sentry into a spare with a job to run. Another is posted if jobs are queued.
    pub fn leave_post(&self) {
        self.change(|it| {
            it.state.spares.count(Duty::Sentry, -1);
            it.state.spares.count(Duty::Rescue, 1);
        });
    }

    /// Has a spare stop searching and wait a while for another duty. With none, it must end.
    pub fn await_duty(&self) -> Option<Duty> {
        let parker = &self.remote.parker;
        parker.reset();
        self.change(|it| {
            it.state.spares.linger(parker);
            self.idle.searching.fetch_sub(1, Relaxed);
        });
        if !self.idle.shared.is_ending() {
            parker.park(Some(LINGER));
        }
        self.change(|it| it.state.spares.stop_lingering(parker))
    }
}
