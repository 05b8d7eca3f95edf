//! A change to who sleeps and who holds what, and the step that then restores the rules.

use super::slots::Worker;
use super::state::{State, Summary};
use super::{Duty, Idle, Start};
use crate::scheduler::job::Queue;
use crate::scheduler::shared::{Status, layout::REMOTE, layout::UNKNOWN};
use crate::scheduler::sys::{Arc, Parker, Relaxed, SeqCst, fence, store_if_changed};

/// The threads that a transition chose. Dropping this wakes and starts them, so drop it after
/// every lock.
pub struct Wakes<'a> {
    idle: &'a Idle,
    sleepers: Vec<Arc<Parker>>,
    starts: Vec<Start>,
}

impl Drop for Wakes<'_> {
    fn drop(&mut self) {
        self.sleepers.iter().for_each(|parker| parker.unpark());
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
    wakes: Wakes<'a>,
    /// The CPU near which a searcher is wanted.
    place: usize,
    /// Whether one is wanted even if there is a poller, or no work to be seen yet.
    urgent: bool,
    /// After a refusal nothing is asked of the system again, except a worker that it has not refused.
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
        let state = &mut *idle.state.lock();
        let wakes = Wakes { idle, sleepers: Vec::new(), starts: Vec::new() };
        let mut transition = Transition { state, wakes, place, urgent: false, refused: false };
        let result = change(&mut transition);
        transition.restore();
        (result, transition.wakes)
    }

    fn publish(&self) -> Summary {
        let summary = self.state.summary();
        store_if_changed!(self.wakes.idle.summary, summary.bits());
        summary
    }

    /// Finds a thread for all work that has none.
    fn restore(&mut self) {
        let (idle, shared) = (self.wakes.idle, &*self.wakes.idle.shared);
        let mut summary = self.publish();
        // Pairs with the fence in `Idle::notify`: it sees the summary, or this sees its work.
        fence(SeqCst);
        let (status, ending) =
            (shared.overall_status(&mut self.state.externals), shared.is_ending());
        let urgent = self.urgent || status.contains(Status::JOBS);
        let may_forgive = urgent && summary.contains(Summary::REFUSED);
        if may_forgive {
            self.forgive_refusals();
        }
        if ending || status.contains(Status::PINNED) {
            for (index, remote) in shared.workers.iter().enumerate() {
                let must_end = ending && self.state.slots[index].worker == Worker::Asleep;
                if must_end || remote.status().contains(Status::PINNED) {
                    self.wake(index);
                }
            }
        }
        let mut unattended = status.contains(Status::DETACHED);
        for &(node, _) in shared.occupied_nodes() {
            unattended = true;
            let at_home = |&worker: &usize| shared.settings.layout.home(worker).node == node;
            let woke = (0..shared.num_threads()).filter(at_home).any(|worker| self.wake(worker));
            if !woke && self.state.spares.stand_in_is_due() {
                self.engage(Duty::StandIn);
            }
        }
        let (spares, minded) = (&self.state.spares, shared.settings.max_wait.is_some());
        if unattended && minded && spares.counts().sentries == 0 && spares.has_room() {
            self.engage(Duty::Sentry);
        }
        let unpolled = status.intersects(Status::PROMISING) && self.state.slots.poller().is_none();
        if (urgent || unpolled) && idle.searching.load(Relaxed) == 0 {
            self.wake_a_searcher(status.contains(Status::DETACHED));
        }
        if may_forgive || !self.wakes.sleepers.is_empty() || !self.wakes.starts.is_empty() {
            summary = self.publish();
        }
        if summary.contains(Summary::ALL_WAITING) && self.is_stalled(status, unattended) {
            self.engage(Duty::Rescue);
            self.publish();
        }
        self.state.slots.count_launches(self.wakes.starts.len() as isize);
        if self.state.slots.take_news() {
            idle.news.notify_all();
        }
    }

    /// Wakes the nearest sleeper, or else a stand-in. No caller will run a detached or outside job,
    /// so for those a worker may `crowd` an external thread.
    fn wake_a_searcher(&mut self, crowd: bool) {
        let (shared, State { slots, spares, .. }) = (&self.wakes.idle.shared, &*self.state);
        let rank_of = shared.settings.layout.ranks_from(self.place);
        let wakeable = slots.iter().enumerate().filter(|(_, slot)| slot.is_wakeable());
        let nearest = wakeable.min_by_key(|&(index, slot)| {
            let distance = rank_of(shared.workers[index].place());
            (slot.externals, distance, slots.poller() != Some(index), slot.worker)
        });
        let index = match nearest {
            Some((index, slot)) if slot.externals == 0 => index,
            _ if spares.stand_in_is_due() => return self.engage(Duty::StandIn),
            Some((index, _)) if crowd => index,
            _ => return,
        };
        if !self.state.is_lent(index) {
            self.wake(index);
        } else if spares.counts().engaged == 0 && spares.has_room() {
            // Its worker would keep a sleeping caller from going on, for a whole detached job.
            self.engage(Duty::Rescue);
        }
    }

    /// Whether a spare must run a job, given that every thread of the pool is in a wait or blocked.
    fn is_stalled(&self, status: Status, unattended: bool) -> bool {
        let (state, spares) = (&*self.state, &self.state.spares);
        let is_stranded = |queue: &Queue| {
            queue.latch().is_some() && !state.waiters().any(|it| it.latch.covers(queue.latch()))
        };
        // A detached job may be what they all wait for, through a task or a channel. And a blocked
        // thread may be waiting for any pending work at all.
        let blocked = spares.counts().blocked + spares.counts().blocked_callers > 0;
        let may_free_one = unattended || blocked && status.intersects(Status::ARMS | Status::JOBS);
        // The last waiter makes a transition once it is parked, and a woken one is no longer parked.
        // An awaited job ignores the limit: a thread of the program's own is blocked for each.
        state.waiters().all(|it| !it.resident || it.latch.waiter.is_parked())
            && (may_free_one && spares.has_room()
                || self.wakes.idle.shared.injector.with(|all| all.iter().any(is_stranded)))
    }

    pub fn hurry(&mut self, urgent: bool) {
        self.urgent = urgent;
    }

    pub fn forgive_refusals(&mut self) {
        if !self.refused && !self.wakes.idle.shared.is_ending() {
            self.state.slots.forgive_refusals();
        }
    }

    /// Gives a worker a thread if it has none yet.
    pub fn start(&mut self, index: usize) {
        self.wakes.starts.extend(self.state.slots.start(index).then_some(Start::Worker(index)));
    }

    /// Makes a sleeping worker a searcher that holds its slot. Returns false if it cannot be woken.
    pub fn wake(&mut self, index: usize) -> bool {
        let (idle, wakeable) = (self.wakes.idle, self.state.slots[index].is_wakeable());
        if wakeable {
            self.start(index);
            self.state.slots.activate(index);
            idle.shared.workers[index].set_on_call(true);
            idle.searching.fetch_add(1, Relaxed);
            self.wakes.sleepers.push(Arc::clone(&idle.shared.workers[index].parker));
        }
        wakeable
    }

    /// Gives a duty to a lingering spare or a new one, whatever the limit.
    fn engage(&mut self, duty: Duty) {
        match self.state.spares.recall(duty) {
            Some(parker) => self.wakes.sleepers.push(parker),
            None if self.refused => return,
            None => {
                self.state.spares.count_alive(1);
                self.wakes.starts.push(Start::Spare(duty));
            }
        }
        self.state.spares.count(duty, 1);
        self.wakes.idle.searching.fetch_add(usize::from(duty == Duty::StandIn), Relaxed);
    }

    /// Notes the system's answer, and undoes what was assumed of a thread that it refused.
    fn started(&mut self, start: Start, granted: bool) {
        self.refused = !granted;
        self.state.slots.count_launches(-1);
        let was_searching = match start {
            _ if granted => false,
            Start::Worker(index) => {
                self.wakes.idle.shared.workers[index].set_on_call(false);
                self.state.slots.refuse(index)
            }
            Start::Spare(duty) => {
                self.state.spares.count_alive(-1);
                self.state.spares.count(duty, -1);
                duty == Duty::StandIn
            }
        };
        self.wakes.idle.searching.fetch_sub(usize::from(was_searching), Relaxed);
    }

    /// Moves an external thread's weight from one slot to another.
    pub fn move_weight(&mut self, from: Option<usize>, to: Option<usize>) {
        for (slot, change) in from.map(|it| (it, -1)).into_iter().chain(to.map(|it| (it, 1))) {
            self.wakes.idle.shared.workers[slot].set_crowded(self.state.slots.weigh(slot, change));
        }
    }

    /// The best slot that nobody holds: a free one before a borrowed one, then one at home on this
    /// transition's node, then the `favourite`, and the poller's last.
    pub fn unheld_slot(&self, favourite: Option<usize>) -> Option<usize> {
        let (layout, slots) = (&self.wakes.idle.shared.settings.layout, &self.state.slots);
        let rank_of = layout.ranks_from(self.place);
        (0..slots.len()).filter(|&index| !slots[index].held).min_by_key(|&index| {
            let (slot, remote) = (&slots[index], rank_of(layout.known_home(index)) >= REMOTE);
            let (polling, started) = (slots.poller() == Some(index), slot.worker == Worker::Asleep);
            (!slot.is_free(), remote, favourite != Some(index), polling, started)
        })
    }
}
