//! The count of spare threads, and of the blocked threads that they stand in for.

use crate::scheduler::shared::Role;
use crate::scheduler::sys::{Arc, Parker};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Duty {
    /// Work like a worker for as long as another thread is inside `blocking`.
    StandIn,
    /// Run one job that no waiting thread may.
    Rescue,
    /// Start the next job that has been queued for `max_wait`.
    Sentry,
}

#[derive(Clone, Copy, Default)]
pub struct Counts {
    /// Spares that are searching, running a job or waiting inside one.
    pub engaged: usize,
    pub sentries: usize,
    /// Workers and spares that are inside `blocking`.
    pub blocked: usize,
    /// Callers that are. They need no stand-in, having given their slots back.
    pub blocked_callers: usize,
}

#[derive(Default)]
pub struct Spares {
    limit: usize,
    alive: usize,
    counts: Counts,
    /// Spares that sleep, each with the duty that it has been woken for.
    lingering: Vec<(Arc<Parker>, Option<Duty>)>,
}

impl Spares {
    pub fn with_limit(limit: usize) -> Self {
        Self { limit, ..Self::default() }
    }

    pub fn counts(&self) -> Counts {
        self.counts
    }

    pub fn has_room(&self) -> bool {
        self.alive < self.limit || self.lingering.iter().any(|(_, duty)| duty.is_none())
    }

    pub fn stand_in_is_due(&self) -> bool {
        self.counts.blocked > self.counts.engaged && self.has_room()
    }

    /// Counts a thread into `blocking`, with 1, or out of it, with -1.
    pub fn count_blocked(&mut self, role: Role, change: isize) {
        let Counts { blocked, blocked_callers, .. } = &mut self.counts;
        let count = if role == Role::Caller { blocked_callers } else { blocked };
        *count = count.wrapping_add_signed(change);
    }

    /// Counts a spare into a duty, or out of it.
    pub fn count(&mut self, duty: Duty, change: isize) {
        let Counts { sentries, engaged, .. } = &mut self.counts;
        let count = if duty == Duty::Sentry { sentries } else { engaged };
        *count = count.wrapping_add_signed(change);
    }

    /// Counts a thread that is about to be started, or takes back one that was refused.
    pub fn count_alive(&mut self, change: isize) {
        self.alive = self.alive.wrapping_add_signed(change);
    }

    /// Gives a duty to a lingering spare, if there is one, and returns where it sleeps.
    pub fn recall(&mut self, duty: Duty) -> Option<Arc<Parker>> {
        let (parker, order) = self.lingering.iter_mut().rfind(|(_, order)| order.is_none())?;
        *order = Some(duty);
        Some(Arc::clone(parker))
    }

    pub fn linger(&mut self, parker: &Arc<Parker>) {
        self.count(Duty::StandIn, -1);
        self.lingering.push((Arc::clone(parker), None));
    }

    /// The next duty of a lingering spare. Without one, it is counted as ended.
    pub fn stop_lingering(&mut self, parker: &Arc<Parker>) -> Option<Duty> {
        let at = self.lingering.iter().position(|(it, _)| Arc::ptr_eq(it, parker))?;
        let (_, duty) = self.lingering.remove(at);
        self.alive -= usize::from(duty.is_none());
        duty
    }
}
