//! Running another crate's indexed consumer.
//!
//! Such a consumer must be split before it is given an item, and each part makes a folder, which may
//! hold a large accumulator. So it cannot be cut into short blocks. It is halved into a few leaves
//! for each thread, and a part that is stolen is halved as often again.

use super::{Consumer, Folder, Producer, Reducer};
use crate::iter::engine::{self, Pace, Policy, Position, then_drop};

pub(super) fn run<P: Producer, C: Consumer<P::Item>>(
    producer: P,
    len: usize,
    policy: Policy,
    consumer: C,
) -> C::Result {
    engine::enter(None, |at| {
        let threads = crate::current_num_threads().next_power_of_two();
        let levels = if policy.fixed { 0 } else { threads.ilog2() + 2 };
        Tree { policy: policy.resolve(len, false), levels, at }
            .grow(producer, len, consumer, levels)
    })
}

struct Tree<'a> {
    policy: Policy,
    /// How often the whole, or a stolen part, is halved.
    levels: u32,
    at: &'a Position<'a>,
}

impl Tree<'_> {
    fn grow<P: Producer, C: Consumer<P::Item>>(
        &self,
        producer: P,
        len: usize,
        consumer: C,
        levels: u32,
    ) -> C::Result {
        let half = len / 2;
        if consumer.full() || self.at.is_abandoned() {
            return then_drop(consumer, producer).into_folder().complete();
        }
        if !(self.policy.must_separate(len) || levels > 0 && half >= self.policy.min_len) {
            return self.at.guard(|| self.leaf(producer, consumer));
        }
        let ((left, right), levels) = (producer.split_at(half), levels.saturating_sub(1));
        let (for_left, for_right, reducer) = consumer.split_at(half);
        let (left, right) = crate::join_context(
            |_| self.grow(left, half, for_left, levels),
            |arm| {
                self.grow(
                    right,
                    len - half,
                    for_right,
                    if arm.migrated() { self.levels } else { levels },
                )
            },
        );
        self.at.guard(|| reducer.reduce(left, right))
    }

    #[inline(never)]
    fn leaf<P: Producer, C: Consumer<P::Item>>(&self, producer: P, consumer: C) -> C::Result {
        // It only calls for help after a long leaf.
        let mut pace = Pace::endless(0);
        let folder = producer.fold_with(Stoppable { folder: consumer.into_folder(), at: self.at });
        pace.next_block(1);
        folder.complete()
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
