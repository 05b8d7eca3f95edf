//! One of our element-wise adaptors in front of another crate's consumer. The consumer can still be
//! split by index.

use super::{Consumer, Folder, UnindexedConsumer};
use crate::iter::engine::Stage;

pub(crate) struct Staged<'a, T, C> {
    pub(crate) stage: &'a T,
    pub(crate) base: C,
}

impl<'a, In, T: Stage<In>, C: Consumer<T::Out>> Consumer<In> for Staged<'a, T, C> {
    type Folder = StagedFolder<'a, T, T::State, C::Folder>;
    type Reducer = C::Reducer;
    type Result = C::Result;

    fn split_at(self, index: usize) -> (Self, Self, C::Reducer) {
        let (stage, (left, right, reducer)) = (self.stage, self.base.split_at(index));
        (Self { stage, base: left }, Self { stage, base: right }, reducer)
    }

    fn into_folder(self) -> Self::Folder {
        StagedFolder {
            stage: self.stage,
            state: self.stage.new_state(),
            base: self.base.into_folder(),
        }
    }

    fn full(&self) -> bool {
        self.base.full()
    }
}

impl<In, T: Stage<In>, C: UnindexedConsumer<T::Out>> UnindexedConsumer<In> for Staged<'_, T, C> {
    fn split_off_left(&self) -> Self {
        Self { stage: self.stage, base: self.base.split_off_left() }
    }

    fn to_reducer(&self) -> C::Reducer {
        self.base.to_reducer()
    }
}

pub(crate) struct StagedFolder<'a, T, S, F> {
    stage: &'a T,
    state: S,
    base: F,
}

impl<In, T: Stage<In>, F: Folder<T::Out>> Folder<In> for StagedFolder<'_, T, T::State, F> {
    type Result = F::Result;

    #[inline]
    fn consume(mut self, item: In) -> Self {
        let made = self.stage.apply(&mut self.state, std::iter::once(item));
        self.base = made.fold(self.base, F::consume);
        self
    }

    #[inline]
    fn consume_iter<I: IntoIterator<Item = In>>(mut self, iter: I) -> Self {
        self.base = self.base.consume_iter(self.stage.apply(&mut self.state, iter.into_iter()));
        self
    }

    fn complete(self) -> F::Result {
        self.base.complete()
    }

    #[inline]
    fn full(&self) -> bool {
        self.base.full()
    }
}
