//! The split of a `with_affinity` loop: the same range to the same worker on every pass.

use super::driver::{Driver, Span};
use super::{Piece, Sink};
use crate::scheduler;
use std::sync::{Mutex, PoisonError};

/// The parts of a loop that is deterministic too, and so may not count its threads.
const FIXED_PARTS: usize = 256;

enum Part<P, Out> {
    Waiting(Span<P>),
    Running,
    Done(Out),
}

impl<S> Driver<'_, S> {
    /// Runs equal parts of a piece as runs of their own, which thieves may split further.
    #[inline(never)]
    pub(super) fn scatter<P: Piece>(&self, mut rest: P, len: usize, mut acc: S::Acc) -> S::Acc
    where
        S: Sink<P::Item>,
    {
        let count = self.wanted_parts().min(len / self.plan.policy.min_len).max(1);
        let start = |part: usize| part * (len / count) + part.min(len % count);
        let waiting = |part, portion| {
            let (offset, len) = (start(part), start(part + 1) - start(part));
            Mutex::new(Part::Waiting(Span { portion, offset, len }))
        };
        let mut parts = Vec::with_capacity(count);
        for part in 0..count - 1 {
            let front;
            (front, rest) = rest.split_at(start(part + 1) - start(part));
            parts.push(waiting(part, front));
        }
        parts.push(waiting(count - 1, rest));

        let swap = |part: usize, new| {
            let mut slot = parts[part].lock().unwrap_or_else(PoisonError::into_inner);
            std::mem::replace(&mut *slot, new)
        };
        scheduler::for_each_at_home(count, &|part| {
            if let Part::Waiting(span) = swap(part, Part::Running) {
                swap(part, Part::Done(self.steal(span)));
            }
        });
        for part in 0..count {
            if let Part::Done(out) = swap(part, Part::Running) {
                let at = self.plan.at.part(start(part), start(part + 1) - start(part));
                acc = self.sink.append(acc, out, &at);
            }
        }
        acc
    }

    fn wanted_parts(&self) -> usize {
        if self.plan.policy.fixed { FIXED_PARTS } else { crate::current_num_threads() }
    }
}
