//! The steps that every iterator takes that feeds a sink without the driver.

use crate::iter::engine::{Position, Sink};

/// Runs `body` with an accumulator of its own, as a thief must.
pub(crate) fn new_run<T, S: Sink<T>>(
    sink: &S,
    at: &Position<'_>,
    body: impl FnOnce(S::Acc) -> S::Acc,
) -> S::Out {
    at.guard(|| sink.finish(body(sink.start(at)), at))
}

/// Whether the items from `at` on can be left alone.
#[inline]
pub(crate) fn is_over<T, S: Sink<T>>(sink: &S, acc: &S::Acc, at: &Position<'_>) -> bool {
    at.is_abandoned() || sink.is_full(acc, at)
}

/// Feeds one item that follows all that the range `at` has yielded.
pub(crate) fn yield_after<T, S: Sink<T>>(
    sink: &S,
    acc: S::Acc,
    item: T,
    at: &Position<'_>,
) -> S::Acc {
    if sink.is_full(&acc, at) { acc } else { sink.feed(acc, std::iter::once(item), &at.summary()) }
}
