//! Running a producer into another crate's consumer.
//!
//! Such a consumer must be split before it is given an item, and each part makes a folder, which
//! may hold a large accumulator. So it cannot be cut into short blocks. It is halved into a few
//! leaves for each thread, and a stolen part is halved that many times again, much as in rayon.

use super::{Consumer, Folder, Producer, Reducer, UnindexedConsumer, UnindexedProducer};
use crate::iter::engine::{self, Pace, Policy, Position, then_drop};
use crate::scheduler::{self, Site, clock::Moment};

pub(super) fn run<P: Producer, C: Consumer<P::Item>>(
    producer: P,
    len: usize,
    mut policy: Policy,
    consumer: C,
) -> C::Result {
    plant(|tree| {
        policy.resolve(len, false);
        let levels = if policy.fixed { 0 } else { tree.levels + 1 };
        Tree { levels, ..tree }.grow(producer, len, &policy, consumer, levels)
    })
}

pub(super) fn run_unindexed<P: UnindexedProducer, C: UnindexedConsumer<P::Item>>(
    producer: P,
    consumer: C,
) -> C::Result {
    plant(|tree| tree.grow_unindexed(producer, consumer, tree.levels))
}

fn plant<R: Send>(grow: impl FnOnce(Tree<'_>) -> Option<R> + Send) -> R {
    let levels = || crate::current_num_threads().next_power_of_two().ilog2() + 1;
    let (mut grow, mut result) = (Some(grow), None);
    let mut whole = |at: &Position<'_>| {
        result = grow.take().and_then(|grow| grow(Tree { levels: levels(), at }));
    };
    engine::enter(Some(Site::of(&whole)), &mut whole);
    result.expect("only a panic abandons a loop")
}

/// Halves a producer and a consumer together. After a panic its methods return `None` and complete
/// no more folders, since a consumer that missed items could panic too, and hide the cause.
#[derive(Clone, Copy)]
struct Tree<'a> {
    /// How often the whole, or a stolen part, is halved.
    levels: u32,
    at: &'a Position<'a>,
}

impl<'a> Tree<'a> {
    fn grow<P: Producer, C: Consumer<P::Item>>(
        &self,
        producer: P,
        len: usize,
        policy: &Policy,
        consumer: C,
        levels: u32,
    ) -> Option<C::Result> {
        let half = len / 2;
        if consumer.full() || !(len > policy.max_len || levels > 0 && half >= policy.min_len) {
            return self.leaf(consumer, |folder| producer.fold_with(folder));
        }
        let ((left, right), (for_left, for_right, reducer)) =
            (producer.split_at(half), consumer.split_at(half));
        self.join(
            levels,
            |levels| self.grow(left, half, policy, for_left, levels),
            |levels| self.grow(right, len - half, policy, for_right, levels),
            reducer,
        )
    }

    fn grow_unindexed<P: UnindexedProducer, C: UnindexedConsumer<P::Item>>(
        &self,
        producer: P,
        consumer: C,
        levels: u32,
    ) -> Option<C::Result> {
        let (left, right) =
            if levels > 0 && !consumer.full() { producer.split() } else { (producer, None) };
        let Some(right) = right else {
            return self.leaf(consumer, |folder| left.fold_with(folder));
        };
        let (for_left, reducer) = (consumer.split_off_left(), consumer.to_reducer());
        self.join(
            levels,
            |levels| self.grow_unindexed(left, for_left, levels),
            |levels| self.grow_unindexed(right, consumer, levels),
            reducer,
        )
    }

    #[inline]
    fn join<R: Send>(
        &self,
        levels: u32,
        left: impl FnOnce(u32) -> Option<R> + Send,
        right: impl FnOnce(u32) -> Option<R> + Send,
        reducer: impl Reducer<R>,
    ) -> Option<R> {
        let below = levels.saturating_sub(1);
        let (left, right) = crate::join_context(
            |_| if self.at.is_abandoned() { None } else { left(below) },
            |arm| {
                if self.at.is_abandoned() {
                    None
                } else {
                    right(if arm.migrated() { self.levels } else { below })
                }
            },
        );
        left.zip(right).map(|(left, right)| self.at.guard(|| reducer.reduce(left, right)))
    }

    #[inline(never)]
    fn leaf<T, C: Consumer<T>>(
        &self,
        consumer: C,
        fold: impl FnOnce(Stoppable<'a, C::Folder>) -> Stoppable<'a, C::Folder>,
    ) -> Option<C::Result> {
        self.at.guard(|| {
            if consumer.full() {
                return Some(then_drop(consumer, fold).into_folder().complete());
            }
            let began = (!Pace::is_in_cheap_items()).then(Moment::now);
            let folder = fold(Stoppable { folder: consumer.into_folder(), at: self.at });
            // The whole has at least three more leaves.
            began.map(|began| scheduler::expect_work(began.elapsed_nanos().saturating_mul(3)));
            (!self.at.is_abandoned()).then(|| folder.complete())
        })
    }
}

/// A folder that stops when its loop has panicked or been cancelled.
struct Stoppable<'a, F> {
    folder: F,
    at: &'a Position<'a>,
}

impl<T, F: Folder<T>> Folder<T> for Stoppable<'_, F> {
    type Result = F::Result;

    #[inline]
    fn consume(self, item: T) -> Self {
        Self { folder: self.at.guard(|| self.folder.consume(item)), at: self.at }
    }

    #[inline]
    fn consume_iter<I: IntoIterator<Item = T>>(self, iter: I) -> Self {
        Self { folder: self.at.guard(|| self.folder.consume_iter(iter)), at: self.at }
    }

    fn complete(self) -> F::Result {
        self.folder.complete()
    }

    #[inline]
    fn full(&self) -> bool {
        self.folder.full() || self.at.is_abandoned()
    }
}
