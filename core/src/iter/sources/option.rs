//! Parallel iterators over `Option`.

use super::declare::wrapper;
use crate::iter::engine::{Piece, Position, Sink, is_over, then_drop};
use crate::iter::plumbing::{indexed_methods, unindexed_methods};
use crate::iter::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};

/// A parallel iterator that yields the value of an `Option`, if there is one.
#[derive(Clone, Debug)]
pub struct IntoIter<T> {
    item: Option<T>,
}

impl<T: Send> IntoParallelIterator for Option<T> {
    type Iter = IntoIter<T>;
    type Item = T;

    #[inline]
    fn into_par_iter(self) -> IntoIter<T> {
        IntoIter { item: self }
    }
}

impl<T: Send> ParallelIterator for IntoIter<T> {
    type Item = T;

    /// There is nothing to split, and `flat_map` comes here once for every item.
    #[inline]
    fn __feed<S: Sink<T>>(this: Self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        let at = at.part(0, this.len());
        if is_over(sink, &acc, &at) {
            return then_drop(acc, this);
        }
        at.guard(|| sink.feed(acc, this.item.into_iter(), &at))
    }

    unindexed_methods!(|this, consumer| this.drive(consumer));

    fn opt_len(&self) -> Option<usize> {
        Some(self.len())
    }
}

impl<T: Send> IndexedParallelIterator for IntoIter<T> {
    fn len(&self) -> usize {
        self.item.is_some().into()
    }

    indexed_methods! { source |this| this }
}

impl<T: Send> Piece for IntoIter<T> {
    type Item = T;
    type State = ();

    fn split_at(self, index: usize) -> (Self, Self) {
        let none = Self { item: None };
        if index == 0 { (none, self) } else { (self, none) }
    }

    fn items(self, _: &mut ()) -> impl DoubleEndedIterator<Item = T> + ExactSizeIterator {
        self.item.into_iter()
    }
}

wrapper! {
    /// A parallel iterator that yields a reference to the value of an `Option`, if there is one.
    pub struct Iter['a, T](IntoIter<&'a T>);
    impl['a, T: Sync] Item = &'a T;
    is Clone, Indexed;
    from[] |option: &'a Option<T>| option.as_ref().into_par_iter();
}

wrapper! {
    /// A parallel iterator that yields a mutable reference to the value of an `Option`, if there
    /// is one.
    pub struct IterMut['a, T](IntoIter<&'a mut T>);
    impl['a, T: Send] Item = &'a mut T;
    is Indexed;
    from[] |option: &'a mut Option<T>| option.as_mut().into_par_iter();
}
