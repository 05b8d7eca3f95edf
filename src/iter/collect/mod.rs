//! From parallel iterators to collections.

#[allow(unsafe_code)]
mod in_place;
mod runs;

use super::{IntoParallelIterator, ParallelIterator, engine};

/// A collection that can be built from a parallel iterator, by
/// [`collect`](ParallelIterator::collect).
pub trait FromParallelIterator<T: Send> {
    /// Builds the collection from the items, in their order.
    fn from_par_iter<I>(par_iter: I) -> Self
    where
        I: IntoParallelIterator<Item = T>;
}

/// A collection that can take in the items of a parallel iterator.
pub trait ParallelExtend<T: Send> {
    /// Adds the items, in their order.
    fn par_extend<I>(&mut self, par_iter: I)
    where
        I: IntoParallelIterator<Item = T>;
}

impl<T: Send> ParallelExtend<T> for Vec<T> {
    fn par_extend<I: IntoParallelIterator<Item = T>>(&mut self, par_iter: I) {
        let iter = par_iter.into_par_iter();
        match iter.opt_len() {
            Some(len) => in_place::extend(self, len, iter),
            None => runs::concatenate(self, engine::run(iter, &runs::Runs)),
        }
    }
}

impl<T: Send> FromParallelIterator<T> for Vec<T> {
    fn from_par_iter<I: IntoParallelIterator<Item = T>>(par_iter: I) -> Self {
        let mut all = Self::new();
        all.par_extend(par_iter);
        all
    }
}
