//! `Result` and `Option` as targets: the collection, or the failure that a serial loop would meet.

use super::FromParallelIterator;
use crate::iter::engine::{Leftmost, Position, Sink};
use crate::iter::{IntoParallelIterator, ParallelIterator};

impl<C: FromParallelIterator<T>, T: Send, E: Send> FromParallelIterator<Result<T, E>>
    for Result<C, E>
{
    fn from_par_iter<I: IntoParallelIterator<Item = Result<T, E>>>(par_iter: I) -> Self {
        let mut error = None;
        let all = C::from_par_iter(Successes { base: par_iter.into_par_iter(), error: &mut error });
        error.map_or(Ok(all), Err)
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

    fn drive<S: Sink<T>>(self, sink: &S, mut acc: S::Acc, at: &Position<'_>) -> S::Acc {
        let until_error = UntilError { leftmost: Leftmost::default(), sink };
        (*self.error, acc) = self.base.drive(&until_error, (None, acc), at);
        acc
    }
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
        items: impl Iterator<Item = Result<T, E>>,
        at: &Position<'_>,
    ) -> Self::Acc {
        let (mut error @ None, acc) = acc else { return acc };
        let values = items.map_while(|item| item.map_err(|e| error = Some(e)).ok());
        let acc = self.sink.feed(acc, values.fuse(), at);
        if error.is_some() {
            self.leftmost.record(at);
        }
        (error, acc)
    }

    fn finish(&self, (error, acc): Self::Acc, at: &Position<'_>) -> Self::Out {
        (error, self.sink.finish(acc, at))
    }

    fn append(&self, acc: Self::Acc, (error, right): Self::Out, at: &Position<'_>) -> Self::Acc {
        // A serial loop would not have reached the right run, nor an error in it.
        if acc.0.is_some() || self.sink.is_full(&acc.1, at) && error.is_some() {
            return acc;
        }
        (error, self.sink.append(acc.1, right, at))
    }

    #[inline]
    fn is_full(&self, acc: &Self::Acc, at: &Position<'_>) -> bool {
        acc.0.is_some() || self.leftmost.is_left_of(at) || self.sink.is_full(&acc.1, at)
    }
}
