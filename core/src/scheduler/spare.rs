//! Extra threads: stand-ins for blocked workers, rescuers of stranded jobs, and the sentry that
//! starts overdue ones.

use super::lanes::{Lane, Lanes, Taken};
use super::member::{Member, Status};
use super::registry::Registry;
use super::roster::{self, Summary};
use super::search::{Found, Reach, Work};
use super::sync::{Arc, MODELLED, Relaxed};
use super::thread::{Role, Thread};
use super::unwind::abort_on_panic;
use super::wait::Patience;
use std::time::Duration;

/// How long a spare with no duty waits for one, and the sentry's longest sleep. Both together stay
/// under the 100 ms after which an idle pool is silent.
const LINGER: Duration = Duration::from_millis(40);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Duty {
    /// Work like a worker for as long as another thread is inside `blocking`.
    StandIn,
    /// Run one job that no waiting thread may.
    Rescue,
    /// Start the next job that has been queued for `max_wait`.
    Sentry,
}

/// The roster's record of spare threads.
#[derive(Default)]
pub(super) struct Spares {
    pub(super) limit: usize,
    alive: usize,
    /// Those that are searching, running a job or waiting inside one.
    pub(super) engaged: usize,
    /// Workers and spares that are inside `blocking`.
    pub(super) blocked: usize,
    /// Callers that are. They need no stand-in, having given their seats back.
    blocked_callers: usize,
    pub(super) has_sentry: bool,
    idle: Vec<Arc<Member>>,
    /// Duties that idle spares have been woken for.
    orders: Vec<(Arc<Member>, Duty)>,
}

impl Spares {
    pub(super) fn with_limit(limit: usize) -> Self {
        Self { limit, ..Self::default() }
    }

    pub(super) fn has_room(&self) -> bool {
        !self.idle.is_empty() || self.alive < self.limit
    }

    /// The count of blocked threads that one of this role belongs to.
    pub(super) fn blocked_as(&mut self, role: Role) -> &mut usize {
        if role == Role::Caller { &mut self.blocked_callers } else { &mut self.blocked }
    }

    pub(super) fn stand_in_is_due(&self) -> bool {
        self.blocked > self.engaged && self.has_room()
    }
}

impl Registry {
    /// Gives a duty to an idle spare or a new one, whatever the limit.
    pub(super) fn engage(self: &Arc<Self>, roster: &mut roster::State, duty: Duty) {
        let spares = &mut roster.spares;
        // Before the thread can run, since it counts itself out again.
        self.searching.fetch_add(usize::from(duty == Duty::StandIn), Relaxed);
        if let Some(member) = spares.idle.pop() {
            member.parker.unpark();
            spares.orders.push((member, duty));
        } else if self.start_thread(move |registry| registry.run_spare(duty)) {
            spares.alive += 1;
        } else {
            self.searching.fetch_sub(usize::from(duty == Duty::StandIn), Relaxed);
            return;
        }
        match duty {
            Duty::StandIn | Duty::Rescue => spares.engaged += 1,
            Duty::Sentry => spares.has_sentry = true,
        }
    }

    /// Makes sure that somebody minds the age of queued jobs. Call it after a fence of `wake`.
    #[inline]
    pub(super) fn post_sentry(self: &Arc<Self>) {
        if self.settings.max_wait.is_some() && !self.roster.summary().has(Summary::GUARDED) {
            let mut roster = self.roster.lock();
            if !roster.spares.has_sentry && roster.spares.has_room() {
                self.engage(&mut roster, Duty::Sentry);
            }
        }
    }

    /// Engages a spare if every thread of the pool waits and none may run a queued job.
    pub(super) fn rescue(self: &Arc<Self>) {
        let mut roster = self.roster.lock();
        // The last waiter to commit to sleep calls this itself, and a woken one is no longer parked.
        let stalled = self.roster.summary().has(Summary::ALL_WAITING)
            && roster.waiters.iter().all(|it| !it.resident || it.member.parker.is_parked());
        if !stalled {
            return;
        }
        let is_stranded = |lane: &Lane| {
            lane.hold.is_some() && !roster.waiters.iter().any(|it| it.node.covers(lane.node()))
        };
        // An awaited job ignores the limit: a thread of the program's own is blocked for each.
        // A detached job may be what they all wait for too, through a task or a channel.
        // And a blocked thread may be waiting for any pending work at all.
        let spares = &roster.spares;
        let may_unblock = || {
            spares.blocked + spares.blocked_callers > 0
                && self.overall_status().has(Status::ARMS.with(Status::JOBS))
        };
        if self.inbox.with(|lanes| lanes.iter().any(is_stranded))
            || spares.has_room() && (self.has_unattended_jobs() || may_unblock())
        {
            self.engage(&mut roster, Duty::Rescue);
        }
    }

    pub(super) fn has_unattended_jobs(&self) -> bool {
        self.overall_status().has(Status::DETACHED) || self.occupied_node_inboxes().next().is_some()
    }

    /// Takes a detached or outside job that arrived by `cutoff`. Failing that, returns the earliest
    /// arrival.
    fn take_overdue(&self, cutoff: u64) -> Result<Taken, Option<u64>> {
        let mut earliest: Option<u64> = None;
        let mut take = |lanes: &mut Lanes, outside: bool| {
            let candidates =
                lanes.iter().enumerate().filter(|(_, it)| outside || it.hold.is_none());
            let (arrival, index) = candidates.map(|(index, it)| (it.arrival(), index)).min()?;
            earliest = Some(earliest.map_or(arrival, |earliest| earliest.min(arrival)));
            (arrival <= cutoff).then(|| lanes.steal_one(index))?
        };
        let inboxes = self.occupied_node_inboxes().map(|(_, inbox)| inbox);
        let from_inbox = std::iter::once(&*self.inbox)
            .chain(inboxes)
            .find_map(|inbox| inbox.with(|lanes| take(lanes, true)));
        let taken = from_inbox.or_else(|| {
            self.guests.with(|guests| {
                let members = self.workers.iter().chain(guests);
                let mut spawners = members.filter(|it| it.status().has(Status::DETACHED));
                spawners.find_map(|member| take(&mut member.lock().lanes, false))
            })
        });
        taken.ok_or(earliest)
    }

    fn run_spare(self: Arc<Self>, first: Duty) {
        let thread = Thread::new(self, Role::Spare);
        let mut next = Some(first);
        while let Some(duty) = next {
            thread.bind(|| abort_on_panic(|| thread.serve(duty)));
            next = thread.await_duty();
        }
    }
}

impl Thread {
    /// Does a duty, stands in while that is needed, and joins the idle spares.
    fn serve(&self, duty: Duty) {
        let registry = &self.registry;
        let first_job = match duty {
            Duty::StandIn => None,
            Duty::Sentry => self.stand_guard(),
            Duty::Rescue => {
                let look = |reach| match self.look(reach) {
                    Found::Work(work) => Some(work),
                    Found::Prospects | Found::Nothing => None,
                };
                look(Reach::Unattended)
                    .or_else(|| registry.take_overdue(u64::MAX).ok().map(Work::Job))
                    .or_else(|| look(Reach::Anything))
            }
        };
        if let Some(work) = first_job {
            self.call(|| self.run(work));
        }
        registry.searching.fetch_add(usize::from(duty != Duty::StandIn), Relaxed);
        self.stand_in();
        {
            let mut roster = registry.roster.lock();
            roster.spares.engaged -= 1;
            roster.spares.idle.push(Arc::clone(&self.member));
            roster.publish();
            registry.searching.fetch_sub(1, Relaxed);
        }
        registry.attend(self.locate());
        registry.rescue();
    }

    /// Works until there is nothing to do or nobody to stand in for. Counts as searching meanwhile.
    fn stand_in(&self) {
        let (registry, parker) = (&self.registry, &self.member.parker);
        let mut patience = Patience::new();
        while !registry.roster.summary().has(Summary::SURPLUS) && !registry.is_ending() {
            match self.search(&mut patience) {
                Found::Work(work) => {
                    self.work_on(work);
                    patience = Patience::new();
                }
                // Its own watcher: woken for every fork instead, it would never rest.
                Found::Prospects if !MODELLED => {
                    registry.searching.fetch_sub(1, Relaxed);
                    parker.nap(patience.next_doze());
                    registry.searching.fetch_add(1, Relaxed);
                    patience.resume(false);
                }
                _ => break,
            }
        }
    }

    /// Sleeps until a queued job is overdue, and takes it; or until none is left.
    fn stand_guard(&self) -> Option<Work> {
        let registry = &self.registry;
        let max_wait = registry.settings.max_wait.unwrap_or_default();
        let max_wait = u64::try_from(max_wait.as_nanos()).unwrap_or(u64::MAX);
        let taken = loop {
            let now = registry.age_nanos();
            match registry.take_overdue(now.saturating_sub(max_wait)) {
                Ok(taken) => break Some(taken),
                Err(None) => break None,
                Err(Some(arrival)) => {
                    let due_in = arrival.saturating_add(max_wait).saturating_sub(now);
                    self.member.parker.nap(Duration::from_nanos(due_in).min(LINGER));
                }
            }
        };
        {
            let spares = &mut registry.roster.lock().spares;
            spares.has_sentry = false;
            spares.engaged += 1;
        }
        // Posts the next sentry if jobs are queued, even ones that came after the last look.
        registry.attend(self.locate());
        taken.map(Work::Job)
    }

    /// The next duty, or `None` if this spare has retired.
    fn await_duty(&self) -> Option<Duty> {
        let (registry, parker) = (&self.registry, &self.member.parker);
        let mut lingered = MODELLED;
        loop {
            parker.reset();
            let mut roster = registry.roster.lock();
            let spares = &mut roster.spares;
            if let Some(at) = spares.orders.iter().position(|(it, _)| Arc::ptr_eq(it, &self.member))
            {
                return Some(spares.orders.swap_remove(at).1);
            }
            if lingered || registry.is_ending() {
                spares.idle.retain(|member| !Arc::ptr_eq(member, &self.member));
                spares.alive -= 1;
                return None;
            }
            drop(roster);
            parker.commit();
            parker.park(Some(LINGER));
            lingered = parker.is_parked();
        }
    }
}
