//! What a loop takes its items from, and how it starts.

use super::{Position, Sink, erased};
use crate::iter::ParallelIterator;

/// Keeps other crates, which cannot name it, from calling a hidden function.
#[derive(Debug)]
pub struct Private;

/// Anything that can push its items into a sink.
pub trait Source<T>: Send + Sized {
    /// Feeds every item to `sink`, continuing the run that `acc` belongs to.
    fn feed_to<S: Sink<T>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc;

    /// Is `feed_to` in a loop for which another crate has claimed a length.
    #[inline]
    fn feed_by_index<S: Sink<T>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        self.feed_to(sink, acc, at)
    }
}

impl<I: ParallelIterator> Source<I::Item> for I {
    #[inline(always)]
    fn feed_to<S: Sink<I::Item>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        I::__feed(self, sink, acc, at)
    }
}

/// Runs a whole loop.
#[inline]
pub(crate) fn run<T, S: Sink<T>>(source: impl Source<T>, sink: &S) -> S::Out {
    let (mut source, mut out) = (Some(source), None);
    erased::enter(None, &mut |at: &Position<'_>| {
        let Some(source) = source.take() else { erased::gone() };
        out = Some(sink.finish(source.feed_to(sink, sink.start(at), at), at));
    });
    let Some(out) = out else { erased::gone() };
    out
}
