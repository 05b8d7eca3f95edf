//! The traits that other crates implement.

use super::piece_producer::producer_of;
use crate::iter::engine::{Piece, Policy, Private, Source};

/// A closure that takes a producer of any type, for
/// [`with_producer`](crate::iter::IndexedParallelIterator::with_producer).
pub trait ProducerCallback<T> {
    /// What the callback returns.
    type Output;

    /// Takes the producer of all the items.
    fn callback<P>(self, producer: P) -> Self::Output
    where
        P: Producer<Item = T>;

    /// Takes one of our pieces. Our own callbacks use it as it is.
    #[doc(hidden)]
    #[inline]
    fn __piece(this: Self, piece: impl Piece<Item = T>, len: usize, policy: Policy) -> Self::Output
    where
        Self: Sized,
    {
        this.callback(producer_of(piece, len, policy))
    }
}

/// Items that can be split at any index. Whoever splits them keeps track of their number.
pub trait Producer: Send + Sized {
    /// The type of the items.
    type Item;
    /// The serial iterator over the items.
    type IntoIter: Iterator<Item = Self::Item> + DoubleEndedIterator + ExactSizeIterator;

    /// The items, in order.
    fn into_iter(self) -> Self::IntoIter;

    /// The fewest items that a part should have.
    fn min_len(&self) -> usize {
        1
    }

    /// The most items that one folder should take.
    fn max_len(&self) -> usize {
        usize::MAX
    }

    /// The items before `index`, and the rest. `index` is at most the number of items.
    fn split_at(self, index: usize) -> (Self, Self);

    /// Gives the items to `folder`, until it is full.
    fn fold_with<F>(self, folder: F) -> F
    where
        F: Folder<Self::Item>,
    {
        folder.consume_iter(self.into_iter())
    }
}

/// Items that can be split in two, but not at a chosen index.
pub trait UnindexedProducer: Send + Sized {
    /// The type of the items.
    type Item;

    /// Two parts in order, best of about equal size; or the whole and `None` if it cannot be split.
    fn split(self) -> (Self, Option<Self>);

    /// Gives the items to `folder`, until it is full.
    fn fold_with<F>(self, folder: F) -> F
    where
        F: Folder<Self::Item>;
}

/// The rest of a loop, for one range of the items.
pub trait Consumer<Item>: Send + Sized {
    /// What takes the items of a range that is split no further.
    type Folder: Folder<Item, Result = Self::Result>;
    /// What joins the results of two adjacent ranges.
    type Reducer: Reducer<Self::Result>;
    /// What is made of a range's items.
    type Result: Send;

    /// A consumer for the items before `index`, one for the rest, and the reducer of their results.
    fn split_at(self, index: usize) -> (Self, Self, Self::Reducer);

    /// Gets ready to take the items.
    fn into_folder(self) -> Self::Folder;

    /// Whether its items can be skipped, as when a search has its answer.
    fn full(&self) -> bool;

    /// Consumes one of our sources. Our own consumer runs it on the engine; any other leaves it to
    /// `otherwise`.
    #[doc(hidden)]
    #[inline]
    fn __accept<S: Source<Item>>(
        this: Self,
        source: S,
        _: Private,
        otherwise: impl FnOnce(S, Self) -> Self::Result,
    ) -> Self::Result {
        otherwise(source, this)
    }
}

/// A consumer that can be split without an index.
///
/// An iterator whose [`opt_len`](crate::iter::ParallelIterator::opt_len) is `Some` must not use
/// these methods: its consumer may be writing each item to its place.
pub trait UnindexedConsumer<I>: Consumer<I> {
    /// A consumer for items that come before all that `self` will take.
    fn split_off_left(&self) -> Self;

    /// The reducer for the results of the two.
    fn to_reducer(&self) -> Self::Reducer;
}

/// Takes a range's items in order, on one thread.
pub trait Folder<Item>: Sized {
    /// What is made of the items.
    type Result;

    /// Takes the next item.
    fn consume(self, item: Item) -> Self;

    /// Takes the next items, until it is full.
    fn consume_iter<I>(self, iter: I) -> Self
    where
        I: IntoIterator<Item = Item>,
    {
        one_by_one(self, iter.into_iter())
    }

    /// Ends the range.
    fn complete(self) -> Self::Result;

    /// Whether the rest of its items can be skipped.
    fn full(&self) -> bool;
}

/// Gives a folder items for as long as it has a use for them.
#[inline]
pub(super) fn one_by_one<T, F: Folder<T>>(mut folder: F, mut items: impl Iterator<Item = T>) -> F {
    while !folder.full()
        && let Some(item) = items.next()
    {
        folder = folder.consume(item);
    }
    drop(items);
    folder
}

/// Joins the results of two adjacent ranges.
pub trait Reducer<Result> {
    /// The result of both ranges together.
    fn reduce(self, left: Result, right: Result) -> Result;
}
