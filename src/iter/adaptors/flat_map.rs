//! Loops within loops.

use crate::iter::engine::{Position, Sink};
use crate::iter::{IntoParallelIterator, ParallelIterator};
use std::fmt;
use std::ops::ControlFlow::{Break, Continue};

/// The iterator of [`flat_map`](ParallelIterator::flat_map).
#[must_use = "iterator adaptors are lazy and do nothing unless consumed"]
#[derive(Clone)]
pub struct FlatMap<I, F> {
    base: I,
    map_op: F,
}

impl<I, F> FlatMap<I, F> {
    pub(crate) fn new(base: I, map_op: F) -> Self {
        Self { base, map_op }
    }
}

impl<I: fmt::Debug, F> fmt::Debug for FlatMap<I, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FlatMap").field("base", &self.base).finish_non_exhaustive()
    }
}

impl<I, F, PI> ParallelIterator for FlatMap<I, F>
where
    I: ParallelIterator,
    F: Fn(I::Item) -> PI + Sync + Send,
    PI: IntoParallelIterator,
{
    type Item = PI::Item;

    fn drive<S: Sink<PI::Item>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        self.base.drive(&Nesting { map_op: &self.map_op, sink }, acc, at)
    }
}

/// Drives each inner loop into the outer loop's own accumulator.
struct Nesting<'a, F, S> {
    map_op: &'a F,
    sink: &'a S,
}

impl<T, F, PI, S> Sink<T> for Nesting<'_, F, S>
where
    F: Fn(T) -> PI + Sync,
    PI: IntoParallelIterator,
    S: Sink<PI::Item>,
{
    type Acc = S::Acc;
    type Out = S::Out;

    const FRONT_FIRST: bool = S::FRONT_FIRST;

    fn start(&self, at: &Position<'_>) -> S::Acc {
        self.sink.start(at)
    }

    fn feed(&self, acc: S::Acc, mut items: impl Iterator<Item = T>, at: &Position<'_>) -> S::Acc {
        let (Continue(acc) | Break(acc)) = items.try_fold(acc, |acc, item| {
            let acc = (self.map_op)(item).into_par_iter().drive(self.sink, acc, at);
            if at.is_abandoned() || self.sink.is_full(&acc, at) {
                Break(acc)
            } else {
                Continue(acc)
            }
        });
        acc
    }

    fn finish(&self, acc: S::Acc, at: &Position<'_>) -> S::Out {
        self.sink.finish(acc, at)
    }

    fn append(&self, acc: S::Acc, right: S::Out, at: &Position<'_>) -> S::Acc {
        self.sink.append(acc, right, at)
    }

    fn is_full(&self, acc: &S::Acc, at: &Position<'_>) -> bool {
        self.sink.is_full(acc, at)
    }
}
