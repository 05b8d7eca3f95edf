//! The threads that wait for a slot.

use super::slots::Holder;
use crate::scheduler::job::Ancestry;
use crate::scheduler::shared::Remote;
use crate::scheduler::sys::{Acquire, Arc, AtomicU64, Moment, Parker, Relaxed, Release};
use crate::scheduler::tuning::{OVERDUE, OVERTAKING};
use std::collections::VecDeque;

/// Where a thread learns what became of its claim.
pub struct Ticket {
    answer: AtomicU64,
    pub remote: Arc<Remote>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Wait,
    /// Wait, and keep time for all the new callers.
    KeepTime,
    /// The pool has stalled: go on without a slot.
    GoAhead,
    Granted(usize),
}

impl Ticket {
    pub fn new(remote: Arc<Remote>) -> Arc<Self> {
        Arc::new(Self { answer: AtomicU64::new(0), remote })
    }

    pub fn answer(&self) -> Answer {
        // Pairs with `give`: the claimant sees what the slot's last holder wrote.
        match self.answer.load(Acquire) {
            0 => Answer::Wait,
            1 => Answer::KeepTime,
            2 => Answer::GoAhead,
            slot => Answer::Granted(slot as usize - 3),
        }
    }

    /// Returns whom to wake.
    pub fn give(&self, answer: Answer) -> Arc<Parker> {
        let word = match answer {
            Answer::Wait => 0,
            Answer::KeepTime => 1,
            Answer::GoAhead => 2,
            Answer::Granted(slot) => slot as u64 + 3,
        };
        self.answer.store(word, Release);
        Arc::clone(&self.remote.parker)
    }
}

pub struct Claim {
    pub ticket: Arc<Ticket>,
    pub holder: Holder,
    /// The slot that it had, and whether no other will do.
    pub favourite: usize,
    pub insists: bool,
    /// See [`Turn::patience`](super::turn::Turn::patience).
    pub patience: u64,
    pub since: Moment,
    /// The scope whose jobs it has sent from outside, if it would only help with those.
    pub helps: Ancestry,
}

impl Claim {
    /// How long it may sleep between looks if it keeps time. Claims that are much alike get the same.
    pub fn pause(&self) -> u64 {
        OVERDUE << (self.patience / OVERDUE).max(1).ilog2()
    }
}

#[derive(Default)]
pub struct Claims {
    /// Threads in the middle of a job, oldest first.
    pub returning: Vec<Claim>,
    /// Callers that have yet to start, oldest first.
    new: VecDeque<Claim>,
    /// The one that has been told to keep time, and its pause.
    timekeeper: Option<(Arc<Ticket>, u64)>,
    /// How many of them have started.
    admitted: usize,
    /// How many have overtaken the oldest.
    overtaken: usize,
    /// Whether the oldest has waited so long that running threads should make room.
    overdue: bool,
    /// Whether calls have been seen to end unaided, and none has been neglected since.
    are_trusted: bool,
}

impl Claims {
    pub fn add(&mut self, claim: Claim, is_new: bool) {
        claim.ticket.answer.store(0, Relaxed);
        if !is_new {
            return self.returning.push(claim);
        }
        // This thread is awake, so it can succeed a timekeeper without the cost of a wake.
        let is_next = |it| self.new.front().is_some_and(|next| Arc::ptr_eq(&next.ticket, it));
        if let Some((ticket, pause)) = &self.timekeeper
            && (claim.pause() < *pause || claim.pause() == *pause && is_next(ticket))
        {
            ticket.give(Answer::Wait);
            self.timekeeper = None;
        }
        self.new.push_back(claim);
    }

    pub fn withdraw(&mut self, ticket: &Arc<Ticket>) {
        self.timekeeper.take_if(|(it, _)| Arc::ptr_eq(it, ticket));
        self.returning.retain(|it| !Arc::ptr_eq(&it.ticket, ticket));
        self.new.retain(|it| !Arc::ptr_eq(&it.ticket, ticket));
        self.overdue &= !self.new.is_empty();
    }

    pub fn count_new(&self) -> usize {
        self.new.len()
    }

    pub fn oldest_new(&self) -> Option<&Claim> {
        self.new.front()
    }

    /// How many new callers are before the first such.
    pub fn position(&self, is_such: impl Fn(&Claim) -> bool) -> Option<usize> {
        self.new.iter().position(is_such)
    }

    /// The new caller that should start next, and how many are before it. One of the first few may
    /// overtake, if it slept on the CPU that is about to be `vacant`. Otherwise the system would often
    /// wake it on a busy one.
    pub fn next_new(&self, vacant: Option<usize>) -> Option<(usize, &Claim)> {
        let most = if self.overdue { 0 } else { OVERTAKING.min(2 * self.new.len() + 2) };
        let reach = most.saturating_sub(self.overtaken);
        let before =
            self.new.iter().take(reach).position(|it| Some(it.ticket.remote.place()) == vacant);
        Some((before.unwrap_or(0), self.new.get(before.unwrap_or(0))?))
    }

    /// Lets the new caller start that has so many `before` it. It must be given its answer.
    pub fn admit(&mut self, before: usize) -> Option<Arc<Ticket>> {
        let Claim { ticket, .. } = self.new.remove(before)?;
        self.overtaken = if before > 0 { self.overtaken + 1 } else { 0 };
        self.timekeeper.take_if(|(it, _)| Arc::ptr_eq(it, &ticket));
        (self.admitted, self.overdue) = (self.admitted.wrapping_add(1), false);
        Some(ticket)
    }

    /// Has the least patient keep time unless one does. Of those, the newest will be the last to need
    /// a successor.
    pub fn appoint_timekeeper(&mut self) -> Option<Arc<Parker>> {
        if self.timekeeper.is_some() {
            return None;
        }
        let claim = self.new.iter().rev().min_by_key(|it| it.pause())?;
        self.timekeeper = Some((Arc::clone(&claim.ticket), claim.pause()));
        Some(claim.ticket.give(Answer::KeepTime))
    }

    pub fn pause(&self) -> u64 {
        self.timekeeper.as_ref().map_or(OVERDUE, |it| it.1)
    }

    pub fn admitted(&self) -> usize {
        self.admitted
    }

    pub fn is_overdue(&self) -> bool {
        self.overdue
    }

    /// Whether every new caller would rather wait for a turn that has lasted so many nanoseconds.
    pub fn can_wait(&self, nanos: u64) -> bool {
        self.new.iter().all(|claim| claim.patience > nanos)
    }

    /// Marks the oldest new caller overdue, if none has started since `admitted` was read.
    pub fn mark_overdue(&mut self, admitted: usize) {
        self.overdue = admitted == self.admitted && !self.new.is_empty();
    }

    pub fn are_trusted(&self) -> bool {
        self.are_trusted
    }

    pub fn trust(&mut self) {
        self.are_trusted = true;
    }

    pub fn keep_trust_if(&mut self, condition: bool) {
        self.are_trusted &= condition;
    }
}
