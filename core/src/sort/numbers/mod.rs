//! The tuned path for plain 32- and 64-bit integers and floats.
//!
//! Every such type is sorted as signed [`word`]s under a coding, so there is one [`quick`]sort and
//! one [`kernel`] for each width and instruction set, reached through functions that are
//! not generic and so compiled once, in this crate.

mod argsort;
#[allow(unsafe_code)]
mod kernel;
mod quick;
#[cfg(test)]
mod tests;
#[allow(unsafe_code)]
mod word;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod x86;

use super::order::ByKey;
use super::partition::Front;
use super::select;
use crate::simd::Level;
use kernel::Kernel;
use word::{Coding, Word};

/// `f32` or `f64`: the items that
/// [`par_sort_floats`](crate::slice::ParallelSliceMut::par_sort_floats) takes. It is sealed.
pub trait Float: sealed::Sealed {}

impl Float for f32 {}
impl Float for f64 {}

mod sealed {
    pub trait Sealed {}

    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

pub(crate) fn sort_floats<T: Float>(items: &mut [T]) {
    assert!(try_sort(items), "every float is a number");
}

/// Whether the functions below accept slices of `T`.
pub(super) fn is_number<T>() -> bool {
    Coding::<i32>::of::<T>().is_some() || Coding::<i64>::of::<T>().is_some()
}

/// Sorts `items` if they are numbers, and tells whether they were.
#[inline]
pub(super) fn try_sort<T>(items: &mut [T]) -> bool {
    fn narrow(words: &mut [i32], coding: Coding<i32>) {
        quick::sort(words, coding, Kernel::new(Level::detect()));
    }
    fn wide(words: &mut [i64], coding: Coding<i64>) {
        quick::sort(words, coding, Kernel::new(Level::detect()));
    }

    word::view_mut(items).map(|(words, coding)| narrow(words, coding)).is_some()
        || word::view_mut(items).map(|(words, coding)| wide(words, coding)).is_some()
}

/// Puts the item of rank `index` in its place if `items` are numbers, and tells whether they were.
pub(super) fn try_select<T>(items: &mut [T], index: usize) -> bool {
    fn as_words<T, W: Word>(items: &mut [T], index: usize) -> Option<()> {
        let (words, coding) = word::view_mut::<T, W>(items)?;
        select_nth(words, index, coding, Kernel::new(Level::detect()));
        Some(())
    }

    as_words::<T, i32>(items, index).or_else(|| as_words::<T, i64>(items, index)).is_some()
}

fn select_nth<W: Word>(words: &mut [W], index: usize, coding: Coding<W>, kernel: Kernel<W>) {
    let order = ByKey(|&word: &W| coding.key(word));
    select::with_partition(words, index, &order, &|chunk, &pivot, front| {
        let pivot = coding.key(pivot);
        match front {
            Front::Less => kernel.partition(chunk, coding.below(pivot)),
            Front::LessOrEqual if pivot == W::MAX => chunk.len(),
            Front::LessOrEqual => kernel.partition(chunk, coding.below(pivot + W::from(1))),
        }
    });
}

/// The indices of `items` in the order of a stable sort, if they are numbers.
pub(super) fn try_argsort<T>(items: &[T]) -> Option<Vec<usize>> {
    fn narrow(words: &[i32], coding: Coding<i32>) -> Vec<usize> {
        argsort::of(words, coding)
    }
    fn wide(words: &[i64], coding: Coding<i64>) -> Vec<usize> {
        argsort::of(words, coding)
    }

    let indices = word::view(items).map(|(words, coding)| narrow(words, coding));
    indices.or_else(|| word::view(items).map(|(words, coding)| wide(words, coding)))
}
