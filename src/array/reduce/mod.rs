//! Reductions of an array, along an axis or over all of it.

// Imports point only down this table.
//
// | Part | Modules |
// |---|---|
// | The public methods, which check arguments and deal with empty arrays | this one |
// | What each computes on a tile | `sums`, `extremes`, `fold` |
// | Cutting into tiles and merging results | `tree` |
// | Strided memory | `rows`, `tile` |
// | Wider vectors and prefetching | `cpu` |

#[allow(unsafe_code)]
mod cpu;
mod extremes;
mod fold;
mod rows;
mod sums;
#[allow(unsafe_code)]
mod tile;
mod tree;

use super::ParallelArray;
use super::checks::{Sealed, check_axis, check_same_shape};
use extremes::Extreme;
use fold::Fold;
use ndarray::{Array, ArrayRef, Axis, Dimension, LinalgScalar, NdFloat, RemoveAxis};
use std::convert::identity;
use sums::{Moments, Spread, Sum, float};

/// Parallel reductions of ndarray's arrays and views, of any dimension and any strides.
///
/// Each reads memory in order, whichever axis it reduces, and gives the same bits on any number of
/// threads. Sums are pairwise, so their rounding error grows with the logarithm of the length. The
/// same values in another layout may round differently. Integers overflow as they do with `+`.
///
/// NaN spreads: it makes a sum, mean, variance or dot product NaN, and it is both the minimum and the
/// maximum. To skip it, use [`par_fold`](Self::par_fold).
///
/// The result of an `_axis` method lacks that axis. Its other axes lie in memory in the order and
/// direction of the array's.
///
/// # Panics
/// Every `_axis` method panics if the array has no such axis.
pub trait ParallelReduce<A: Sync, D: Dimension>: Sealed<A, D> {
    /// Adds up the elements. The sum of none is zero.
    ///
    /// ```
    /// # use {ndarray::array, nearfork::prelude::*};
    /// assert_eq!(array![[1, 2], [3, 4]].par_sum(), 10);
    /// ```
    fn par_sum(&self) -> A
    where
        A: LinalgScalar + Send,
    {
        let array = Self::__array(self);
        if array.is_empty() { A::zero() } else { tree::over_all([array; 2], &Sum::<false>) }
    }

    /// Adds up each lane along `axis`.
    ///
    /// ```
    /// # use {ndarray::{Axis, array}, nearfork::prelude::*};
    /// assert_eq!(array![[1, 2], [3, 4]].par_sum_axis(Axis(0)), array![4, 6]);
    /// ```
    #[track_caller]
    fn par_sum_axis(&self, axis: Axis) -> Array<A, D::Smaller>
    where
        A: LinalgScalar + Send,
        D: RemoveAxis,
    {
        along([Self::__array(self); 2], axis, &Sum::<false>, identity, A::zero)
    }

    /// Returns the mean, or `None` if there are no elements.
    ///
    /// ```
    /// # use {ndarray::array, nearfork::prelude::*};
    /// assert_eq!(array![[1.0, 2.0], [3.0, 4.0]].par_mean(), Some(2.5));
    /// ```
    fn par_mean(&self) -> Option<A>
    where
        A: NdFloat,
    {
        let len = Self::__array(self).len();
        (len > 0).then(|| self.par_sum() / float(len))
    }

    /// Returns the mean of each lane along `axis`, or `None` if that axis is empty.
    ///
    /// ```
    /// # use {ndarray::{Axis, array}, nearfork::prelude::*};
    /// assert_eq!(array![[1.0, 2.0], [3.0, 4.0]].par_mean_axis(Axis(1)), Some(array![1.5, 3.5]));
    /// ```
    #[track_caller]
    fn par_mean_axis(&self, axis: Axis) -> Option<Array<A, D::Smaller>>
    where
        A: NdFloat,
        D: RemoveAxis,
    {
        let array = Self::__array(self);
        let len: A = float(len_beyond(array, axis, 0)?);
        Some(along([array; 2], axis, &Sum::<false>, |sum| sum / len, A::zero))
    }

    /// Returns the variance: the sum of the squared distances from the mean, divided by `n - ddof`
    /// for `n` elements. Pass 0 as `ddof` for a whole population, and 1 for a sample. It gives
    /// `None` unless there are more than `ddof` elements.
    ///
    /// It subtracts the mean before it squares, so a large mean costs no accuracy.
    ///
    /// ```
    /// # use {ndarray::array, nearfork::prelude::*};
    /// assert_eq!(array![1e9 + 1.0, 1e9 + 2.0, 1e9 + 3.0].par_var(1), Some(1.0));
    /// ```
    fn par_var(&self, ddof: usize) -> Option<A>
    where
        A: NdFloat,
    {
        let array = Self::__array(self);
        let variance = || tree::over_all([array; 2], &Spread).squares / float(array.len() - ddof);
        (array.len() > ddof).then(variance)
    }

    /// Returns the [variance](Self::par_var) of each lane along `axis`, or `None` unless that axis is
    /// longer than `ddof`.
    ///
    /// ```
    /// # use {ndarray::{Axis, array}, nearfork::prelude::*};
    /// assert_eq!(array![[1.0, 5.0], [5.0, 5.0]].par_var_axis(Axis(0), 0), Some(array![4.0, 0.0]));
    /// ```
    #[track_caller]
    fn par_var_axis(&self, axis: Axis, ddof: usize) -> Option<Array<A, D::Smaller>>
    where
        A: NdFloat,
        D: RemoveAxis,
    {
        let array = Self::__array(self);
        let freedom: A = float(len_beyond(array, axis, ddof)?);
        Some(along([array; 2], axis, &Spread, |it: Moments<A>| it.squares / freedom, A::zero))
    }

    /// Returns the least element and its index, or `None` if there are no elements. Of equal ones,
    /// or of NaNs, it gives the first in logical order.
    ///
    /// ```
    /// # use {ndarray::array, nearfork::prelude::*};
    /// assert_eq!(array![[3, 1], [1, 4]].par_min(), Some((1, (0, 1))));
    /// ```
    fn par_min(&self) -> Option<(A, D::Pattern)>
    where
        A: PartialOrd + Copy + Send,
    {
        extreme::<_, _, false>(Self::__array(self))
    }

    /// Returns the least element of each lane along `axis` and its first index on that axis, or
    /// `None` if that axis is empty.
    ///
    /// ```
    /// # use {ndarray::{Axis, array}, nearfork::prelude::*};
    /// let (distances, nearest) = array![[7, 2, 9], [4, 8, 4]].par_min_axis(Axis(1)).unwrap();
    /// assert_eq!((distances, nearest), (array![2, 4], array![1, 0]));
    /// ```
    #[track_caller]
    fn par_min_axis(&self, axis: Axis) -> Option<Extremes<A, D::Smaller>>
    where
        A: PartialOrd + Copy + Send,
        D: RemoveAxis,
    {
        extremes::<_, _, false>(Self::__array(self), axis)
    }

    /// Is [`par_min`](Self::par_min) for the greatest element.
    ///
    /// ```
    /// # use {ndarray::array, nearfork::prelude::*};
    /// let (greatest, index) = array![1.0, f64::NAN, 9.0].par_max().unwrap();
    /// assert!(greatest.is_nan() && index == 1);
    /// ```
    fn par_max(&self) -> Option<(A, D::Pattern)>
    where
        A: PartialOrd + Copy + Send,
    {
        extreme::<_, _, true>(Self::__array(self))
    }

    /// Is [`par_min_axis`](Self::par_min_axis) for the greatest elements.
    ///
    /// ```
    /// # use {ndarray::{Axis, array}, nearfork::prelude::*};
    /// let (_, classes) = array![[0.1, 0.9], [0.8, 0.2]].par_max_axis(Axis(1)).unwrap();
    /// assert_eq!(classes, array![1, 0]);
    /// ```
    #[track_caller]
    fn par_max_axis(&self, axis: Axis) -> Option<Extremes<A, D::Smaller>>
    where
        A: PartialOrd + Copy + Send,
        D: RemoveAxis,
    {
        extremes::<_, _, true>(Self::__array(self), axis)
    }

    /// Adds up the products of the elements at each index. For matrices that is one number: their
    /// product is [`matmul`](crate::linalg::matmul).
    ///
    /// ```
    /// # use {ndarray::array, nearfork::prelude::*};
    /// assert_eq!(array![1, 2, 3].par_dot(&array![100, 10, 1]), 123);
    /// ```
    ///
    /// # Panics
    /// If the shapes differ. The message names both.
    #[track_caller]
    fn par_dot(&self, other: &ArrayRef<A, D>) -> A
    where
        A: LinalgScalar + Send,
    {
        let array = Self::__array(self);
        check_same_shape(array.shape(), other.shape());
        if array.is_empty() { A::zero() } else { tree::over_all([array, other], &Sum::<true>) }
    }

    /// Returns the dot product of each lane along `axis` with the same lane of `other`.
    ///
    /// ```
    /// # use {ndarray::{Axis, array}, nearfork::prelude::*};
    /// let points = array![[3, 4], [5, 12]];
    /// assert_eq!(points.par_dot_axis(Axis(1), &points), array![25, 169]);
    /// ```
    ///
    /// # Panics
    /// If the shapes differ. The message names both.
    #[track_caller]
    fn par_dot_axis(&self, axis: Axis, other: &ArrayRef<A, D>) -> Array<A, D::Smaller>
    where
        A: LinalgScalar + Send,
        D: RemoveAxis,
    {
        let array = Self::__array(self);
        check_same_shape(array.shape(), other.shape());
        along([array, other], axis, &Sum::<true>, identity, A::zero)
    }

    /// Folds parts of the array, each from `identity()`, and merges their results.
    ///
    /// The parts follow memory and not the logical order, so `merge` should be commutative as well as
    /// associative.
    ///
    /// ```
    /// # use {ndarray::array, nearfork::prelude::*};
    /// let readings = array![[2.0, f64::NAN], [7.0, 1.0]];
    /// assert_eq!(readings.par_fold(|| f64::MIN, |most, &x| most.max(x), f64::max), 7.0);
    /// ```
    fn par_fold<'a, B, ID, F, M>(&'a self, identity: ID, fold: F, merge: M) -> B
    where
        A: 'a,
        D: 'a,
        B: Send,
        ID: Fn() -> B + Sync,
        F: Fn(B, &'a A) -> B + Sync,
        M: Fn(B, B) -> B + Sync,
    {
        match Self::__array(self) {
            array if array.is_empty() => identity(),
            array => tree::over_all([array; 2], &Fold { identity, fold, merge }),
        }
    }

    /// Folds parts of each lane along `axis`, each from `identity()`, and merges their results.
    ///
    /// A lane's elements and parts keep their order, so `merge` need only be associative.
    ///
    /// ```
    /// # use {ndarray::{Axis, array}, nearfork::prelude::*};
    /// let table = array![[1.0, f64::NAN], [f64::NAN, f64::NAN]];
    /// let count = |missing, x: &f64| missing + usize::from(x.is_nan());
    /// assert_eq!(table.par_fold_axis(Axis(0), || 0, count, |a, b| a + b), array![1, 2]);
    /// ```
    #[track_caller]
    fn par_fold_axis<'a, B, ID, F, M>(
        &'a self,
        axis: Axis,
        identity: ID,
        fold: F,
        merge: M,
    ) -> Array<B, D::Smaller>
    where
        A: 'a,
        D: RemoveAxis + 'a,
        B: Send,
        ID: Fn() -> B + Sync,
        F: Fn(B, &'a A) -> B + Sync,
        M: Fn(B, B) -> B + Sync,
    {
        let kernel = Fold { identity: &identity, fold, merge };
        along([Self::__array(self); 2], axis, &kernel, |part| part, &identity)
    }
}

impl<A: Sync, D: Dimension> ParallelReduce<A, D> for ArrayRef<A, D> {}

/// Elements, and the index of each.
type Extremes<A, D> = (Array<A, D>, Array<usize, D>);

/// How much longer than `least` an axis is, if at all.
#[track_caller]
fn len_beyond<A, D: Dimension>(array: &ArrayRef<A, D>, axis: Axis, least: usize) -> Option<usize> {
    check_axis(axis, array.shape());
    array.len_of(axis).checked_sub(least).filter(|&len| len > 0)
}

/// Reduces an axis. An empty lane gives `of_nothing()`.
#[track_caller]
fn along<'a, A: Sync, D: RemoveAxis, K: tree::Kernel<'a, A>, R: Send>(
    views: [&'a ArrayRef<A, D>; 2],
    axis: Axis,
    kernel: &K,
    finish: impl Fn(K::Part) -> R + Sync,
    of_nothing: impl Fn() -> R,
) -> Array<R, D::Smaller> {
    check_axis(axis, views[0].shape());
    if views[0].is_empty() {
        return Array::from_shape_simple_fn(views[0].raw_dim().remove_axis(axis), of_nothing);
    }
    tree::along(views, axis, kernel, finish)
}

fn extreme<A: PartialOrd + Copy + Send + Sync, D: Dimension, const GREATEST: bool>(
    array: &ArrayRef<A, D>,
) -> Option<(A, D::Pattern)> {
    let find = || tree::over_all([array; 2], &Extreme::<GREATEST>);
    let ((best, mut place), mut index) = ((!array.is_empty()).then(find)?, array.raw_dim());
    for len in index.slice_mut().iter_mut().rev() {
        (*len, place) = (place % *len, place / *len);
    }
    Some((best, index.into_pattern()))
}

#[track_caller]
fn extremes<A: PartialOrd + Copy + Send + Sync, D: RemoveAxis, const GREATEST: bool>(
    array: &ArrayRef<A, D>,
    axis: Axis,
) -> Option<Extremes<A, D::Smaller>> {
    len_beyond(array, axis, 0)?;
    let no_lanes = || unreachable!("the axis is not empty, so the result is");
    let pairs = along([array; 2], axis, &Extreme::<GREATEST>, identity, no_lanes);
    Some((pairs.par_map(|pair| pair.0), pairs.par_map(|pair| pair.1)))
}
