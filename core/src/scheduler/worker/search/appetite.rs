//! How many jobs of a scope a thief takes at once.
//!
//! Short jobs move in batches where the queue allows, or the victim's lock would cost more than they
//! do. Long ones gain nothing by that.

use crate::scheduler::job::{Queue, Queues, Taken};
use crate::scheduler::sys::Moment;
use crate::scheduler::tuning::{BATCH_GROWTH, BATCH_NANOS, MAX_BATCH};
use std::cell::Cell;

#[derive(Default)]
pub struct Appetite {
    /// How many it last took, and when.
    last: Cell<(u64, Moment)>,
}

impl Appetite {
    /// Takes the oldest job of a queue, and as many more as should soon be done.
    pub fn steal(&self, queues: &mut Queues, index: usize) -> Option<Taken> {
        let (now, (count, at)) = (Moment::now(), self.last.get());
        let more = (count * BATCH_NANOS / now.nanos_since(at).max(1)).min(count * BATCH_GROWTH);
        let taken = queues.steal(index, MAX_BATCH.min(more as usize))?;
        self.last.set((1 + taken.batch.as_deref().map_or(0, Queue::len) as u64, now));
        Some(taken)
    }
}
