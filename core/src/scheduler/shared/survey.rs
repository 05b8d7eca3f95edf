//! A scan of every thread's status. That is slow on a large machine, so it stops as soon as it has
//! the answer.

use super::{ExternalsCopy, Shared, Status};

#[derive(Default)]
pub struct Survey {
    /// The statuses that it has read, together.
    seen: Status,
    /// How many those are, once it has begun.
    count: Option<usize>,
}

impl Survey {
    /// Whether any thread's status has one of these flags. Jobs in the injector count as detached:
    /// they too need a thread of the pool. Every question must pass the same `externals`.
    pub fn finds(&mut self, flags: Status, pool: &Shared, externals: &mut ExternalsCopy) -> bool {
        let count = self.count.get_or_insert_with(|| {
            pool.externals.read(externals);
            self.seen.set(Status::JOBS | Status::DETACHED, pool.injector.is_occupied());
            0
        });
        let is_possible = || flags.bits() != Status::DETACHED.bits() || pool.has_had_a_user();
        let mut unread = externals.threads().iter().chain(&pool.workers).skip(*count).peekable();
        if !self.seen.intersects(flags) && unread.peek().is_some() && is_possible() {
            for remote in unread {
                (self.seen, *count) = (self.seen | remote.status(), *count + 1);
                if self.seen.intersects(flags) {
                    break;
                }
            }
        }
        self.seen.intersects(flags)
    }
}
