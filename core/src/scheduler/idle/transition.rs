//! A *transition*: one change, under the lock of `Idle`, to which threads sleep and which hold
//! slots. It wakes and starts threads after it unlocks.

use super::claims::{Answer, Ticket};
use super::restore::restore;
use super::slots::{Holder, Slots};
use super::state::State;
use super::workers::Worker;
use super::{Duty, Idle, Start};
use crate::scheduler::shared::{Remote, Shared, Status, layout::UNKNOWN};
use crate::scheduler::sys::{Arc, Moment, Parker, Relaxed};

/// The threads that a transition chose. Dropping this wakes and starts them, after the lock.
pub(super) struct Wakes<'a> {
    pub idle: &'a Idle,
    sleeper: Option<Arc<Parker>>,
    more_sleepers: Vec<Arc<Parker>>,
    starts: Vec<Start>,
}

impl Wakes<'_> {
    pub fn add(&mut self, sleeper: impl Into<Option<Arc<Parker>>>) {
        // Most transitions wake at most one, and allocate nothing.
        match self.sleeper {
            None => self.sleeper = sleeper.into(),
            Some(_) => self.more_sleepers.extend(sleeper.into()),
        }
    }
}

impl Drop for Wakes<'_> {
    fn drop(&mut self) {
        self.sleeper.iter().chain(&self.more_sleepers).for_each(|parker| parker.unpark());
        while let Some(start) = self.starts.pop() {
            let granted = (self.idle.launch)(start);
            let ((), mut more) =
                Transition::run(self.idle, UNKNOWN, |it| it.started(start, granted));
            self.starts.append(&mut more.starts);
        }
    }
}

/// The only way to change the state.
pub(super) struct Transition<'a, 's> {
    pub state: &'s mut State,
    pub slots: &'a Slots,
    pub shared: &'a Shared,
    pub wakes: Wakes<'a>,
    /// The CPU near which a searcher is wanted.
    pub place: usize,
    /// Whether one is wanted even if there is a poller, or no work to be seen yet.
    pub urgent: bool,
    /// How many sleepers to wake, if as many are left, whoever searches already.
    pub helpers: usize,
    /// Whether the system has just refused a thread.
    refused: bool,
}

impl<'a> Transition<'a, '_> {
    /// Makes a change under the lock, and restores the rules.
    #[inline(always)]
    pub fn run<R>(
        idle: &'a Idle,
        place: usize,
        change: impl FnOnce(&mut Transition<'a, '_>) -> R,
    ) -> (R, Wakes<'a>) {
        let (state, slots, shared) = (&mut *idle.lock(), &idle.slots, &*idle.shared);
        let wakes = Wakes { idle, sleeper: None, more_sleepers: Vec::new(), starts: Vec::new() };
        let (urgent, helpers, refused) = Default::default();
        let mut it = Transition { state, slots, shared, wakes, place, urgent, helpers, refused };
        let result = change(&mut it);
        restore(&mut it);
        it.state.workers.count_launches(it.wakes.starts.len() as isize);
        if it.state.workers.take_news() {
            idle.news.notify_all();
        }
        (result, it.wakes)
    }

    pub fn forgive_refusals(&mut self) {
        if !self.refused && !self.shared.is_ending() {
            self.state.workers.forgive_refusals(self.shared.settings.start_on_demand);
        }
    }

    /// Whether `take` would succeed, unless a caller is quicker.
    pub fn is_free(&self, slot: usize) -> bool {
        self.slots.holder(slot).is_none() || self.state.workers[slot] == Worker::Polling
    }

    /// Takes a slot that is free, or the poller's, who then sleeps for good.
    pub fn take(&mut self, slot: usize, holder: Holder) -> bool {
        if self.state.workers[slot] == Worker::Polling {
            self.state.workers.set(slot, Worker::Asleep);
            return self.slots.pass(slot, Holder::PROMISE, holder);
        }
        self.slots.take(slot, holder)
    }

    /// Whether a caller that has waited `since` then may start before older outside or detached jobs have.
    /// Its items may block on them. So a worker other than the `lender` must be getting on, and no job
    /// may ask for an index, which a blocked item would keep from them.
    pub fn may_overtake(&self, since: Moment, lender: Option<usize>) -> bool {
        let is_other = |slot| Some(slot) != lender && !self.is_free(slot);
        !self.wakes.idle.has_given_an_index.load(Relaxed)
            && self.slots.all().any(|slot| is_other(slot) && self.slots.is_lively(slot, since))
    }

    /// Gives a slot that was taken for it to the new caller that has so many `before` it.
    pub fn admit(&mut self, before: usize, slot: usize) {
        let ticket = self.state.claims.admit(before);
        let has_work = |worker: &Arc<Remote>| worker.status().intersects(Status::PROMISING);
        self.state.overtaken = self.state.overtaken || self.shared.workers.iter().any(has_work);
        self.slots.set_since(slot, Moment::now());
        ticket.inspect(|ticket| self.grant(ticket, slot));
    }

    /// Tells a thread that `slot` has been taken for it.
    pub fn grant(&mut self, ticket: &Ticket, slot: usize) {
        self.steer(&ticket.remote, slot);
        self.wakes.add(ticket.give(Answer::Granted(slot)));
    }

    /// Sees that a sleeper who is about to be given `slot` wakes on a CPU that no other holder is on.
    fn steer(&self, sleeper: &Remote, slot: usize) {
        if self.shared.steers() {
            let others = || self.slots.all().filter(|&it| it != slot && !self.is_free(it));
            let is_busy = |cpu| others().any(|it| self.slots.place(it) == cpu);
            let steered = is_busy(sleeper.place())
                .then(|| sleeper.steering.steer(self.shared.cores, is_busy));
            self.slots.set_place(slot, steered.flatten().unwrap_or(sleeper.place()));
        }
    }

    /// Gives a worker a thread if it has none yet.
    pub fn start(&mut self, index: usize) {
        if self.state.workers[index] == Worker::Unstarted {
            self.state.workers.set(index, Worker::Asleep);
            self.wakes.starts.push(Start::Worker(index));
        }
    }

    /// Makes a sleeping worker a searcher that holds its slot. Returns false if it cannot be woken.
    pub fn wake(&mut self, index: usize) -> bool {
        let woken = self.state.workers[index].is_wakeable() && self.take(index, Holder::PROMISE);
        if woken {
            self.steer(&self.shared.workers[index], index);
            self.activate(index);
        }
        woken
    }

    /// Makes a sleeping worker a searcher, whether or not it has a slot.
    pub fn activate(&mut self, index: usize) {
        self.rouse(index, Worker::Active);
        self.state.admitted_last = false;
        self.wakes.idle.searchers.add(Some(index));
        // Last, since the worker may go on as soon as it sees this.
        self.shared.workers[index].set_on_call(true);
    }

    pub fn rouse(&mut self, index: usize, state: Worker) {
        self.start(index);
        if self.state.workers.set(index, state) != state {
            self.wakes.add(Arc::clone(&self.shared.workers[index].parker));
        }
    }

    /// Gives a duty to a lingering spare or a new one, whatever the limit. Returns false if its
    /// slot is not free, or the system has just refused a thread.
    pub fn engage(&mut self, duty: Duty) -> bool {
        if let Duty::StandIn(slot) = duty
            && !self.take(slot, Holder::PROMISE)
        {
            return false;
        }
        match duty {
            Duty::StandIn(_) | Duty::WayOut => self.wakes.idle.searchers.add(None),
            Duty::Cover => {
                self.state.spares.count_uncovered(-1);
                self.wakes.idle.searchers.add(None);
            }
            Duty::Lookout => self.state.spares.set_lookout(true),
            Duty::Sentry => self.state.spares.set_sentry(true),
        }
        match self.state.spares.recall(duty) {
            Some(parker) => self.wakes.add(parker),
            None if self.refused => {
                self.disengage(duty);
                return false;
            }
            None => {
                self.state.spares.count_alive(1);
                self.wakes.starts.push(Start::Spare(duty));
            }
        }
        true
    }

    pub fn disengage(&mut self, duty: Duty) {
        match duty {
            Duty::StandIn(slot) => {
                self.slots.release(slot, Holder::PROMISE);
                self.wakes.idle.searchers.remove(None);
            }
            Duty::Cover => {
                self.state.spares.count_uncovered(1);
                self.wakes.idle.searchers.remove(None);
            }
            Duty::WayOut => _ = self.wakes.idle.searchers.remove(None),
            Duty::Lookout => self.state.spares.set_lookout(false),
            Duty::Sentry => self.state.spares.set_sentry(false),
        }
    }

    /// Notes the system's answer, and undoes what was assumed of a thread that it refused.
    fn started(&mut self, start: Start, granted: bool) {
        self.state.workers.count_launches(-1);
        if granted {
            return;
        }
        self.refused = true;
        self.state.workers.note_refusal();
        match start {
            Start::Worker(index) => {
                self.shared.workers[index].set_on_call(false);
                if self.state.workers.set(index, Worker::Gone) == Worker::Active {
                    self.slots.release(index, Holder::PROMISE);
                    self.wakes.idle.searchers.remove(Some(index));
                }
            }
            Start::Spare(duty) => {
                self.state.spares.count_alive(-1);
                self.disengage(duty);
                let can_go =
                    |it: &Worker| duty == Duty::WayOut && it.is_wakeable() && it.has_thread();
                self.state.workers.iter().position(can_go).inspect(|&index| self.activate(index));
            }
        }
    }
}
