//! Thread indices, and how callers come to count among a pool's threads.
//!
//! Worker `i` holds seat `i` whenever it is awake. A *guest*, which is a caller or a spare thread,
//! can be tied to a seat in two degrees. It *counts against* one once its work is shared, which
//! keeps that worker from fork-join work. It *holds* one only after asking for its index. Whoever
//! holds a seat lets go while asleep in a wait, and takes the same one back before going on.

use super::layout::REMOTE;
use super::member::{self, Member};
use super::registry::Registry;
use super::roster::{self, Claim, Summary, Worker};
use super::sync::{Arc, Relaxed};
use super::thread::{Role, Thread};

impl Registry {
    /// Lets go of a seat; the longest-waiting claim on it, if any, gets it at once.
    pub(super) fn release(&self, roster: &mut roster::Locked<'_>, seat: usize) {
        let accepts = |claim: &&mut Claim| !claim.granted && claim.seat.is_none_or(|it| it == seat);
        match roster.claims.iter_mut().find(accepts) {
            Some(claim) => {
                (claim.seat, claim.granted) = (Some(seat), true);
                roster.announce_change();
            }
            None => roster.seats[seat].held = false,
        }
    }

    /// Holds the given seat, or with `None` the next to be released, waiting if need be.
    pub(super) fn hold(
        &self,
        roster: &mut roster::Locked<'_>,
        member: &Arc<Member>,
        seat: Option<usize>,
    ) -> usize {
        if let Some(seat) = seat.filter(|&seat| !roster.seats[seat].held) {
            roster.seats[seat].held = true;
            return seat;
        }
        roster.claims.push(Claim { member: Arc::clone(member), seat, granted: false });
        loop {
            let mine = |claim: &Claim| claim.granted && Arc::ptr_eq(&claim.member, member);
            if let Some(position) = roster.claims.iter().position(mine) {
                return roster.claims.remove(position).seat.expect("a granted claim has a seat");
            }
            roster.await_change();
        }
    }

    /// Moves a guest's weight from one seat to another.
    pub(super) fn reseat(
        &self,
        roster: &mut roster::State,
        from: Option<usize>,
        to: Option<usize>,
    ) {
        if let Some(seat) = from {
            roster.seats[seat].guests -= 1;
            self.workers[seat].crowded.store(roster.seats[seat].guests > 0, Relaxed);
        }
        if let Some(seat) = to {
            roster.seats[seat].guests += 1;
            self.workers[seat].crowded.store(true, Relaxed);
            roster.watcher.take_if(|watcher| *watcher == seat);
        }
    }

    /// The best seat that nobody holds: a free one before a borrowed one, then one at home on the
    /// node of the CPU `near`, then the `favourite`, and the watcher's last.
    fn unheld_seat(
        &self,
        roster: &roster::State,
        near: usize,
        favourite: Option<usize>,
    ) -> Option<usize> {
        let layout = &self.settings.layout;
        let ranks = layout.ranks_from(near);
        let unheld = roster.seats.iter().enumerate().filter(|(_, seat)| !seat.held);
        let best = unheld.min_by_key(|&(index, seat)| {
            let remote = ranks.to(layout.known_home(index)) >= REMOTE;
            let (watching, started) = (roster.watcher == Some(index), seat.worker == Worker::Idle);
            (!seat.is_free(), remote, favourite != Some(index), watching, started)
        });
        best.map(|(index, _)| index)
    }

    /// Makes a caller count against a free seat or, failing that, against `fallback`.
    pub(super) fn seat_caller(
        &self,
        caller: &Member,
        state: &mut member::State,
        favourite: Option<usize>,
        fallback: Option<usize>,
    ) {
        if state.calling && state.seat.is_none() {
            let mut roster = self.roster.lock();
            let best = self.unheld_seat(&roster, caller.place.get(), favourite);
            state.seat = best.filter(|&seat| roster.seats[seat].is_free()).or(fallback);
            self.reseat(&mut roster, None, state.seat);
        }
    }
}

impl Thread {
    /// This thread's index. A guest takes, borrows or waits for a seat the first time it asks.
    pub(crate) fn index(&self) -> usize {
        self.held.get().unwrap_or_else(|| self.take_index())
    }

    #[cold]
    fn take_index(&self) -> usize {
        let registry = &self.registry;
        let counted = self.lock().seat;
        let seat = {
            let mut roster = registry.roster.lock();
            let own = self.lent.take().or(counted.filter(|&seat| !roster.seats[seat].held));
            let best = own.or_else(|| registry.unheld_seat(&roster, self.locate(), None));
            registry.hold(&mut roster, &self.member, best)
        };
        self.held.set(Some(seat));
        if self.role.worker_index().is_none() {
            let mut state = self.lock();
            registry.reseat(&mut registry.roster.lock(), state.seat.replace(seat), Some(seat));
            drop(state);
            registry.attend(self.locate());
        }
        seat
    }

    /// Takes a free seat if this is a caller without one, so that no worker is woken for that seat.
    pub(super) fn seat_self(&self) {
        if self.role == Role::Caller && self.registry.roster.summary().has(Summary::FREE_WORKER) {
            self.locate();
            self.registry.seat_caller(&self.member, &mut self.lock(), self.last_seat.get(), None);
        }
    }

    /// Gives up the seat that a guest counted against, and held if it asked.
    pub(super) fn vacate(&self, seat: usize) {
        self.last_seat.set(Some(seat));
        let registry = &self.registry;
        {
            let mut roster = registry.roster.lock();
            registry.reseat(&mut roster, Some(seat), None);
            if let Some(held) = self.held.take() {
                registry.release(&mut roster, held);
            }
        }
        registry.attend(self.member.place.get());
    }

    /// Whether another thread is waiting for the seat that this one holds.
    pub(super) fn seat_is_claimed(&self) -> bool {
        let held = self.held.get();
        let wants_it =
            |claim: &Claim| !claim.granted && (claim.seat.is_none() || claim.seat == held);
        let roster = &self.registry.roster;
        held.is_some()
            && roster.summary().has(Summary::CLAIMED)
            && roster.lock().claims.iter().any(wants_it)
    }
}
