//! A reduction that ends at its leftmost failure.

use super::Try;
use crate::iter::engine::{Leftmost, Position, Sink, Wants, then_drop};

/// An operation, and where it or an item has failed.
pub(crate) struct TryReducing<OP>(pub(crate) OP, pub(crate) Leftmost);

impl<R: Try + Send, OP: Fn(R::Output, R::Output) -> R + Sync> Sink<R> for TryReducing<OP> {
    type Acc = Result<Option<R::Output>, R>;
    type Out = Option<R>;

    const WANTS: Wants = Wants { may_fill: true, ..Wants::reducing::<R::Output>() };

    fn start(&self, _: &Position<'_>) -> Self::Acc {
        Ok(None)
    }

    #[inline]
    fn feed(
        &self,
        acc: Self::Acc,
        mut items: impl Iterator<Item = R>,
        at: &Position<'_>,
    ) -> Self::Acc {
        let Ok(total) = acc else { return then_drop(acc, items) };
        let Some(first) = total.map(Ok).or_else(|| items.next().map(R::into_output)) else {
            return Ok(None);
        };
        let step = |total, item: R| (self.0)(total, item.into_output()?).into_output();
        let total = first.and_then(|first| items.try_fold(first, step));
        then_drop(total.map(Some).inspect_err(|_| self.1.record(at)), items)
    }

    fn finish(&self, acc: Self::Acc, _: &Position<'_>) -> Option<R> {
        acc.map_or_else(Some, |total| total.map(R::from_output))
    }

    fn reopen(&self, out: Option<R>) -> Self::Acc {
        out.map(R::into_output).transpose()
    }

    fn append(&self, acc: Self::Acc, right: Option<R>, at: &Position<'_>) -> Self::Acc {
        self.feed(acc, right.into_iter(), at)
    }

    #[inline]
    fn is_full(&self, acc: Option<&Self::Acc>, at: &Position<'_>) -> bool {
        acc.is_some_and(Result::is_err) || self.1.is_left_of(at)
    }
}
