//! `fold` and its variants, which yield one value for each run: the adjacent items that one thread
//! feeds into one accumulator.

use super::{Template, adaptor};
use crate::iter::ParallelIterator;
use crate::iter::engine::{Position, Runs, Sink, Source, Wants, then_drop, yield_after};
use crate::iter::sinks::Try;
use std::marker::PhantomData;

adaptor! {
    /// The iterator of [`fold`](ParallelIterator::fold).
    pub struct Fold<I, ID, F> { identity: ID, fold_op: F }
    impl[U] Item = U
    where [ID: Fn() -> U + Sync + Send, F: Fn(U, I::Item) -> U + Sync + Send, U: Send]
    feed |this, sink, acc, at| {
        Folding { identity: this.identity, rule: Plain(this.fold_op), sink }.run(this.base, acc, at)
    };
}

adaptor! {
    /// The iterator of [`fold_with`](ParallelIterator::fold_with).
    pub struct FoldWith<I, U, F> { init: Template<U>, fold_op: F }
    impl[] Item = U where [F: Fn(U, I::Item) -> U + Sync + Send, U: Send + Clone]
    feed |this, sink, acc, at| {
        this.base.fold(|| this.init.instance(), this.fold_op).feed_to(sink, acc, at)
    };
}

adaptor! {
    /// The iterator of [`try_fold`](ParallelIterator::try_fold).
    pub struct TryFold<I, U, ID, F> { identity: ID, fold_op: F, result: PhantomData<fn() -> U> }
    impl[] Item = U
    where [
        ID: Fn() -> U::Output + Sync + Send,
        F: Fn(U::Output, I::Item) -> U + Sync + Send,
        U: Try + Send,
    ]
    feed |this, sink, acc, at| {
        let rule = Fallible(this.fold_op, this.result);
        Folding { identity: this.identity, rule, sink }.run(this.base, acc, at)
    };
}

adaptor! {
    /// The iterator of [`try_fold_with`](ParallelIterator::try_fold_with).
    pub struct TryFoldWith<I, U: Try, F> { init: Template<U::Output>, fold_op: F }
    impl[] Item = U
    where [F: Fn(U::Output, I::Item) -> U + Sync + Send, U: Try<Output: Clone + Send> + Send]
    feed |this, sink, acc, at| {
        this.base.try_fold(|| this.init.instance(), this.fold_op).feed_to(sink, acc, at)
    };
}

/// How items of type `T` are folded into a value of type `V`.
trait Rule<V, T>: Sync {
    type Yield;

    /// The new value, or what the fold yields if it ends here.
    fn fold(&self, value: V, items: impl Iterator<Item = T>) -> Result<V, Self::Yield>;

    fn complete(value: V) -> Self::Yield;
}

struct Plain<F>(F);

impl<V, T, F: Fn(V, T) -> V + Sync> Rule<V, T> for Plain<F> {
    type Yield = V;

    #[inline]
    fn fold(&self, value: V, items: impl Iterator<Item = T>) -> Result<V, V> {
        // A closure is compiled beside the loop, and inlined. The shim that calls a `&F` is not.
        let fold_op = &self.0;
        Ok(items.fold(value, move |value, item| (*fold_op)(value, item)))
    }

    fn complete(value: V) -> V {
        value
    }
}

struct Fallible<F, U>(F, PhantomData<fn() -> U>);

impl<V, T, U: Try<Output = V>, F: Fn(V, T) -> U + Sync> Rule<V, T> for Fallible<F, U> {
    type Yield = U;

    #[inline]
    fn fold(&self, value: V, mut items: impl Iterator<Item = T>) -> Result<V, U> {
        let outcome = items.try_fold(value, |value, item| (self.0)(value, item).into_output());
        then_drop(outcome, items)
    }

    fn complete(value: V) -> U {
        U::from_output(value)
    }
}

enum Progress<V> {
    /// The whole loop has seen neither a block nor another run.
    Empty,
    Unstarted,
    Folded(V),
    /// The failure has been yielded, and the rest of the run is skipped.
    Failed,
}

struct Folding<'a, ID, R, S> {
    identity: ID,
    rule: R,
    sink: &'a S,
}

impl<V, ID: Fn() -> V + Sync, R, S> Folding<'_, ID, R, S> {
    fn run<I: ParallelIterator>(&self, base: I, acc: S::Acc, at: &Position<'_>) -> S::Acc
    where
        R: Rule<V, I::Item>,
        S: Sink<R::Yield>,
    {
        self.yield_value::<I::Item>(base.feed_to(self, (Progress::Empty, acc), at), at)
    }

    fn yield_value<T>(&self, (progress, acc): (Progress<V>, S::Acc), at: &Position<'_>) -> S::Acc
    where
        R: Rule<V, T>,
        S: Sink<R::Yield>,
    {
        let value = match progress {
            Progress::Folded(value) => value,
            // Even an empty loop yields one value.
            Progress::Empty => (self.identity)(),
            _ => return acc,
        };
        yield_after(self.sink, acc, R::complete(value), at)
    }
}

impl<T, V, ID, R, S> Sink<T> for Folding<'_, ID, R, S>
where
    ID: Fn() -> V + Sync,
    R: Rule<V, T>,
    S: Sink<R::Yield>,
{
    type Acc = (Progress<V>, S::Acc);
    type Out = S::Out;

    const WANTS: Wants = Wants { runs: Runs::sparing::<V>(), flushes: true, ..Wants::USUAL };

    fn start(&self, at: &Position<'_>) -> Self::Acc {
        (Progress::Unstarted, self.sink.start(at))
    }

    #[inline]
    fn feed(&self, acc: Self::Acc, items: impl Iterator<Item = T>, at: &Position<'_>) -> Self::Acc {
        let value = match acc.0 {
            Progress::Empty | Progress::Unstarted => (self.identity)(),
            Progress::Folded(value) => value,
            Progress::Failed => return then_drop(acc, items),
        };
        match self.rule.fold(value, items) {
            Ok(value) => (Progress::Folded(value), acc.1),
            Err(failure) => (Progress::Failed, yield_after(self.sink, acc.1, failure, at)),
        }
    }

    fn finish(&self, acc: Self::Acc, at: &Position<'_>) -> S::Out {
        self.sink.finish(self.yield_value::<T>(acc, at), at)
    }

    fn reopen(&self, out: Self::Out) -> Self::Acc {
        (Progress::Unstarted, self.sink.reopen(out))
    }

    fn flush(&self, mut acc: Self::Acc, at: &Position<'_>) -> Self::Acc {
        if let Progress::Empty = acc.0 {
            acc.0 = Progress::Unstarted;
        }
        (Progress::Unstarted, self.yield_value::<T>(acc, &at.preceding()))
    }

    fn append(&self, acc: Self::Acc, right: S::Out, at: &Position<'_>) -> Self::Acc {
        (Progress::Unstarted, self.sink.append(Sink::<T>::flush(self, acc, at).1, right, at))
    }

    #[inline]
    fn is_full(&self, acc: Option<&Self::Acc>, at: &Position<'_>) -> bool {
        matches!(acc, Some((Progress::Failed, _))) || self.sink.is_full(acc.map(|acc| &acc.1), at)
    }
}
