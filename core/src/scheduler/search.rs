//! One look for work: this thread's own queues, the inbox, then other members, nearest first.

use super::clock::Moment;
use super::frames::{Frames, StolenArm, Ticket};
use super::lanes::{Lane, Taken};
use super::layout::REMOTE;
use super::lineage::{self, Hold, Node};
use super::member::{Member, Status};
use super::registry::Inbox;
use super::sync::{Arc, MODELLED, Relaxed};
use super::thread::{Role, Thread};
use super::wake::Urgency;

/// Work that has been pending for less than this is left to its owner, who may be about to reach
/// it: a steal costs both sides about as much.
const RIPE_NANOS: u64 = 1_500;

/// How long an owner has to answer before its arms are taken without its help.
const ANSWER_NANOS: u64 = 6_000;

/// How long a thief tries only its own node while something there looks promising: enough to ask,
/// sweep and let an arm ripen.
const NEAR_FIRST_NANOS: u64 = 30_000;

/// How long a thief leaves a `with_affinity` loop alone. A smaller imbalance costs less than moving
/// the data to another cache and back.
const HOMEBOUND_NANOS: u64 = 8_000;

/// The least time between two barriers of one pool, since each interrupts every running thread.
const BARRIER_GAP_NANOS: u64 = 20_000;

/// Which jobs a thread may run.
#[derive(Clone, Copy)]
pub(super) enum Reach<'a> {
    Anything,
    /// Those that descend from what it waits for.
    Within(&'a Node),
    /// Those that no caller would run: detached jobs and the inbox.
    Unattended,
}

impl Reach<'_> {
    /// False only if a member of this status has nothing within reach.
    fn may_find_work_at(self, status: Status) -> bool {
        status.has(Status::PROMISING)
            && match self {
                Self::Anything => true,
                Self::Within(wait) => status.marks().may_be_under(wait),
                Self::Unattended => status.has(Status::DETACHED),
            }
    }

    fn takes_arms_of(self, node: Option<&Node>) -> bool {
        match self {
            Self::Anything => true,
            Self::Within(wait) => wait.covers(node),
            Self::Unattended => false,
        }
    }

    fn takes_lane(self, lane: &Lane) -> bool {
        match self {
            Self::Unattended => lane.hold.is_none(),
            _ => self.takes_arms_of(lane.node()),
        }
    }

    fn takes_from_inbox(self, lane: &Lane) -> bool {
        matches!(self, Self::Unattended) || self.takes_lane(lane)
    }
}

pub(super) enum Work {
    Arm(StolenArm),
    Job(Taken),
}

pub(super) enum Found {
    Work(Work),
    /// Nothing yet, but something is ripening or may be shown.
    Prospects,
    Nothing,
}

/// What one look learned besides the work that it found.
#[derive(Default)]
struct Notes<'a> {
    prospects: bool,
    /// Owners that have left a request unanswered for too long.
    silent: Vec<(&'a Member, Ticket)>,
}

/// Orders victims on other nodes so that work crosses in a few large pieces. An old arm is a large
/// one: among equally near victims the oldest goes first, and one much younger than the oldest of
/// all is not yet ripe, and comes last.
fn prefer_large_arms(victims: &mut [(u8, &Member)]) {
    let age = |victim: &Member| Some(victim.try_lock()?.frames.oldest(|_| true)?.1.elapsed_nanos());
    let mut aged: Vec<_> = victims.iter().map(|&(rank, it)| (rank, age(it), it)).collect();
    let ripe = aged.iter().filter_map(|&(_, age, _)| age).max().map(|oldest| oldest / 4);
    aged.sort_by_key(|&(rank, age, _)| (age < ripe, rank, std::cmp::Reverse(age)));
    for (slot, (rank, _, victim)) in victims.iter_mut().zip(aged) {
        *slot = (rank, victim);
    }
}

impl Thread {
    pub(super) fn look(&self, reach: Reach<'_>) -> Found {
        let own = || self.take_own(reach);
        let outside = || self.take_from_inboxes(reach);
        // One turn in eight each, outside jobs and steals go first, so no stream of jobs starves them.
        let turn = if matches!(reach, Reach::Anything) { self.turn.get() % 8 } else { 0 };
        let stolen = (turn == 7).then(|| self.steal(reach));
        let queued = || if turn == 3 { outside().or_else(own) } else { own().or_else(outside) };
        match stolen {
            Some(found @ Found::Work(_)) => found,
            _ => match queued() {
                Some(taken) => Found::Work(Work::Job(taken)),
                None => stolen.unwrap_or_else(|| self.steal(reach)),
            },
        }
    }

    fn steal(&self, reach: Reach<'_>) -> Found {
        self.registry.guests.with_copy(&mut self.guests.borrow_mut(), |guests| {
            let mut notes = Notes::default();
            let mut victims = self.victims(guests, reach);
            let on_this_node = victims.partition_point(|&(rank, _)| rank < REMOTE);
            let (near, remote) = victims.split_at_mut(on_this_node);
            let mut work = self.visit_each(near, reach, &mut notes);
            if work.is_none() && (!notes.prospects || self.has_idled(NEAR_FIRST_NANOS)) {
                prefer_large_arms(remote);
                work = self.visit_each(remote, reach, &mut notes);
            }
            if let Some(work) = work {
                return Found::Work(work);
            }
            self.sweep(&notes.silent);
            if notes.prospects { Found::Prospects } else { Found::Nothing }
        })
    }

    fn visit_each<'a>(
        &self,
        victims: &[(u8, &'a Member)],
        reach: Reach<'_>,
        notes: &mut Notes<'a>,
    ) -> Option<Work> {
        victims.iter().find_map(|&(rank, victim)| {
            let work = self.visit(victim, reach, notes)?;
            self.registry.counters(self.role).steals[usize::from(rank.min(REMOTE))].bump();
            Some(work)
        })
    }

    /// A spare never bides its time: it is there because work is stuck. Nor does a yield, which
    /// looks only once.
    fn has_idled(&self, nanos: u64) -> bool {
        self.role == Role::Spare
            || self.yielding.get()
            || self.idle_since.get().is_some_and(|since| since.has_aged(nanos))
    }

    /// Whether this thread may take a victim's work for `node`. That of a `with_affinity` loop leaves
    /// its NUMA node only once this thread has idled for half of the loop's time: the imbalance is
    /// then real.
    fn may_take(&self, victim: &Member, node: Option<&Node>) -> bool {
        lineage::homebound(node).is_none_or(|began| {
            self.shares_a_home_with(victim) || self.has_idled(began.elapsed_nanos() / 2)
        })
    }

    /// Takes mail, or else a job that this thread queued.
    pub(super) fn take_own(&self, reach: Reach<'_>) -> Option<Taken> {
        if !self.member.status().has(Status::JOBS.with(Status::MAIL)) {
            return None;
        }
        let mut state = self.lock();
        if !state.mail.is_empty() {
            state.mail.steal_one(0).map(|taken| Taken { is_mail: true, ..taken })
        } else if matches!(reach, Reach::Anything) && self.turn.get() % 64 == 61 {
            // Futures that keep waking each other keep a newer lane open for ever.
            state.lanes.pop_from_oldest()
        } else {
            state.lanes.pop(|lane| reach.takes_lane(lane))
        }
    }

    fn take_from_inboxes(&self, reach: Reach<'_>) -> Option<Taken> {
        let registry = &self.registry;
        let take = |inbox: &Inbox| {
            inbox.with(|lanes| {
                let index = lanes.iter().position(|lane| reach.takes_from_inbox(lane))?;
                // Jobs moved to this thread's lanes would be out of the sentry's sight.
                if registry.settings.max_wait.is_some() {
                    lanes.steal_one(index)
                } else {
                    lanes.steal(index)
                }
            })
        };
        let is_home = |node| {
            let home = |worker| registry.settings.layout.home(worker).node;
            // A spare has no home; the job moves it to the node.
            self.role == Role::Spare || self.role.worker_index().is_some_and(|it| home(it) == node)
        };
        let of_node = registry.occupied_node_inboxes().find(|(node, _)| is_home(*node));
        let of_pool = || registry.inbox.is_occupied().then(|| take(&registry.inbox))?;
        of_node.and_then(|(_, inbox)| take(inbox)).or_else(of_pool)
    }

    /// The members that may have work, nearest first, with their ranks. Equals take turns.
    fn victims<'a>(&'a self, guests: &'a [Arc<Member>], reach: Reach<'_>) -> Vec<(u8, &'a Member)> {
        let ranks = self.registry.settings.layout.ranks_from(self.locate());
        let everyone = self.registry.workers.iter().chain(guests);
        let mut victims: Vec<_> = everyone
            .filter(|member| reach.may_find_work_at(member.status()))
            .filter(|member| !Arc::ptr_eq(member, &self.member))
            .map(|member| (ranks.to(member.place.get()), &**member))
            .collect();
        if victims.len() > 1 {
            let turn = self.rotation.replace(self.rotation.get().wrapping_add(1));
            let spread = turn.wrapping_mul(0x9E37_79B9) >> 8;
            let first = spread % victims.len();
            victims.rotate_left(first);
            victims.sort_by_key(|&(rank, _)| rank);
        }
        victims
    }

    /// Steals from one member, or asks it to show more.
    fn visit<'a>(
        &self,
        victim: &'a Member,
        reach: Reach<'_>,
        notes: &mut Notes<'a>,
    ) -> Option<Work> {
        let too_soon = victim.status().has(Status::HOMEBOUND) && !self.has_idled(HOMEBOUND_NANOS);
        let Some(mut state) = (!too_soon).then(|| victim.try_lock()).flatten() else {
            notes.prospects = true;
            return None;
        };
        let arm = state.frames.oldest(|node| reach.takes_arms_of(node));
        let lane = state.lanes.iter().enumerate().find(|(_, lane)| reach.takes_lane(lane));
        let lane = lane.map(|(index, lane)| (index, self.is_ripe(lane, victim)));
        if arm.is_none()
            && reach.takes_arms_of(state.frames.working_for())
            && let Some((ticket, since)) = state.frames.ask()
        {
            notes.prospects = true;
            if since.has_aged(ANSWER_NANOS) {
                notes.silent.push((victim, ticket));
            }
        }
        notes.prospects |= arm.is_some() || lane.is_some();
        let arm = arm.filter(|&(at, since)| {
            since.has_aged(RIPE_NANOS) && self.may_take(victim, state.frames.lineage_of(at))
        });
        let lane = lane.filter(|&(_, ripe)| ripe);
        if arm.is_none() && lane.is_none() {
            return None;
        }

        // If no seat is free, an idle worker gives the caller its own and leaves it the work.
        let own_seat = self.role.worker_index().filter(|_| matches!(reach, Reach::Anything));
        self.registry.seat_caller(victim, &mut state, None, own_seat);
        if own_seat.is_some() && state.seat == own_seat {
            return None;
        }
        match (lane, arm) {
            (Some((index, ..)), _) => state.lanes.steal(index).map(Work::Job),
            (_, arm) => arm.map(|(at, _)| Work::Arm(state.frames.steal(at, &victim.parker))),
        }
    }

    fn is_ripe(&self, lane: &Lane, owner: &Member) -> bool {
        let owner_is_coming = || owner.on_call.load(Relaxed) && !owner.crowded.load(Relaxed);
        lane.hold.is_none()
            || lane.since.has_aged(RIPE_NANOS)
                && !(lane.reserved && owner_is_coming())
                && self.may_take(owner, lane.node())
    }

    /// Shows the arms of owners that do not answer, with one barrier for all of them.
    fn sweep(&self, silent: &[(&Member, Ticket)]) {
        if silent.is_empty() || !self.may_issue_barrier() {
            return;
        }
        Frames::sweep_all(self.registry.barrier, silent, |victim, sweep| {
            sweep(&mut victim.lock().frames);
        });
    }

    fn may_issue_barrier(&self) -> bool {
        let (now, last) = (self.registry.age_nanos(), &self.registry.last_barrier);
        let due = |last: u64| (now.saturating_sub(last) >= BARRIER_GAP_NANOS).then_some(now);
        MODELLED || last.fetch_update(Relaxed, Relaxed, due).is_ok()
    }

    /// Runs the work and, after a scope's job, this thread's other jobs of that scope. The waiter
    /// goes on when the returned hold is dropped.
    pub(super) fn run(&self, work: Work) -> Option<Hold> {
        self.run_just(work, true)
    }

    fn run_just(&self, work: Work, drain: bool) -> Option<Hold> {
        // A measured fork unlinks without the lock, which is sound only where no thief can look.
        let _unmeasured = self.pause_measuring();
        self.set_idle(false);
        self.turn.set(self.turn.get().wrapping_add(1));
        match work {
            Work::Arm(arm) => {
                if arm.was_forced() {
                    self.registry.counters(self.role).forced_steals.bump();
                }
                self.go_home_for(Some(arm.node()));
                Some(self.in_segment(Some(Arc::clone(arm.node())), false, || arm.run()))
            }
            Work::Job(Taken { job, hold, batch, is_mail }) => {
                let lineage = hold.as_ref().map(|hold| Arc::clone(hold.node()));
                self.go_home_for(lineage.as_deref());
                self.in_segment(lineage, false, || {
                    if let Some(batch) = batch {
                        self.lock().lanes.add(batch);
                        self.notify(Urgency::Now);
                    }
                    job.run();
                    let scope = hold.as_ref().filter(|_| drain && !is_mail);
                    while let Some(job) = scope.and_then(|hold| self.next_job_of(hold)) {
                        job.run();
                    }
                });
                hold
            }
        }
    }

    fn next_job_of(&self, hold: &Hold) -> Option<super::job::Job> {
        self.member.status().has(Status::JOBS).then(|| self.lock().lanes.pop_held(hold))?
    }

    /// Runs one pending job of any lineage: this thread's own or, with `anywhere`, the pool's.
    /// Returns whether there was one.
    pub(crate) fn run_one(&self, anywhere: bool) -> bool {
        self.show_all();
        let own_arm = || {
            let frames = &mut self.lock().frames;
            let (segment, _) = frames.oldest(|_| true)?;
            Some(Work::Arm(frames.steal(segment, &self.member.parker)))
        };
        let elsewhere = || {
            self.yielding.set(true);
            let found = self.look(Reach::Anything);
            self.yielding.set(false);
            if let Found::Work(work) = found { Some(work) } else { None }
        };
        // What a caller spawns goes to the inbox.
        let spawned = || self.is_caller().then(|| self.take_from_inboxes(Reach::Anything))?;
        let own = self.take_own(Reach::Anything).map(Work::Job).or_else(own_arm);
        let own = own.or_else(|| spawned().map(Work::Job));
        let Some(work) = own.or_else(|| anywhere.then(elsewhere)?) else { return false };
        self.run_just(work, false);
        true
    }

    /// Whether this thread has pending arms or queued jobs.
    pub(crate) fn has_pending(&self) -> bool {
        self.show_all();
        self.member.status().has(Status::ARMS.with(Status::JOBS))
    }

    pub(super) fn set_idle(&self, idle: bool) {
        self.idle_since.set(idle.then(|| self.idle_since.get().unwrap_or_else(Moment::now)));
        if self.role.worker_index().is_some() {
            self.registry.counters(self.role).idle.set_running(idle, || self.registry.age_nanos());
        }
    }
}
