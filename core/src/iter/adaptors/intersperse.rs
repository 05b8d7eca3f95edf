//! A separator between items.

use super::{Template, splits_as};
use crate::iter::engine::{Position, Sink, Source, Wants, yield_after};
use crate::iter::plumbing::{indexed_methods, unindexed_methods};
use crate::iter::{IndexedParallelIterator, Interleave, ParallelIterator, repeat_n};
use std::mem;

/// The iterator of [`intersperse`](ParallelIterator::intersperse).
#[must_use = "iterator adaptors are lazy and do nothing unless consumed"]
#[derive(Clone, Debug)]
pub struct Intersperse<I: ParallelIterator> {
    base: I,
    separator: I::Item,
}

impl<I: ParallelIterator<Item: Clone>> Intersperse<I> {
    pub(crate) fn new(base: I, separator: I::Item) -> Self {
        Self { base, separator }
    }
}

// No `opt_len`: the positions that `__feed` passes on are the base's, not indices of the output.
impl<I: ParallelIterator<Item: Clone>> ParallelIterator for Intersperse<I> {
    type Item = I::Item;

    fn __feed<S: Sink<I::Item>>(this: Self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        let separating = Separating { separator: Template::new(this.separator), sink };
        this.base.feed_to(&separating, Run { separator: None, has_items: false, acc }, at).acc
    }

    unindexed_methods!();
}

/// Separates the items within each run, and two runs when they meet.
struct Separating<'a, T, S> {
    separator: Template<T>,
    sink: &'a S,
}

struct Run<T, A> {
    /// This run's own clone, which needs no lock.
    separator: Option<T>,
    has_items: bool,
    acc: A,
}

impl<T: Clone + Send, S: Sink<T>> Sink<T> for Separating<'_, T, S> {
    type Acc = Run<T, S::Acc>;
    type Out = (bool, S::Out);

    const WANTS: Wants = S::WANTS;

    fn start(&self, at: &Position<'_>) -> Self::Acc {
        Run { separator: None, has_items: false, acc: self.sink.start(at) }
    }

    #[inline]
    fn feed(&self, run: Self::Acc, items: impl Iterator<Item = T>, at: &Position<'_>) -> Self::Acc {
        let separator = run.separator.unwrap_or_else(|| self.separator.instance());
        let mut has_items = run.has_items;
        let separated = items.flat_map(|item| {
            let before = mem::replace(&mut has_items, true).then(|| separator.clone());
            before.into_iter().chain([item])
        });
        let acc = self.sink.feed(run.acc, separated, at);
        Run { separator: Some(separator), has_items, acc }
    }

    fn finish(&self, run: Self::Acc, at: &Position<'_>) -> Self::Out {
        (run.has_items, self.sink.finish(run.acc, at))
    }

    fn reopen(&self, (has_items, out): Self::Out) -> Self::Acc {
        Run { separator: None, has_items, acc: self.sink.reopen(out) }
    }

    fn append(&self, run: Self::Acc, right: Self::Out, at: &Position<'_>) -> Self::Acc {
        let (Run { separator, has_items, mut acc }, (right_has_items, out)) = (run, right);
        if has_items && right_has_items {
            acc = yield_after(self.sink, acc, self.separator.instance(), &at.preceding());
        }
        let acc = self.sink.append(acc, out, at);
        Run { separator, has_items: has_items || right_has_items, acc }
    }

    #[inline]
    fn is_full(&self, run: Option<&Self::Acc>, at: &Position<'_>) -> bool {
        self.sink.is_full(run.map(|run| &run.acc), at)
    }
}

impl<I: IndexedParallelIterator<Item: Clone>> IndexedParallelIterator for Intersperse<I> {
    fn len(&self) -> usize {
        let items = self.base.len();
        let len = items.checked_add(items.saturating_sub(1));
        len.expect("the interspersed iterator is longer than usize::MAX")
    }

    indexed_methods!(|this, callback| {
        let separators = repeat_n(this.separator, this.base.len().saturating_sub(1));
        Interleave::__with_piece(this.base.interleave(separators), callback)
    });

    splits_as!(I);
}
