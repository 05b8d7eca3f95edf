//! A pool's spare threads: their duties, their number, and those that sleep until the next duty.

use crate::scheduler::sys::{Arc, Parker};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Duty {
    /// Work in this slot, whose worker waits or blocks inside a job.
    StandIn(usize),
    /// Run a job without a slot, in place of a thread that blocks and holds one for its index.
    Cover,
    /// Run a job without a slot, since the pool has stalled and its last sleeper must go on watching.
    WayOut,
    /// Run the jobs that threads have skipped, without a slot, if the pool stalls.
    Lookout,
    /// Start the next job that has been queued for `max_wait`.
    Sentry,
}

#[derive(Default)]
pub struct Spares {
    limit: usize,
    alive: usize,
    has_sentry: bool,
    has_lookout: bool,
    /// The threads that need cover, less the spares that give it.
    uncovered: isize,
    /// Spares that sleep, each with the duty that it has been woken for.
    lingering: Vec<(Arc<Parker>, Option<Duty>)>,
}

impl Spares {
    pub fn with_limit(limit: usize) -> Self {
        Self { limit, ..Self::default() }
    }

    pub fn has_room(&self) -> bool {
        self.alive < self.limit || self.lingering.iter().any(|(_, duty)| duty.is_none())
    }

    pub fn at_work(&self) -> usize {
        self.alive - self.lingering.iter().filter(|(_, duty)| duty.is_none()).count()
    }

    pub fn cover_is_due(&self) -> bool {
        self.uncovered > 0 && self.has_room()
    }

    pub fn count_uncovered(&mut self, change: isize) {
        self.uncovered += change;
    }

    pub fn has_lookout(&self) -> bool {
        self.has_lookout
    }

    pub fn set_lookout(&mut self, posted: bool) {
        self.has_lookout = posted;
    }

    pub fn has_sentry(&self) -> bool {
        self.has_sentry
    }

    pub fn set_sentry(&mut self, posted: bool) {
        self.has_sentry = posted;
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

    pub fn lingering(&self) -> impl Iterator<Item = Arc<Parker>> {
        self.lingering.iter().map(|(parker, _)| Arc::clone(parker))
    }

    pub fn linger(&mut self, parker: &Arc<Parker>) {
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
