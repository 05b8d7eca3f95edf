//! Element-wise adaptors. std's iterators do the work on each item, which keeps loops vectorised.

use super::{Piece, Position, Runs, Sink, Source, Wants, adapt};
use crate::iter::ParallelIterator;

/// Turns the items of a block into other items.
pub trait Stage<In>: Sync {
    type Out;
    /// Made once for each run that sees a block.
    type State;

    fn new_state(&self) -> Self::State;

    fn apply(
        &self,
        state: &mut Self::State,
        items: impl Iterator<Item = In>,
    ) -> impl Iterator<Item = Self::Out>;
}

/// A stage that makes exactly one item of each, and so keeps an iterator indexed.
pub trait ItemStage<In>: Stage<In> + Copy + Send {
    /// What converts the items of one block.
    fn converter(self, state: &mut Self::State) -> impl FnMut(In) -> Self::Out;
}

/// A stage made of two closures: one for a run's state, and one for each item.
#[derive(Clone, Copy)]
pub(crate) struct Mapping<N, C>(pub(crate) N, pub(crate) C);

impl<In, Out, State, N, C> Stage<In> for Mapping<N, C>
where
    N: Fn() -> State + Sync,
    C: Fn(&mut State, In) -> Out + Sync,
{
    type Out = Out;
    type State = State;

    #[inline]
    fn new_state(&self) -> State {
        (self.0)()
    }

    #[inline]
    fn apply(&self, own: &mut State, items: impl Iterator<Item = In>) -> impl Iterator<Item = Out> {
        items.map(move |item| (self.1)(own, item))
    }
}

impl<In, Out, State, N, C> ItemStage<In> for Mapping<N, C>
where
    N: Fn() -> State + Sync + Copy + Send,
    C: Fn(&mut State, In) -> Out + Sync + Copy + Send,
{
    #[inline]
    fn converter(self, state: &mut State) -> impl FnMut(In) -> Out {
        move |item| (self.1)(state, item)
    }
}

/// Feeds `base` to `sink` through `stage`.
#[inline]
pub(crate) fn drive_staged<I: ParallelIterator, T: Stage<I::Item>, S: Sink<T::Out>>(
    base: I,
    stage: &T,
    sink: &S,
    acc: S::Acc,
    at: &Position<'_>,
) -> S::Acc {
    base.feed_to(&StagedSink { stage, sink }, (None, acc), at).1
}

struct StagedSink<'a, T, S> {
    stage: &'a T,
    sink: &'a S,
}

impl<In, T: Stage<In>, S: Sink<T::Out>> Sink<In> for StagedSink<'_, T, S> {
    type Acc = (Option<T::State>, S::Acc);
    type Out = S::Out;

    // Each run makes a state, which may be dear.
    const WANTS: Wants = match (size_of::<T::State>(), S::WANTS.runs) {
        (0, _) | (_, Runs::Whole) => S::WANTS,
        _ => Wants { runs: Runs::sparing::<S::Acc>(), ..S::WANTS },
    };

    #[inline]
    fn start(&self, at: &Position<'_>) -> Self::Acc {
        (None, self.sink.start(at))
    }

    #[inline]
    fn feed(&self, acc: Self::Acc, all: impl Iterator<Item = In>, at: &Position<'_>) -> Self::Acc {
        let mut state = acc.0.unwrap_or_else(|| self.stage.new_state());
        let acc = self.sink.feed(acc.1, self.stage.apply(&mut state, all), at);
        (Some(state), acc)
    }

    #[inline]
    fn finish(&self, acc: Self::Acc, at: &Position<'_>) -> S::Out {
        self.sink.finish(acc.1, at)
    }

    fn flush(&self, acc: Self::Acc, at: &Position<'_>) -> Self::Acc {
        (acc.0, self.sink.flush(acc.1, at))
    }

    fn reopen(&self, out: S::Out) -> Self::Acc {
        (None, self.sink.reopen(out))
    }

    #[inline]
    fn append(&self, acc: Self::Acc, right: S::Out, at: &Position<'_>) -> Self::Acc {
        (acc.0, self.sink.append(acc.1, right, at))
    }

    #[inline]
    fn is_full(&self, acc: Option<&Self::Acc>, at: &Position<'_>) -> bool {
        self.sink.is_full(acc.map(|acc| &acc.1), at)
    }
}

pub(crate) struct StagedPiece<P, T> {
    pub(crate) base: P,
    pub(crate) stage: T,
}

adapt! {
    impl[In, T: ItemStage<In>] StagedPiece<(), T>, In => T::Out:
    |this, base, policy| (StagedPiece { base, stage: this.stage }, policy)
}

impl<P: Piece, T: ItemStage<P::Item>> Piece for StagedPiece<P, T> {
    type Item = T::Out;
    type State = (P::State, Option<T::State>);

    const HAS_SEAMS: bool = P::HAS_SEAMS;

    #[inline]
    fn seam(&self) -> Option<usize> {
        self.base.seam()
    }

    #[inline]
    fn seamless(self, (base, own): &mut Self::State) -> impl Iterator<Item = T::Out> {
        let own = own.get_or_insert_with(|| self.stage.new_state());
        self.base.seamless(base).map(self.stage.converter(own))
    }

    #[inline]
    fn split_at(self, index: usize) -> (Self, Self) {
        let (left, right) = self.base.split_at(index);
        (Self { base: left, stage: self.stage }, Self { base: right, stage: self.stage })
    }

    #[inline]
    fn items(
        self,
        (base, own): &mut Self::State,
    ) -> impl DoubleEndedIterator<Item = T::Out> + ExactSizeIterator {
        let own = own.get_or_insert_with(|| self.stage.new_state());
        self.base.items(base).map(self.stage.converter(own))
    }
}
