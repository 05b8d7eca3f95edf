//! The split of a `with_affinity` loop: the same range to the same worker on every pass.

use super::driver::{Driver, Span};
use super::{Portion, Sink};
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
    /// Runs equal parts of a span as runs of their own, which thieves may split further.
    #[inline(never)]
    pub(super) fn scatter<P: Portion>(&self, mut rest: Span<P>, mut acc: S::Acc) -> S::Acc
    where
        S: Sink<P::Item>,
    {
        let (len, wanted) = (rest.len, self.wanted_parts());
        let count = wanted.min(len / self.policy.min_len).max(1);
        let start = |part: usize| part * (len / count) + part.min(len % count);
        let mut parts = Vec::with_capacity(count);
        for part in 1..count {
            let front;
            (front, rest) = rest.divide(start(part) - start(part - 1));
            parts.push(Mutex::new(Part::Waiting(front)));
        }
        parts.push(Mutex::new(Part::Waiting(rest)));

        let swap = |part: usize, new| {
            let mut slot = parts[part].lock().unwrap_or_else(PoisonError::into_inner);
            std::mem::replace(&mut *slot, new)
        };
        scheduler::for_each_at_home(count, &|part| {
            if let Part::Waiting(span) = swap(part, Part::Running) {
                swap(part, Part::Done(self.new_run(span, None)));
            }
        });
        for part in 0..count {
            if let Part::Done(out) = swap(part, Part::Running) {
                let at = self.at.part(start(part), start(part + 1) - start(part));
                acc = self.sink.append(acc, out, &at);
            }
        }
        acc
    }

    fn wanted_parts(&self) -> usize {
        if self.policy.fixed { FIXED_PARTS } else { crate::current_num_threads() }
    }
}
