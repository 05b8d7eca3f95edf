//! From parallel iterators to collections. A *target* is a type that can be collected into.

mod collections;
mod fallible;
#[allow(unsafe_code)]
mod in_place;
pub(crate) mod pages;
mod pairs;
#[allow(unsafe_code)]
mod runs;
mod strings;

pub(crate) use in_place::fixed_len;
pub(crate) use pairs::extend_both;
pub(crate) use runs::{Buffers, buffers};

use super::IntoParallelIterator;

/// A collection that can be built from a parallel iterator, by
/// [`collect`](super::ParallelIterator::collect).
///
/// ```
/// use nearfork::prelude::*;
///
/// struct Longest(usize);
///
/// impl<'a> FromParallelIterator<&'a str> for Longest {
///     fn from_par_iter<I: IntoParallelIterator<Item = &'a str>>(words: I) -> Self {
///         Longest(words.into_par_iter().map(str::len).max().unwrap_or(0))
///     }
/// }
///
/// let Longest(letters) = vec!["fork", "steal", "join"].into_par_iter().collect();
/// assert_eq!(letters, 5);
/// ```
pub trait FromParallelIterator<T: Send> {
    /// Set for vectors, which `unzip` and its kin can fill two at a time.
    #[doc(hidden)]
    const __FROM_VEC: Option<fn(Vec<T>) -> Self> = None;

    /// Builds the collection from the items, in their order.
    fn from_par_iter<I: IntoParallelIterator<Item = T>>(par_iter: I) -> Self;
}

/// A collection that can take in the items of a parallel iterator.
pub trait ParallelExtend<T: Send> {
    /// Set for vectors, which `unzip` and its kin can fill two at a time.
    #[doc(hidden)]
    const __AS_VEC: Option<fn(&mut Self) -> &mut Vec<T>> = None;

    /// Adds the items, in their order.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let mut powers = vec![1];
    /// powers.par_extend((1..4).into_par_iter().map(|n| 1 << n));
    /// assert_eq!(powers, [1, 2, 4, 8]);
    /// ```
    fn par_extend<I: IntoParallelIterator<Item = T>>(&mut self, par_iter: I);
}

/// Builds a collection by extending an empty one.
fn extended<C: Default + ParallelExtend<I::Item>, I: IntoParallelIterator>(items: I) -> C {
    let mut all = C::default();
    all.par_extend(items);
    all
}
