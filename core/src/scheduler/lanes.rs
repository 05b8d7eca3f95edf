//! Queues of jobs, one lane per scope, so that a waiter finds its descendants among strangers.
//!
//! Each thread has a set of lanes under its own lock, and each pool one for jobs from outside.
//! A lane, not a job, holds its scope open: spawning into an existing lane writes nothing shared.

use super::clock::Moment;
use super::job::{Job, Label};
use super::lineage::{Hold, Node};
use super::sync::Arc;
use std::collections::VecDeque;

/// The most jobs that one steal moves, which bounds how long it keeps the victim's lock.
const MAX_BATCH: usize = 128;

/// The largest buffer kept for reuse, in jobs.
const MAX_KEPT: usize = 4 * MAX_BATCH;

/// How far into a lane a labelled job is looked for, which keeps a join's cost constant.
const LABEL_REACH: usize = 32;

/// The order in which a thread runs the jobs that it spawned. Thieves take the oldest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    NewestFirst,
    OldestFirst,
}

/// Jobs that one node waits for or, with no hold, detached ones. Never empty while in a set.
pub(super) struct Lane {
    pub(super) hold: Option<Hold>,
    order: Order,
    jobs: VecDeque<Job>,
    /// When the lane was opened or last stolen from.
    pub(super) since: Moment,
    /// Whether its jobs are meant for the thread whose lanes these are.
    pub(super) reserved: bool,
}

impl Lane {
    pub(super) fn node(&self) -> Option<&Node> {
        self.hold.as_ref().map(|hold| &**hold.node())
    }

    /// When its oldest job was queued.
    pub(super) fn arrival(&self) -> u64 {
        self.jobs.front().map_or(0, |job| job.arrival)
    }

    fn belongs_to(&self, node: Option<&Node>) -> bool {
        self.node().map(std::ptr::from_ref) == node.map(std::ptr::from_ref)
    }
}

/// A job taken from a lane.
pub(super) struct Taken {
    pub(super) job: Job,
    pub(super) hold: Option<Hold>,
    /// More jobs of the same node, for the taker's own lanes.
    pub(super) batch: Option<Lane>,
    /// A broadcast job may be a stranger to its taker's wait, and so may its scope's other jobs.
    pub(super) is_mail: bool,
}

#[derive(Default)]
pub(super) struct Lanes {
    lanes: VecDeque<Lane>,
    kept: VecDeque<Job>,
}

impl Lanes {
    pub(super) fn is_empty(&self) -> bool {
        self.lanes.is_empty()
    }

    pub(super) fn iter(&self) -> impl DoubleEndedIterator<Item = &Lane> + ExactSizeIterator {
        self.lanes.iter()
    }

    /// Queues a job, and returns whether that opened a lane.
    #[inline]
    pub(super) fn push(&mut self, node: Option<&Arc<Node>>, order: Order, job: Job) -> bool {
        self.push_within(usize::MAX, node, order, job)
    }

    /// Queues a job from outside. A detached one joins only the newest lane, so it never overtakes.
    pub(super) fn push_arrival(&mut self, node: Option<&Arc<Node>>, job: Job) {
        let reach = if node.is_some() { usize::MAX } else { 1 };
        self.push_within(reach, node, Order::OldestFirst, job);
    }

    #[inline]
    fn push_within(
        &mut self,
        reach: usize,
        node: Option<&Arc<Node>>,
        order: Order,
        job: Job,
    ) -> bool {
        let mut newest_first = self.lanes.iter_mut().rev().take(reach);
        let node_ref = node.map(|node| &**node);
        match newest_first.find(|lane| lane.belongs_to(node_ref) && lane.order == order) {
            Some(lane) => {
                lane.jobs.push_back(job);
                false
            }
            None => {
                let mut jobs = std::mem::take(&mut self.kept);
                jobs.push_back(job);
                let (hold, since) = (node.map(Hold::new), Moment::now());
                self.add(Lane { hold, order, jobs, since, reserved: false });
                true
            }
        }
    }

    /// Opens a lane of one or more jobs that are meant for this thread.
    pub(super) fn reserve(&mut self, node: &Arc<Node>, jobs: impl Iterator<Item = Job>) {
        let (hold, order, since) = (Some(Hold::new(node)), Order::OldestFirst, Moment::now());
        self.add(Lane { hold, order, jobs: jobs.collect(), since, reserved: true });
    }

    pub(super) fn add(&mut self, lane: Lane) {
        self.lanes.push_back(lane);
    }

    pub(super) fn append(&mut self, other: &mut Self) {
        self.lanes.append(&mut other.lanes);
    }

    /// The owner's next job among the lanes that `wanted` accepts.
    pub(super) fn pop(&mut self, wanted: impl Fn(&Lane) -> bool) -> Option<Taken> {
        let index = self.lanes.iter().rposition(wanted)?;
        let hold = self.lanes[index].hold.clone();
        Some(Taken { job: self.pop_at(index)?, hold, batch: None, is_mail: false })
    }

    /// The owner's next job in the lane that has been open longest.
    pub(super) fn pop_from_oldest(&mut self) -> Option<Taken> {
        let hold = self.lanes.front()?.hold.clone();
        Some(Taken { job: self.pop_at(0)?, hold, batch: None, is_mail: false })
    }

    /// The owner's next job of a node on which it already has a hold.
    pub(super) fn pop_held(&mut self, hold: &Hold) -> Option<Job> {
        let index = self.lanes.iter().rposition(|lane| lane.belongs_to(Some(hold.node())))?;
        self.pop_at(index)
    }

    /// The detached job with this label, if it is near either end of its lane.
    pub(super) fn pop_labelled(&mut self, label: Label) -> Option<Job> {
        let position = |lane: &Lane| {
            let last = lane.jobs.len() - 1;
            let mut from_both_ends = (0..=LABEL_REACH.min(last / 2)).flat_map(|it| [last - it, it]);
            from_both_ends.find(|&at| lane.jobs[at].label == label)
        };
        let mut detached = self.lanes.iter().enumerate().rev().filter(|(_, it)| it.hold.is_none());
        let (index, at) = detached.find_map(|(index, lane)| Some((index, position(lane)?)))?;
        let job = self.lanes[index].jobs.remove(at);
        self.close_if_empty(index);
        job
    }

    fn pop_at(&mut self, index: usize) -> Option<Job> {
        let lane = &mut self.lanes[index];
        let job = match lane.order {
            Order::NewestFirst => lane.jobs.pop_back(),
            Order::OldestFirst => lane.jobs.pop_front(),
        };
        self.close_if_empty(index);
        job
    }

    /// Takes the oldest job of a lane and, from a scope, up to half of the others with it.
    pub(super) fn steal(&mut self, index: usize) -> Option<Taken> {
        self.steal_up_to(index, MAX_BATCH)
    }

    pub(super) fn steal_one(&mut self, index: usize) -> Option<Taken> {
        self.steal_up_to(index, 0)
    }

    fn steal_up_to(&mut self, index: usize, others: usize) -> Option<Taken> {
        let lane = &mut self.lanes[index];
        let job = lane.jobs.pop_front()?;
        let hold = lane.hold.clone();
        let more = if hold.is_some() { (lane.jobs.len() / 2).min(others) } else { 0 };
        lane.since = Moment::now();
        let batch = (more > 0).then(|| Lane {
            hold: hold.clone(),
            order: Order::OldestFirst,
            jobs: lane.jobs.drain(..more).collect(),
            since: lane.since,
            reserved: false,
        });
        self.close_if_empty(index);
        Some(Taken { job, hold, batch, is_mail: false })
    }

    fn close_if_empty(&mut self, index: usize) {
        if self.lanes[index].jobs.is_empty()
            && let Some(lane) = self.lanes.remove(index)
            && lane.jobs.capacity() <= MAX_KEPT
        {
            self.kept = lane.jobs;
        }
    }
}
