//! Sources, adaptors and consumers as another crate would write them.

use nearfork::iter::plumbing::*;
use nearfork::prelude::*;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Any producer as an indexed iterator, with the length that it claims.
#[derive(Clone)]
pub struct Bridged<P>(pub P, pub usize);

impl<P: Producer<Item: Send>> ParallelIterator for Bridged<P> {
    type Item = P::Item;

    fn drive_unindexed<C: UnindexedConsumer<P::Item>>(self, consumer: C) -> C::Result {
        bridge(self, consumer)
    }

    fn opt_len(&self) -> Option<usize> {
        Some(self.1)
    }
}

impl<P: Producer<Item: Send>> IndexedParallelIterator for Bridged<P> {
    fn len(&self) -> usize {
        self.1
    }

    fn drive<C: Consumer<P::Item>>(self, consumer: C) -> C::Result {
        bridge(self, consumer)
    }

    fn with_producer<CB: ProducerCallback<P::Item>>(self, callback: CB) -> CB::Output {
        callback.callback(self.0)
    }
}

/// A range, and the limits that it sets on its parts.
#[derive(Clone)]
pub struct Numbers(pub Range<usize>, pub [usize; 2]);

pub fn numbers(len: usize) -> Bridged<Numbers> {
    Bridged(Numbers(0..len, [1, usize::MAX]), len)
}

impl Producer for Numbers {
    type Item = usize;
    type IntoIter = Range<usize>;

    fn into_iter(self) -> Range<usize> {
        self.0
    }

    fn min_len(&self) -> usize {
        self.1[0]
    }

    fn max_len(&self) -> usize {
        self.1[1]
    }

    fn split_at(self, index: usize) -> (Self, Self) {
        let cut = self.0.start + index;
        assert!(cut <= self.0.end);
        (Self(self.0.start..cut, self.1), Self(cut..self.0.end, self.1))
    }
}

/// A range with no length, whose left part gets what `cut` says of its length.
pub struct Halved(pub Range<u64>, pub fn(u64) -> Option<u64>);

pub fn halved(len: u64) -> Halved {
    Halved(0..len, |len| (len > 1).then_some(len / 2))
}

impl UnindexedProducer for Halved {
    type Item = u64;

    fn split(self) -> (Self, Option<Self>) {
        let Range { start, end } = self.0;
        match (self.1)(end - start) {
            Some(left) => {
                (Self(start..start + left, self.1), Some(Self(start + left..end, self.1)))
            }
            None => (self, None),
        }
    }

    fn fold_with<F: Folder<u64>>(self, folder: F) -> F {
        folder.consume_iter(self.0)
    }
}

impl ParallelIterator for Halved {
    type Item = u64;

    fn drive_unindexed<C: UnindexedConsumer<u64>>(self, consumer: C) -> C::Result {
        bridge_unindexed(self, consumer)
    }
}

/// Passes every call on, and says of its length what it is told to.
pub struct Delegate<I>(pub I, pub Option<usize>);

pub fn delegate<I: ParallelIterator>(base: I) -> Delegate<I> {
    let len = base.opt_len();
    Delegate(base, len)
}

impl<I: ParallelIterator> ParallelIterator for Delegate<I> {
    type Item = I::Item;

    fn drive_unindexed<C: UnindexedConsumer<I::Item>>(self, consumer: C) -> C::Result {
        self.0.drive_unindexed(consumer)
    }

    fn opt_len(&self) -> Option<usize> {
        self.1
    }
}

impl<I: IndexedParallelIterator> IndexedParallelIterator for Delegate<I> {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn drive<C: Consumer<I::Item>>(self, consumer: C) -> C::Result {
        self.0.drive(consumer)
    }

    fn with_producer<CB: ProducerCallback<I::Item>>(self, callback: CB) -> CB::Output {
        self.0.with_producer(callback)
    }
}

/// Counts the items that pass, as a progress bar does. It wraps an iterator, a consumer, a folder, a
/// callback, a producer or its serial iterator.
pub struct Counted<'a, T>(pub T, pub &'a AtomicUsize);

pub fn counted<I>(base: I) -> Counted<'static, I> {
    static IGNORED: AtomicUsize = AtomicUsize::new(0);
    Counted(base, &IGNORED)
}

impl<I: ParallelIterator> ParallelIterator for Counted<'_, I> {
    type Item = I::Item;

    fn drive_unindexed<C: UnindexedConsumer<I::Item>>(self, consumer: C) -> C::Result {
        self.0.drive_unindexed(Counted(consumer, self.1))
    }

    fn opt_len(&self) -> Option<usize> {
        self.0.opt_len()
    }
}

impl<I: IndexedParallelIterator> IndexedParallelIterator for Counted<'_, I> {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn drive<C: Consumer<I::Item>>(self, consumer: C) -> C::Result {
        self.0.drive(Counted(consumer, self.1))
    }

    fn with_producer<CB: ProducerCallback<I::Item>>(self, callback: CB) -> CB::Output {
        self.0.with_producer(Counted(callback, self.1))
    }
}

impl<'a, T, C: Consumer<T>> Consumer<T> for Counted<'a, C> {
    type Folder = Counted<'a, C::Folder>;
    type Reducer = C::Reducer;
    type Result = C::Result;

    fn split_at(self, index: usize) -> (Self, Self, C::Reducer) {
        let (left, right, reducer) = self.0.split_at(index);
        (Self(left, self.1), Self(right, self.1), reducer)
    }

    fn into_folder(self) -> Self::Folder {
        Counted(self.0.into_folder(), self.1)
    }

    fn full(&self) -> bool {
        self.0.full()
    }
}

impl<T, C: UnindexedConsumer<T>> UnindexedConsumer<T> for Counted<'_, C> {
    fn split_off_left(&self) -> Self {
        Self(self.0.split_off_left(), self.1)
    }

    fn to_reducer(&self) -> C::Reducer {
        self.0.to_reducer()
    }
}

impl<T, F: Folder<T>> Folder<T> for Counted<'_, F> {
    type Result = F::Result;

    fn consume(self, item: T) -> Self {
        self.1.fetch_add(1, Relaxed);
        Self(self.0.consume(item), self.1)
    }

    fn complete(self) -> F::Result {
        self.0.complete()
    }

    fn full(&self) -> bool {
        self.0.full()
    }
}

impl<T, CB: ProducerCallback<T>> ProducerCallback<T> for Counted<'_, CB> {
    type Output = CB::Output;

    fn callback<P: Producer<Item = T>>(self, producer: P) -> CB::Output {
        self.0.callback(Counted(producer, self.1))
    }
}

impl<'a, P: Producer> Producer for Counted<'a, P> {
    type Item = P::Item;
    type IntoIter = CountedItems<'a, P::IntoIter>;

    fn into_iter(self) -> Self::IntoIter {
        CountedItems(self.0.into_iter(), self.1)
    }

    fn min_len(&self) -> usize {
        self.0.min_len()
    }

    fn max_len(&self) -> usize {
        self.0.max_len()
    }

    fn split_at(self, index: usize) -> (Self, Self) {
        let (left, right) = self.0.split_at(index);
        (Self(left, self.1), Self(right, self.1))
    }
}

pub struct CountedItems<'a, I>(I, &'a AtomicUsize);

impl<I: Iterator> Iterator for CountedItems<'_, I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.0.next().inspect(|_| _ = self.1.fetch_add(1, Relaxed))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for CountedItems<'_, I> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.0.next_back().inspect(|_| _ = self.1.fetch_add(1, Relaxed))
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for CountedItems<'_, I> {}

/// Drives a consumer by hand, one part for each item, on threads of no pool.
pub struct ByHand<T>(pub Vec<T>);

impl<T: Send> ParallelIterator for ByHand<T> {
    type Item = T;

    fn drive_unindexed<C: UnindexedConsumer<T>>(mut self, consumer: C) -> C::Result {
        let Some(last) = self.0.pop() else { return consumer.into_folder().complete() };
        let (for_others, reducer) = (consumer.split_off_left(), consumer.to_reducer());
        // The right part goes first, so that a search must not trust the first answer.
        let right = move || Some(last).into_par_iter().drive_unindexed(consumer);
        let right = std::thread::scope(|threads| threads.spawn(right).join().unwrap());
        reducer.reduce(self.drive_unindexed(for_others), right)
    }
}
