//! `empty`, `once`, `repeat_n` and `repeat`.

use super::declare::{indexed_source, wrapper};
use super::option;
use crate::iter::engine::{Piece, Position, Sink, Source, is_over};
use crate::iter::plumbing::unindexed_methods;
use crate::iter::{Either, IndexedParallelIterator, IntoParallelIterator, ParallelIterator, Zip};
use std::marker::PhantomData;
use std::{fmt, iter};

/// A parallel iterator with no items.
///
/// ```
/// use nearfork::prelude::*;
///
/// assert_eq!(nearfork::iter::empty::<u8>().max(), None);
/// ```
pub fn empty<T: Send>() -> Empty<T> {
    Empty(PhantomData)
}

/// The iterator of [`empty`].
pub struct Empty<T>(PhantomData<T>);

impl<T> Clone for Empty<T> {
    fn clone(&self) -> Self {
        Self(PhantomData)
    }
}

impl<T> fmt::Debug for Empty<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad("Empty")
    }
}

indexed_source! {
    impl[T: Send] Empty<T>, Item = T;
    len |_| 0;
    piece |_| None::<T>.into_par_iter()
}

/// A parallel iterator with one item.
///
/// ```
/// use nearfork::prelude::*;
///
/// assert_eq!(nearfork::iter::once("header").collect::<Vec<_>>(), ["header"]);
/// ```
pub fn once<T: Send>(item: T) -> Once<T> {
    Once::new(Some(item).into_par_iter())
}

wrapper! {
    /// The iterator of [`once`].
    #[derive(Clone)]
    pub struct Once[T](option::IntoIter<T>);
    impl[T: Send] Item = T;
    is Indexed;
}

/// A parallel iterator that yields clones of `element` until its consumer stops it.
///
/// ```
/// use nearfork::prelude::*;
///
/// let labelled: Vec<_> = nearfork::iter::repeat("row").zip(1..3).collect();
/// assert_eq!(labelled, [("row", 1), ("row", 2)]);
/// ```
pub fn repeat<T: Clone + Send>(element: T) -> Repeat<T> {
    Repeat { element }
}

/// The iterator of [`repeat`].
#[derive(Clone, Debug)]
pub struct Repeat<T> {
    element: T,
}

impl<T: Clone + Send> Repeat<T> {
    /// Stops after `n` items, which makes the iterator indexed.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// assert_eq!(nearfork::iter::repeat(7).take(3).sum::<i32>(), 21);
    /// ```
    pub fn take(self, n: usize) -> RepeatN<T> {
        repeat_n(self.element, n)
    }

    /// Pairs a clone of the element with each item of `zip_op`. See [`repeat`] for an example.
    pub fn zip<Z>(self, zip_op: Z) -> Zip<RepeatN<T>, Z::Iter>
    where
        Z: IntoParallelIterator<Iter: IndexedParallelIterator>,
    {
        let other = zip_op.into_par_iter();
        self.take(other.len()).zip(other)
    }
}

impl<T: Clone + Send> ParallelIterator for Repeat<T> {
    type Item = T;

    fn __feed<S: Sink<T>>(this: Self, sink: &S, mut acc: S::Acc, at: &Position<'_>) -> S::Acc {
        // Each lap has `usize::MAX` items, so one ends in practice only where `usize` has 32 bits.
        for lap in 0.. {
            let at = at.part(lap, 1);
            if is_over(sink, &acc, &at) {
                break;
            }
            acc = repeat_n(this.element.clone(), usize::MAX).feed_to(sink, acc, &at);
        }
        acc
    }

    unindexed_methods!();
}

/// A parallel iterator that yields `element` `n` times. It makes at most `n - 1` clones.
///
/// ```
/// use nearfork::prelude::*;
///
/// let rows: Vec<_> = nearfork::iter::repeat_n(vec![0; 2], 3).collect();
/// assert_eq!(rows, [[0, 0]; 3]);
/// ```
pub fn repeat_n<T: Clone + Send>(element: T, n: usize) -> RepeatN<T> {
    RepeatN { element: (n > 0).then_some(element), count: n }
}

/// The old name of [`repeat_n`].
#[deprecated(note = "it is now called `repeat_n`")]
pub fn repeatn<T: Clone + Send>(element: T, n: usize) -> RepeatN<T> {
    repeat_n(element, n)
}

/// The iterator of [`repeat_n`].
#[derive(Clone, Debug)]
pub struct RepeatN<T> {
    /// `None` exactly when `count` is zero.
    element: Option<T>,
    count: usize,
}

indexed_source! {
    impl[T: Clone + Send] RepeatN<T>, Item = T;
    len |this| this.count;
    piece |this| this
}

impl<T: Clone + Send> Piece for RepeatN<T> {
    type Item = T;
    type State = ();

    #[inline]
    fn split_at(self, index: usize) -> (Self, Self) {
        match (index, self.count - index) {
            (0, _) => (Self { element: None, count: 0 }, self),
            (_, 0) => (self, Self { element: None, count: 0 }),
            (left, right) => (Self { count: left, ..self.clone() }, Self { count: right, ..self }),
        }
    }

    #[inline]
    fn items(self, _: &mut ()) -> impl DoubleEndedIterator<Item = T> + ExactSizeIterator {
        match self.element {
            Some(element) => Either::Left(iter::repeat_n(element, self.count)),
            None => Either::Right(iter::empty()),
        }
    }
}
