//! Sinks that stop at a match.

use crate::iter::engine::{Leftmost, Position, Rightmost, Sink, Wants};
use crate::iter::engine::{finished_as_it_is, then_drop};
use std::ops::ControlFlow::{Break, Continue};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The part of a sink whose runs each hold at most one answer, of type `$answer`.
macro_rules! one_answer {
    ($answer:ty) => {
        finished_as_it_is!(Option<$answer>);

        fn start(&self, _: &Position<'_>) -> Self::Acc {
            None
        }
    };
}

/// Like `Option::or`, but it does not leak the kept answer if the other's destructor panics.
#[inline]
fn first_of<T>(preferred: Option<T>, other: Option<T>) -> Option<T> {
    if preferred.is_some() { then_drop(preferred, other) } else { other }
}

/// A predicate, and where it has matched.
pub(crate) struct FindFirst<P>(pub(crate) P, pub(crate) Leftmost);

impl<T: Send, P: Fn(&T) -> bool + Sync> Sink<T> for FindFirst<P> {
    one_answer!(T);

    const WANTS: Wants = Wants { front_first: true, ..Wants::USUAL };

    #[inline]
    fn feed(
        &self,
        acc: Option<T>,
        mut items: impl Iterator<Item = T>,
        at: &Position<'_>,
    ) -> Option<T> {
        let first = acc.or_else(|| items.find(&self.0).inspect(|_| self.1.record(at)));
        then_drop(first, items)
    }

    fn append(&self, acc: Option<T>, right: Option<T>, _: &Position<'_>) -> Option<T> {
        first_of(acc, right)
    }

    #[inline]
    fn is_full(&self, acc: Option<&Option<T>>, at: &Position<'_>) -> bool {
        acc.is_some_and(Option::is_some) || self.1.is_left_of(at)
    }
}

/// A predicate, and where it has matched.
pub(crate) struct FindLast<P>(pub(crate) P, pub(crate) Rightmost);

impl<T: Send, P: Fn(&T) -> bool + Sync> Sink<T> for FindLast<P> {
    one_answer!(T);

    #[inline]
    fn feed(&self, acc: Option<T>, items: impl Iterator<Item = T>, at: &Position<'_>) -> Option<T> {
        let last = items.fold(None, |last, item| first_of(Some(item).filter(&self.0), last));
        // A run's first match already stops every run to its left.
        if last.is_some() && acc.is_none() {
            self.1.record(at);
        }
        first_of(last, acc)
    }

    fn append(&self, acc: Option<T>, right: Option<T>, _: &Position<'_>) -> Option<T> {
        first_of(right, acc)
    }

    #[inline]
    fn is_full(&self, _: Option<&Option<T>>, at: &Position<'_>) -> bool {
        self.1.is_right_of(at)
    }
}

/// How many items of a long block are tested between two looks at the flag.
const STRETCH: usize = 16;

/// Stops every thread, within a few items, once its test has returned `Some` on any of them. The
/// flag is only a hint to stop: the answer travels in the accumulator.
pub(crate) struct FindAny<P>(pub(crate) P, pub(crate) AtomicBool);

impl<T, R: Send, P: Fn(T) -> Option<R> + Sync> Sink<T> for FindAny<P> {
    one_answer!(R);

    #[inline]
    fn feed(
        &self,
        acc: Option<R>,
        mut items: impl Iterator<Item = T>,
        _: &Position<'_>,
    ) -> Option<R> {
        let answer = acc.or_else(|| {
            // Slow items come in short blocks, and so are never run in stretches.
            while items.size_hint().0 >= STRETCH && !self.1.load(Relaxed) {
                for _ in 0..STRETCH {
                    if let Some(answer) = (self.0)(items.next()?) {
                        self.1.store(true, Relaxed);
                        return Some(answer);
                    }
                }
            }
            let search = items.try_for_each(|item| match (self.0)(item) {
                None if !self.1.load(Relaxed) => Continue(()),
                answer => Break(answer),
            });
            search.break_value()?.inspect(|_| self.1.store(true, Relaxed))
        });
        then_drop(answer, items)
    }

    fn append(&self, acc: Option<R>, right: Option<R>, _: &Position<'_>) -> Option<R> {
        first_of(acc, right)
    }

    #[inline]
    fn is_full(&self, _: Option<&Option<R>>, _: &Position<'_>) -> bool {
        self.1.load(Relaxed)
    }
}
