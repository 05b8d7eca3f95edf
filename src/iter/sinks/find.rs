//! Sinks that stop at a match.

use crate::iter::engine::{Leftmost, Position, Sink};

pub(crate) struct FindFirst<P> {
    predicate: P,
    leftmost: Leftmost,
}

impl<P> FindFirst<P> {
    pub(crate) fn new(predicate: P) -> Self {
        Self { predicate, leftmost: Leftmost::default() }
    }
}

impl<T: Send, P: Fn(&T) -> bool + Sync> Sink<T> for FindFirst<P> {
    type Acc = Option<T>;
    type Out = Option<T>;

    const FRONT_FIRST: bool = true;

    fn start(&self, _: &Position<'_>) -> Option<T> {
        None
    }

    #[inline]
    fn feed(
        &self,
        acc: Option<T>,
        mut items: impl Iterator<Item = T>,
        at: &Position<'_>,
    ) -> Option<T> {
        acc.or_else(|| items.find(&self.predicate).inspect(|_| _ = self.leftmost.record(at)))
    }

    fn finish(&self, acc: Option<T>, _: &Position<'_>) -> Option<T> {
        acc
    }

    fn append(&self, acc: Option<T>, right: Option<T>, _: &Position<'_>) -> Option<T> {
        acc.or(right)
    }

    #[inline]
    fn is_full(&self, acc: &Option<T>, at: &Position<'_>) -> bool {
        acc.is_some() || self.leftmost.is_left_of(at)
    }
}
