//! From collections to parallel iterators.

use super::ParallelIterator;

/// A value that can be consumed by a parallel iterator.
pub trait IntoParallelIterator {
    /// The iterator that it becomes.
    type Iter: ParallelIterator<Item = Self::Item>;
    /// The type of the items.
    type Item: Send;

    /// Turns the value into a parallel iterator.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// assert_eq!((1..5).into_par_iter().sum::<i32>(), 10);
    /// ```
    fn into_par_iter(self) -> Self::Iter;
}

impl<I: ParallelIterator> IntoParallelIterator for I {
    type Iter = I;
    type Item = I::Item;

    #[inline]
    fn into_par_iter(self) -> I {
        self
    }
}

/// Gives `par_iter` to every type whose shared reference is [`IntoParallelIterator`].
pub trait IntoParallelRefIterator<'data> {
    /// The iterator that `par_iter` returns.
    type Iter: ParallelIterator<Item = Self::Item>;
    /// The type of the items, usually `&'data T`.
    type Item: Send + 'data;

    /// A parallel iterator that borrows the items.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// assert_eq!(["to", "and", "fro"].par_iter().map(|word| word.len()).sum::<usize>(), 8);
    /// ```
    fn par_iter(&'data self) -> Self::Iter;
}

impl<'data, C: ?Sized + 'data> IntoParallelRefIterator<'data> for C
where
    &'data C: IntoParallelIterator,
{
    type Iter = <&'data C as IntoParallelIterator>::Iter;
    type Item = <&'data C as IntoParallelIterator>::Item;

    #[inline]
    fn par_iter(&'data self) -> Self::Iter {
        self.into_par_iter()
    }
}

/// Gives `par_iter_mut` to every type whose mutable reference is [`IntoParallelIterator`].
pub trait IntoParallelRefMutIterator<'data> {
    /// The iterator that `par_iter_mut` returns.
    type Iter: ParallelIterator<Item = Self::Item>;
    /// The type of the items, usually `&'data mut T`.
    type Item: Send + 'data;

    /// A parallel iterator that borrows the items mutably.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let mut prices = vec![10, 25];
    /// prices.par_iter_mut().for_each(|price| *price *= 2);
    /// assert_eq!(prices, [20, 50]);
    /// ```
    fn par_iter_mut(&'data mut self) -> Self::Iter;
}

impl<'data, C: ?Sized + 'data> IntoParallelRefMutIterator<'data> for C
where
    &'data mut C: IntoParallelIterator,
{
    type Iter = <&'data mut C as IntoParallelIterator>::Iter;
    type Item = <&'data mut C as IntoParallelIterator>::Item;

    #[inline]
    fn par_iter_mut(&'data mut self) -> Self::Iter {
        self.into_par_iter()
    }
}
