//! Collecting into a `Result` or an `Option`. It holds the collection, or else the failure that a
//! serial loop would meet first.

use super::FromParallelIterator;
use crate::iter::engine::{Leftmost, Position, Sink, Source, then_drop};
use crate::iter::plumbing::unindexed_methods;
use crate::iter::{IntoParallelIterator, ParallelIterator};

impl<C: FromParallelIterator<T>, T: Send, E: Send> FromParallelIterator<Result<T, E>>
    for Result<C, E>
{
    fn from_par_iter<I: IntoParallelIterator<Item = Result<T, E>>>(par_iter: I) -> Self {
        let mut error = None;
        let all = C::from_par_iter(Successes { base: par_iter.into_par_iter(), error: &mut error });
        match error {
            Some(error) => Err(then_drop(error, all)),
            None => Ok(all),
        }
    }
}

impl<C: FromParallelIterator<T>, T: Send> FromParallelIterator<Option<T>> for Option<C> {
    fn from_par_iter<I: IntoParallelIterator<Item = Option<T>>>(par_iter: I) -> Self {
        par_iter.into_par_iter().map(|item| item.ok_or(())).collect::<Result<C, ()>>().ok()
    }
}

/// The values before the first error, which it leaves in `error`.
struct Successes<'a, I, E> {
    base: I,
    error: &'a mut Option<E>,
}

impl<T: Send, E: Send, I> ParallelIterator for Successes<'_, I, E>
where
    I: ParallelIterator<Item = Result<T, E>>,
{
    type Item = T;

    fn __feed<S: Sink<T>>(this: Self, sink: &S, mut acc: S::Acc, at: &Position<'_>) -> S::Acc {
        let until_error = UntilError { leftmost: Leftmost::default(), sink };
        (*this.error, acc) = this.base.feed_to(&until_error, (None, acc), at);
        acc
    }

    unindexed_methods!();
}

struct UntilError<'a, S> {
    leftmost: Leftmost,
    sink: &'a S,
}

impl<T, E: Send, S: Sink<T>> Sink<Result<T, E>> for UntilError<'_, S> {
    type Acc = (Option<E>, S::Acc);
    type Out = (Option<E>, S::Out);

    fn start(&self, at: &Position<'_>) -> Self::Acc {
        (None, self.sink.start(at))
    }

    #[inline]
    fn feed(
        &self,
        acc: Self::Acc,
        mut items: impl Iterator<Item = Result<T, E>>,
        at: &Position<'_>,
    ) -> Self::Acc {
        let (mut error @ None, acc) = acc else { return then_drop(acc, items) };
        let values = items.by_ref().map_while(|item| item.map_err(|e| error = Some(e)).ok());
        let acc = self.sink.feed(acc, values.fuse(), at);
        if error.is_some() {
            self.leftmost.record(at);
        }
        then_drop((error, acc), items)
    }

    fn finish(&self, (error, acc): Self::Acc, at: &Position<'_>) -> Self::Out {
        (error, self.sink.finish(acc, at))
    }

    fn reopen(&self, (error, out): Self::Out) -> Self::Acc {
        (error, self.sink.reopen(out))
    }

    fn append(&self, acc: Self::Acc, (error, right): Self::Out, at: &Position<'_>) -> Self::Acc {
        // A serial loop would not have reached the right run, nor an error in it.
        if acc.0.is_some() || self.sink.is_full(Some(&acc.1), at) && error.is_some() {
            return then_drop(acc, (error, right));
        }
        (error, self.sink.append(acc.1, right, at))
    }

    #[inline]
    fn is_full(&self, acc: Option<&Self::Acc>, at: &Position<'_>) -> bool {
        matches!(acc, Some((Some(_), _)))
            || self.leftmost.is_left_of(at)
            || self.sink.is_full(acc.map(|acc| &acc.1), at)
    }
}
