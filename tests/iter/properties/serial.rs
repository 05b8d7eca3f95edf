//! The parallel methods' names for what std's iterators do.

use nearfork::iter::Either;
use std::vec::IntoIter;

pub trait Source: IntoIterator + Sized {
    fn into_par_iter(self) -> Self::IntoIter {
        self.into_iter()
    }
}

impl<T> Source for Vec<T> {}

pub trait Slice<T>: AsRef<[T]> {
    fn par_iter(&self) -> std::slice::Iter<'_, T> {
        self.as_ref().iter()
    }
}

impl<T> Slice<T> for [T] {}

pub trait Triple<A: Iterator, B: Iterator, C: Iterator>: Into<(A, B, C)> {
    fn into_par_iter(self) -> impl Iterator<Item = (A::Item, B::Item, C::Item)> {
        let (a, b, c) = self.into();
        a.zip(b).zip(c).map(|((a, b), c)| (a, b, c))
    }
}

impl<A: Iterator, B: Iterator, C: Iterator> Triple<A, B, C> for (A, B, C) {}

/// Methods that change only how a loop is run.
macro_rules! without_effect {
    ($($name:ident($($argument:ty)?)),*) => {$(
        fn $name(self $(, _: $argument)?) -> Self {
            self
        }
    )*};
}

/// Gives the methods that only nearfork has to the iterators of another library.
macro_rules! beyond {
    ($name:ident: $iterator:path) => {
        pub trait $name: $iterator + Sized {
            without_effect!(deterministic(), with_affinity(), report_progress(fn(usize)));

            fn scan_inclusive(
                self,
                op: fn(&Self::Item, &Self::Item) -> Self::Item,
            ) -> Vec<Self::Item> {
                running_totals(self.collect(), op)
            }

            fn scan_exclusive(
                self,
                init: Self::Item,
                op: fn(&Self::Item, &Self::Item) -> Self::Item,
            ) -> Vec<Self::Item> {
                let mut shifted: Vec<_> = self.collect();
                shifted.insert(0, init);
                shifted.pop();
                running_totals(shifted, op)
            }
        }

        impl<I: $iterator> $name for I {}
    };
}

beyond!(BeyondStd: Iterator);

pub mod peer {
    use super::running_totals;

    beyond!(BeyondRayon: rayon::iter::IndexedParallelIterator);
}

fn running_totals<T>(mut all: Vec<T>, op: fn(&T, &T) -> T) -> Vec<T> {
    (1..all.len()).for_each(|at| all[at] = op(&all[at - 1], &all[at]));
    all
}

pub trait Serial: Iterator + Sized {
    without_effect!(with_min_len(usize), with_max_len(usize), by_uniform_blocks(usize));
    without_effect!(by_exponential_blocks(), panic_fuse());

    fn map_with<T, R>(
        self,
        mut state: T,
        map: impl Fn(&mut T, Self::Item) -> R,
    ) -> impl Iterator<Item = R> {
        self.map(move |item| map(&mut state, item))
    }

    fn map_init<T, R>(
        self,
        init: impl Fn() -> T,
        map: impl Fn(&mut T, Self::Item) -> R,
    ) -> impl Iterator<Item = R> {
        self.map_with(init(), map)
    }

    fn update(self, change: impl Fn(&mut Self::Item)) -> impl Iterator<Item = Self::Item> {
        let mut all = Vec::from_iter(self);
        all.iter_mut().for_each(change);
        all.into_iter()
    }

    fn zip_eq<T>(self, other: Vec<T>) -> impl Iterator<Item = (Self::Item, T)> {
        self.zip(other)
    }

    fn interleave_shortest(
        mut self,
        mut other: IntoIter<Self::Item>,
    ) -> impl Iterator<Item = Self::Item> {
        (0..).map_while(move |turn| if turn % 2 == 0 { self.next() } else { other.next() })
    }

    fn interleave(self, other: impl Iterator<Item = Self::Item>) -> IntoIter<Self::Item> {
        let mut all = Vec::from_iter(self.enumerate().chain(other.enumerate()));
        all.sort_by_key(|(index, _)| *index);
        Vec::from_iter(all.into_iter().map(|(_, item)| item)).into_iter()
    }

    fn chunks(mut self, size: usize) -> IntoIter<Vec<Self::Item>> {
        let chunks = std::iter::repeat_with(|| Vec::from_iter(self.by_ref().take(size)));
        Vec::from_iter(chunks.take_while(|chunk| !chunk.is_empty())).into_iter()
    }

    fn fold_chunks_with<T: Copy>(
        self,
        size: usize,
        init: T,
        fold: impl Fn(T, Self::Item) -> T,
    ) -> impl Iterator<Item = T> {
        self.chunks(size).map(move |chunk| chunk.into_iter().fold(init, &fold))
    }

    fn fold_chunks<T>(
        self,
        size: usize,
        init: fn() -> T,
        fold: fn(T, Self::Item) -> T,
    ) -> impl DoubleEndedIterator<Item = T> {
        self.chunks(size).map(move |chunk| chunk.into_iter().fold(init(), fold))
    }

    fn separated_by(self, separator: Self::Item) -> impl Iterator<Item = Self::Item>
    where
        Self::Item: Clone,
    {
        self.flat_map(move |item| [separator.clone(), item]).skip(1)
    }

    fn flat_map_iter<G: IntoIterator>(
        self,
        map: impl Fn(Self::Item) -> G,
    ) -> impl Iterator<Item = G::Item> {
        self.flat_map(map)
    }

    fn flatten_iter<T>(self) -> impl Iterator<Item = T>
    where
        Self::Item: IntoIterator<Item = T>,
    {
        self.flatten()
    }

    fn fold_with<T>(self, init: T, fold: impl Fn(T, Self::Item) -> T) -> IntoIter<T> {
        vec![self.fold(init, fold)].into_iter()
    }

    fn fold_from<T>(self, init: fn() -> T, fold: fn(T, Self::Item) -> T) -> IntoIter<T> {
        self.fold_with(init(), fold)
    }

    fn try_fold<T>(self, init: fn() -> T, fold: impl Fn(T, Self::Item) -> Option<T>) -> Tried<T> {
        self.try_fold_with(init(), fold)
    }

    fn try_fold_with<T>(mut self, init: T, fold: impl Fn(T, Self::Item) -> Option<T>) -> Tried<T> {
        Tried(Iterator::try_fold(&mut self, init, fold))
    }

    fn reduce_from(
        self,
        init: fn() -> Self::Item,
        op: fn(Self::Item, Self::Item) -> Self::Item,
    ) -> Self::Item {
        self.fold(init(), op)
    }

    fn reduce_with(self, op: fn(Self::Item, Self::Item) -> Self::Item) -> Option<Self::Item> {
        self.reduce(op)
    }

    fn find_first(mut self, test: impl Fn(&Self::Item) -> bool) -> Option<Self::Item> {
        self.find(test)
    }

    fn find_last(self, test: impl Fn(&Self::Item) -> bool) -> Option<Self::Item> {
        self.filter(test).last()
    }

    fn position_first(mut self, test: impl Fn(Self::Item) -> bool) -> Option<usize> {
        self.position(test)
    }

    fn position_last(self, test: impl Fn(Self::Item) -> bool) -> Option<usize> {
        self.positions(test).last()
    }

    fn skip_any(self, count: usize) -> impl Iterator<Item = Self::Item> {
        self.skip(count)
    }

    fn take_any(self, count: usize) -> impl Iterator<Item = Self::Item> {
        self.take(count)
    }

    fn skip_any_while(
        self,
        test: impl Fn(&Self::Item) -> bool,
    ) -> impl Iterator<Item = Self::Item> {
        self.skip_while(test)
    }

    fn take_any_while(
        self,
        test: impl Fn(&Self::Item) -> bool,
    ) -> impl Iterator<Item = Self::Item> {
        self.take_while(test)
    }

    fn while_some<T>(self) -> impl Iterator<Item = T>
    where
        Self: Iterator<Item = Option<T>>,
    {
        self.map_while(|item| item)
    }

    fn partition_map<T, A: FromIterator<T>, B: FromIterator<T>>(
        self,
        side: impl Fn(Self::Item) -> Either<T, T>,
    ) -> (A, B) {
        let (left, right): (Vec<_>, Vec<_>) = self.map(side).partition(Either::is_left);
        let inner = |side: Vec<_>| side.into_iter().map(Either::into_inner);
        (inner(left).collect(), inner(right).collect())
    }

    fn collect_vec_list(self) -> [Vec<Self::Item>; 1] {
        [self.collect()]
    }

    fn unzip_into_vecs<A, B>(self, left: &mut Vec<A>, right: &mut Vec<B>)
    where
        Self: Iterator<Item = (A, B)>,
    {
        (*left, *right) = self.unzip();
    }

    fn positions(self, test: impl Fn(Self::Item) -> bool) -> impl Iterator<Item = usize> {
        self.enumerate().filter_map(move |(index, item)| test(item).then_some(index))
    }
}

impl<I: Iterator> Serial for I {}

/// The one value of a serial `try_fold`, which leaves nothing to reduce.
pub struct Tried<T>(Option<T>);

impl<T> Tried<T> {
    pub fn try_reduce(self, _: fn() -> T, _: impl Fn(T, T) -> Option<T>) -> Option<T> {
        self.0
    }

    pub fn try_reduce_with(self, _: impl Fn(T, T) -> Option<T>) -> Option<Option<T>> {
        Some(self.0)
    }
}
