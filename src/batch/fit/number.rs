//! The types that a table can hold.
//!
//! One trait cannot be implemented both for every `T: Into<f64>` and for `i64`, because `i64` might
//! implement `Into<f64>` one day. A type parameter, which inference fills in, keeps the two impls
//! apart.

use super::{Column, Statistics};
use crate::batch::error::Result;
use ndarray::{ArrayBase, ArrayView2, Data, Ix2};

/// A table's cell: any type that is `Copy` and `Into<f64>`, or `i64`, `u64`, `isize` or `usize`.
///
/// Integers beyond 2^53 are rounded to the nearest `f64`. Leave `A` to inference.
///
/// # Examples
///
/// ```
/// use ndarray::array;
/// use nearfork::batch::Statistics;
///
/// assert_eq!(Statistics::of(array![[1_i64], [4]].view(), 0..2)?.mean(0), Some(2.5));
/// # Ok::<(), nearfork::batch::BatchError>(())
/// ```
pub trait Number<A>: sealed::Number<A> {}

impl<A, T: sealed::Number<A>> Number<A> for T {}

/// A view or an owned array of two axes that holds [`Number`]s. Leave `S` to inference.
///
/// See [`Loader::table`](crate::batch::Loader::table) for an example.
pub trait Table<S>: sealed::Table<S> {}

impl<S, T: sealed::Table<S>> Table<S> for T {}

pub(in crate::batch) mod sealed {
    use super::{ArrayBase, ArrayView2, Data, Ix2};

    /// Marks the integers that `f64` cannot always hold.
    #[derive(Debug)]
    pub struct Wide;

    pub trait Number<A>: Copy {
        const IS_WIDE: bool;

        fn to_f64(self) -> f64;
    }

    pub trait Table<S> {
        type Kind;
        type Cell: Number<Self::Kind>;

        fn cells(&self) -> ArrayView2<'_, Self::Cell>;
    }

    impl<A: Copy + Into<f64>> Number<A> for A {
        const IS_WIDE: bool = false;

        #[inline(always)]
        fn to_f64(self) -> f64 {
            self.into()
        }
    }

    macro_rules! wide {
        ($($integer:ty)*) => {$(
            impl Number<Wide> for $integer {
                const IS_WIDE: bool = true;

                #[inline(always)]
                fn to_f64(self) -> f64 {
                    self as f64
                }
            }
        )*};
    }

    wide!(i64 u64 isize usize);

    impl<S: Data<Elem: Copy + Into<f64>>> Table<S> for ArrayBase<S, Ix2> {
        type Kind = S::Elem;
        type Cell = S::Elem;

        fn cells(&self) -> ArrayView2<'_, S::Elem> {
            self.view()
        }
    }

    impl<S: Data<Elem: Number<Wide>>> Table<Wide> for ArrayBase<S, Ix2> {
        type Kind = Wide;
        type Cell = S::Elem;

        fn cells(&self) -> ArrayView2<'_, S::Elem> {
            self.view()
        }
    }
}

/// The cells that are not NaN, in ascending order.
pub(super) fn sorted_numbers<M>(cells: impl Iterator<Item: Number<M>>) -> Vec<f64> {
    // Adding zero makes -0.0 and 0.0 one category.
    let mut numbers = Vec::from_iter(cells.map(|cell| sealed::Number::to_f64(cell) + 0.0));
    numbers.retain(|number| !number.is_nan());
    numbers.sort_unstable_by(f64::total_cmp);
    numbers
}

/// Each distinct number, and how often it occurs.
pub(super) fn counted(sorted: &[f64]) -> impl Iterator<Item = (f64, u64)> {
    sorted.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as u64))
}

/// Refuses categories that rounding may have merged.
pub(super) fn require_exact<M, A: Number<M>>(
    _: ArrayView2<'_, A>,
    statistics: &Statistics,
    columns: &[Column],
) -> Result<()> {
    let mut at_risk = columns.iter().enumerate().filter(|_| A::IS_WIDE);
    at_risk.try_for_each(|(index, column)| column.require_exact(statistics, index))
}
