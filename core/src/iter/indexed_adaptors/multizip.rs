//! Tuples of iterators in step.

use super::Zip;
use crate::iter::adaptors::splits_as;
use crate::iter::engine::{Mapping, StagedPiece, adapted};
use crate::iter::plumbing::{driven_as_piece, indexed_methods};
use crate::iter::{
    IndexedParallelIterator, IntoParallelIterator, IntoParallelRefIterator,
    IntoParallelRefMutIterator, ParallelIterator,
};

/// The parallel iterator of a tuple of up to 12 indexed sources. It yields tuples of their items, up
/// to the shortest length.
///
/// ```
/// # use nearfork::prelude::*;
/// let (mut places, speeds) = (vec![0, 100], vec![5, -5]);
/// (&mut places, &speeds, 1..9).into_par_iter().for_each(|(x, v, time)| *x += v * time);
/// assert_eq!(places, [5, 90]);
/// ```
#[derive(Clone, Debug)]
pub struct MultiZip<T> {
    tuple: T,
}

/// Pairs up from the right: `nest!([pair] a, b, c)` is `pair(a, pair(b, c))`.
macro_rules! nest {
    ([$($pair:path)?] $last:ident) => { $last };
    ([] $first:ident, $($rest:ident),+) => { ($first, nest!([] $($rest),+)) };
    ([$pair:path] $first:ident, $($rest:ident),+) => { $pair($first, nest!([$pair] $($rest),+)) };
}

/// Implements zipping for the tuple of these types, and for every shorter one.
macro_rules! multizip {
    () => {};
    ($first:ident $First:ident $(, $rest:ident $Rest:ident)*) => {
        multizip!(@tuple $first $First $(, $rest $Rest)*);
        multizip!($($rest $Rest),*);
    };
    (@tuple $($x:ident $T:ident),+) => {
        multizip!(@source [] [] IntoParallelIterator into_par_iter $($x $T),+);
        multizip!(@source ['a] [&'a] IntoParallelRefIterator par_iter $($x $T),+);
        multizip!(@source ['a] [&'a mut] IntoParallelRefMutIterator par_iter_mut $($x $T),+);

        impl<$($T: IndexedParallelIterator),+> ParallelIterator for MultiZip<($($T,)+)> {
            type Item = ($($T::Item,)+);

            driven_as_piece!();
        }

        impl<$($T: IndexedParallelIterator),+> IndexedParallelIterator for MultiZip<($($T,)+)> {
            fn len(&self) -> usize {
                let ($($x,)+) = &self.tuple;
                usize::MAX$(.min($x.len()))+
            }

            indexed_methods!(|this, callback| {
                let ($($x,)+) = this.tuple;
                let flatten = |_: &mut (), nest!([] $($x),+)| ($($x,)+);
                let flattened = StagedPiece { base: (), stage: Mapping(|| (), flatten) };
                adapted(nest!([Zip::new] $($x),+), flattened, callback)
            });

            splits_as!($($T),+);
        }
    };
    (@source [] [] $Trait:ident $method:ident $($x:ident $T:ident),+) => {
        multizip!(@impl [] [] $method $($x $T: $Trait<Iter: IndexedParallelIterator>),+);
    };
    (@source [$a:lifetime] $by:tt $Trait:ident $method:ident $($x:ident $T:ident),+) => {
        multizip!(@impl [$a] $by $method $($x $T: $Trait<$a, Iter: IndexedParallelIterator>),+);
    };
    (@impl [$($a:lifetime)?] [$($by:tt)*] $method:ident $($x:ident $T:ident: $bound:path),+) => {
        impl<$($a,)? $($T: $bound),+> IntoParallelIterator for $($by)* ($($T,)+) {
            type Iter = MultiZip<($($T::Iter,)+)>;
            type Item = ($($T::Item,)+);

            fn into_par_iter(self) -> Self::Iter {
                let ($($x,)+) = self;
                MultiZip { tuple: ($($x.$method(),)+) }
            }
        }
    };
}

multizip!(a A, b B, c C, d D, e E, f F, g G, h H, i I, j J, k K, l L);
