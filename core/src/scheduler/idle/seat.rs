//! The slot that one thread holds: how it gets one, learns its index, and gives it up.

use super::Idle;
use super::claims::{Answer, Claim, Ticket};
use super::slots::Holder;
use super::stall::Stall;
use super::state::Summary;
use super::timekeeper::Timekeeper;
use super::transition::Transition;
use super::turn::Turn;
use crate::scheduler::job::{Ancestry, Latch};
use crate::scheduler::shared::{Remote, Role, Status};
use crate::scheduler::sys::{Arc, Moment, Relaxed, SeqCst, clock, give_way, store_if_changed};
use crate::scheduler::tuning::{CLAIM_SPIN, FOR_AN_INDEX, FOR_THE_POOL, LONG_QUEUE, OFFERS};
use std::cell::Cell;
use std::ops::Range;
use std::time::Duration;

/// Whether a thread is inside `blocking`. It holds a slot there only after asking for its index.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Blocking {
    #[default]
    No,
    Yes,
    InASlot,
}

/// What `step_back` must undo.
#[derive(Clone, Copy)]
pub struct Aside {
    was: Blocking,
    had_slot: bool,
}

pub struct Seat {
    pub(super) idle: Arc<Idle>,
    pub(super) remote: Arc<Remote>,
    thread: Holder,
    ticket: Arc<Ticket>,
    /// The slot that it took, unless it has given that up. It may have been taken over since.
    held: Cell<Option<usize>>,
    /// The index that the running job has been told, which must not change.
    index: Cell<Option<usize>>,
    /// A worker's own slot, while it runs a broadcast job.
    bound_to: Cell<Option<usize>>,
    /// A worker's own slot; the last that another thread had.
    favourite: Cell<usize>,
    blocking: Cell<Blocking>,
    turn: Turn,
}

impl Seat {
    pub fn new(idle: Arc<Idle>, remote: Arc<Remote>) -> Self {
        let thread = Holder::this_thread(remote.role == Role::Caller);
        let ticket = Ticket::new(Arc::clone(&remote));
        let (favourite, (held, index, bound_to, blocking, turn)) =
            (remote.worker().unwrap_or(0).into(), <_>::default());
        Self { idle, remote, thread, ticket, held, index, bound_to, favourite, blocking, turn }
    }

    pub(super) fn change<R>(&self, change: impl FnOnce(&mut Transition<'_, '_>) -> R) -> R {
        self.idle.change(self.remote.place(), change)
    }

    /// Notes this thread's CPU, and returns it.
    #[inline]
    pub fn locate(&self) -> usize {
        let cpu = self.remote.locate(&self.idle.shared.settings.layout);
        self.slot().inspect(|&slot| self.idle.slots.set_place(slot, cpu));
        cpu
    }

    /// Call it before sleeping until there is a slot, and `end_sleep` afterwards.
    pub(super) fn allow_steering(&self) {
        if self.idle.shared.steers() {
            self.remote.steering.allow(self.thread.thread());
        }
    }

    #[inline]
    fn holder(&self) -> Holder {
        self.thread.knowing(self.index.get().is_some())
    }

    #[inline]
    pub fn slot(&self) -> Option<usize> {
        self.held.get().filter(|&slot| self.idle.slots.is_held_by(slot, self.thread))
    }

    /// The slot, and what it says of this thread.
    pub(super) fn holding(&self) -> Option<(usize, Holder)> {
        self.slot().map(|slot| (slot, self.holder()))
    }

    #[inline]
    fn sit(&self, slot: Option<usize>) {
        self.held.set(slot);
        slot.inspect(|&slot| self.idle.slots.set_since(slot, self.turn.began()));
        if let Some(slot) = slot.filter(|_| self.remote.worker().is_none()) {
            self.favourite.set(slot);
        }
    }

    #[inline]
    pub(super) fn begin_turn(&self) {
        self.turn.begin();
        self.held.get().inspect(|&slot| self.idle.slots.set_since(slot, self.turn.began()));
    }

    /// Takes the slot that was kept for this worker or spare when it was woken.
    pub fn take_promised(&self, slot: usize) {
        self.turn.begin();
        self.sit(self.idle.slots.pass(slot, Holder::PROMISE, self.thread).then_some(slot));
    }

    /// Frees the slot. A worker or spare does so inside a transition. Returns whether it had one.
    #[inline]
    pub(super) fn release(&self) -> bool {
        self.held.take().inspect(|&slot| self.idle.slots.release(slot, self.holder())).is_some()
    }

    // Callers.

    /// Gets a caller a slot or, if the pool stalls, leave to do without. Returns false if `done`
    /// came true first; whoever makes it so must unpark this thread. See [`Claim::helps`].
    #[inline]
    pub fn enter(&self, done: &dyn Fn() -> bool, helps: Option<&Arc<Latch>>) -> bool {
        let (slots, favourite) = (&self.idle.slots, self.favourite.get());
        let summary = self.idle.summary();
        let is_open = !(summary.contains(Summary::WARY)
            || self.must_defer(summary)
            || self.idle.shared.injector.is_occupied()
            || self.remote.status().contains(Status::DETACHED));
        if is_open && slots.take(favourite, self.thread) {
            self.held.set(Some(favourite));
            self.begin_turn();
            return true;
        }
        self.enter_slowly(done, helps)
    }

    /// Whether a free slot is owed to a thread that waits for one. In a large pool the searchers make
    /// way for new callers, or else their timekeeper does; every call would otherwise need the lock.
    #[inline]
    fn must_defer(&self, summary: Summary) -> bool {
        summary.intersects(Summary::CLAIMED)
            && (summary.intersects(Summary::RETURNING | Summary::OVERDUE)
                || !(self.idle.shared.is_large() && self.idle.searchers.any()))
    }

    #[cold]
    fn enter_slowly(&self, done: &dyn Fn() -> bool, helps: Option<&Arc<Latch>>) -> bool {
        let (injector, mut timekeeper) = (&self.idle.shared.injector, Timekeeper::new(self));
        self.remote.follow(injector.next_arrival(helps.map(|it| &**it)));
        let answered = self.claim(true, helps.cloned(), |answer| match answer {
            _ if done() => Err(()),
            Answer::KeepTime => Ok(timekeeper.look()),
            _ => Ok(None),
        });
        self.begin_turn();
        answered
    }

    /// Ends the outermost call of a caller.
    #[inline]
    pub fn leave(&self) {
        // Were another thread to give the slot out, it would wake the next caller on its own CPU.
        if self.must_defer(self.idle.summary()) {
            return self.hand_over();
        }
        let released = self.release();
        self.index.set(None);
        // Pairs with the fence in `Transition::restore`.
        let summary = Summary::from_bits_retain(self.idle.summary.load(SeqCst));
        if released && (summary.contains(Summary::PRESSING) || self.must_defer(summary)) {
            self.hand_over();
        }
    }

    /// Frees the slot unless it is free already, and gives it to whoever needs it.
    #[cold]
    fn hand_over(&self) {
        let (slots, slot, cpu) = (&self.idle.slots, self.favourite.get(), self.locate());
        let give_out = |it: &mut Transition<'_, '_>| {
            // With a long queue the next holder soon sleeps, and so need not yield to this thread.
            let is_short = it.state.claims.count_new() < LONG_QUEUE * slots.all().len();
            slots.set_left_on(slot, is_short.then_some(cpu));
            self.release();
        };
        self.turn.end(|| self.change(give_out));
        slots.set_left_on(slot, None);
        self.index.set(None);
    }

    /// Ends a sleep that began with `allow_steering`.
    pub(super) fn end_sleep(&self) {
        self.remote.steering.restore();
        // If this thread has taken the core of the caller that woke it, that one could wait a whole
        // time slice to end its call, so it goes first.
        let cpu = self.locate();
        let is_behind = || self.held().is_some_and(|it| self.idle.slots.is_being_left_on(it, cpu));
        (0..OFFERS).all(|_| is_behind() && give_way());
    }

    /// Queues for a slot, and sleeps for as long as `pause` says each time, until it has an answer
    /// or `pause` gives up. Returns whether it had an answer.
    fn claim(
        &self,
        is_new: bool,
        helps: Ancestry,
        mut pause: impl FnMut(Answer) -> Result<Option<u64>, ()>,
    ) -> bool {
        let (ticket, index) = (&self.ticket, self.required());
        let (holder, favourite) = (self.holder(), index.unwrap_or(self.favourite.get()));
        let (insists, patience) = (index.is_some(), self.turn.patience());
        let (cpu, since) = (self.locate(), Moment::now());
        let claim = Claim {
            ticket: Arc::clone(ticket),
            holder,
            favourite,
            insists,
            patience,
            since,
            helps,
        };
        self.allow_steering();
        let spins = self.change(|it| {
            // A caller does not give its slot up at once, nor can a searcher that needs this core.
            let is_next = it.state.claims.oldest_new().is_none() && it.slots.has_staff_beside(cpu);
            it.state.claims.add(claim, is_new);
            !is_new || is_next
        });
        let is_open = || matches!(ticket.answer(), Answer::Wait | Answer::KeepTime);
        clock::spin_for(CLAIM_SPIN, || !(spins && is_open()));
        while is_open() {
            self.remote.parker.reset();
            self.locate();
            let answer = ticket.answer();
            match is_open().then(|| pause(answer)) {
                Some(Ok(timeout)) => self.remote.parker.park(timeout),
                Some(Err(())) => {
                    self.change(|it| it.state.claims.withdraw(ticket));
                    break;
                }
                None => {}
            }
        }
        self.turn.leave_out(since);
        self.sit(if let Answer::Granted(slot) = ticket.answer() { Some(slot) } else { None });
        self.end_sleep();
        !is_open()
    }

    // The middle of a job.

    /// The only slot that will do, if there is one.
    pub(super) fn required(&self) -> Option<usize> {
        self.index.get().or(self.bound_to.get())
    }

    /// The slots of which this thread could use one.
    fn acceptable(&self) -> Range<usize> {
        self.required().map_or(self.idle.slots.all(), |index| index..index + 1)
    }

    /// Gets a slot again after lending one, or goes on without if the pool stalls: the borrower may
    /// be waiting for a lock that this thread holds. Returns early once there is `no_need`.
    pub fn come_back(&self, no_need: &dyn Fn() -> bool) {
        let mut stall = Stall::over(&self.idle, self.acceptable());
        let answered = self.claim(false, None, |_| {
            if no_need() || clock::RUNS && stall.calls_for_the_way_out(FOR_THE_POOL, || true) {
                return Err(());
            }
            stall.complain_in_time();
            Ok(stall.pause())
        });
        if !answered && !no_need() && self.index.get().is_some() {
            self.get_index();
        }
    }

    /// Runs a broadcast job, whose index is its worker's number. The job that it interrupts may have
    /// come back in another's slot, and even been told that index. Then `job` gets true, since the
    /// thread will wait for that slot afterwards.
    #[inline(never)]
    pub fn in_own_slot(&self, job: impl FnOnce(bool)) {
        let (own, slot) = (self.remote.worker(), self.slot());
        let is_other = |slot: &usize| own.is_some_and(|own| own != *slot);
        let (was, told) = (self.bound_to.replace(own), self.index.get().filter(is_other));
        let change_slots = |index| {
            let needs_one = self.change(|_| self.release()) || slot.is_some();
            self.index.set(index);
            if needs_one {
                self.come_back(&|| false);
            }
        };
        if told.or(slot.filter(is_other)).is_some() {
            change_slots(None);
        }
        job(told.is_some());
        self.bound_to.set(was);
        if told.is_some() {
            change_slots(told);
        }
    }

    /// Enters `blocking`, and lets go of the slot so that another thread can take this one's place.
    pub fn step_aside(&self) -> Aside {
        self.locate();
        let was = self.blocking.replace(Blocking::Yes);
        let had_slot = (self.slot().is_some() || was == Blocking::InASlot)
            && self.change(|it| {
                it.state.spares.count_uncovered(-isize::from(was == Blocking::InASlot));
                self.release()
            });
        Aside { was, had_slot }
    }

    /// Leaves `blocking`. A thread that needs no particular slot goes on without one after `limit`.
    pub fn step_back(&self, Aside { was, had_slot }: Aside, limit: Option<Duration>) {
        if had_slot && self.slot().is_none() {
            let limit = limit.filter(|_| self.required().is_none());
            let start = clock::exact_nanos();
            let waited = || Duration::from_nanos(clock::exact_nanos() - start);
            self.come_back(&|| limit.is_some_and(|limit| waited() > limit));
        }
        let is_outermost = was == Blocking::No;
        self.set_blocking(match self.slot() {
            _ if is_outermost => Blocking::No,
            Some(_) => Blocking::InASlot,
            None => Blocking::Yes,
        });
    }

    fn set_blocking(&self, blocking: Blocking) {
        let needs_cover = |it| isize::from(it == Blocking::InASlot);
        let change = needs_cover(blocking) - needs_cover(self.blocking.replace(blocking));
        if change != 0 {
            self.change(|it| it.state.spares.count_uncovered(change));
        }
    }

    #[inline]
    pub fn index(&self) -> usize {
        self.index.get().filter(|_| self.held.get().is_some()).unwrap_or_else(|| self.get_index())
    }

    fn get_index(&self) -> usize {
        let (slots, knowing) = (&self.idle.slots, self.thread.knowing(true));
        store_if_changed!(self.idle.has_given_an_index, true);
        let kept = self.held.get().filter(|&slot| slots.pass(slot, self.thread, knowing));
        let slot = kept.unwrap_or_else(|| self.seize_a_slot());
        self.sit(Some(slot));
        if self.blocking.get() != Blocking::No {
            self.set_blocking(Blocking::InASlot);
        }
        *self.index.replace(Some(slot)).insert(slot)
    }

    /// Gets an index for a thread that runs without a slot.
    #[cold]
    fn seize_a_slot(&self) -> usize {
        let (slots, knowing) = (&self.idle.slots, self.thread.knowing(true));
        let (mut stall, mut seized) = (Stall::over(&self.idle, self.acceptable()), None);
        let seize = |it: &mut Transition<'_, '_>| {
            let slot = self.acceptable().find(|&slot| slots.take_over(slot, knowing))?;
            slots.set_waits(slot, false);
            it.state.waiters.iter_mut().for_each(|it| _ = it.keeps.take_if(|it| it.0 == slot));
            Some(slot)
        };
        loop {
            self.claim(false, None, |_| {
                seized = self.change(|it| {
                    let slot = (self.ticket.answer() == Answer::Wait).then(|| seize(it))?;
                    slot.inspect(|_| it.state.claims.withdraw(&self.ticket))
                });
                // Every holder knows its index and has long been blocked, as if on this thread.
                seized = seized.or_else(|| {
                    stall.outlasts(FOR_AN_INDEX, || true).then(|| self.acceptable().start)
                });
                if seized.is_some() { Err(()) } else { Ok(stall.pause()) }
            });
            let keep = |&slot: &usize| slots.pass(slot, self.holder(), knowing);
            if let Some(slot) = self.held.get().filter(keep).or(seized) {
                return slot;
            }
        }
    }

    /// Ends a job of a worker or spare, whose next may be told another index.
    #[inline]
    pub fn forget_index(&self) {
        if let Some(slot) = self.index.take() {
            self.idle.slots.pass(slot, self.thread.knowing(true), self.thread);
        }
    }

    /// The slot that it took, even if that has been taken over since.
    #[inline]
    pub(super) fn held(&self) -> Option<usize> {
        self.held.get()
    }

    /// Gives the slot straight to another thread, inside a transition, and returns it.
    pub(super) fn hand_to(&self, other: Holder) -> Option<usize> {
        self.held.take().filter(|&slot| self.idle.slots.pass(slot, self.holder(), other))
    }
}
