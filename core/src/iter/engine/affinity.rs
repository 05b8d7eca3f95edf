//! The split of a `with_affinity` loop: the same range to the same worker on every pass.

use super::hand::Hand;
use super::pace::Role;
use super::plan::{Plan, Span};
use super::{Piece, Run, Sink};
use crate::scheduler;
use std::sync::{Mutex, PoisonError};

/// The parts of a loop that is deterministic too, and so may not count its threads.
const FIXED_PARTS: usize = 256;

impl Plan<'_> {
    /// Runs equal parts of a piece as runs of their own, which thieves may split further.
    #[inline(never)]
    pub(super) fn scatter<P: Piece, S: Sink<P::Item>>(
        &self,
        mut rest: P,
        len: usize,
        sink: &S,
        acc: S::Acc,
    ) -> S::Acc {
        let wanted = if self.policy.fixed { FIXED_PARTS } else { crate::current_num_threads() };
        let count = wanted.min(len / self.policy.min_len).max(1);
        let start = |part: usize| part * (len / count) + part.min(len % count);
        let span = |part| Span { offset: start(part), len: start(part + 1) - start(part) };
        // Each holds its piece, and then its result.
        let mut parts = Vec::with_capacity(count);
        for part in 0..count - 1 {
            let front;
            (front, rest) = rest.split_at(span(part).len);
            parts.push(Mutex::new((Some(front), None)));
        }
        parts.push(Mutex::new((Some(rest), None)));

        let lock = |part: usize| parts[part].lock().unwrap_or_else(PoisonError::into_inner);
        scheduler::for_each_at_home(count, &|part| {
            let ((piece, out), span) = (&mut *lock(part), span(part));
            Hand::new(self, span.len, Role::Thief { block: 1 }).apart(sink, piece, span, out);
        });
        let mut run = Run::new(sink, acc);
        (0..count).for_each(|part| run.append(&mut lock(part).1, &self.position(span(part))));
        run.take()
    }
}
