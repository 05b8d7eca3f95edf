//! Tuples of iterators in step.

use super::zip::Zipped;
use crate::iter::engine::{Piece, Policy, driven_as_piece};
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

/// Pairs up from the right: `nest!([Zipped] a, b, c)` is `Zipped(a, Zipped(b, c))`.
macro_rules! nest {
    ([$($pair:ident)?] $last:ident) => { $last };
    ([$($pair:ident)?] $first:ident, $($rest:ident),+) => {
        $($pair)?($first, nest!([$($pair)?] $($rest),+))
    };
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

            fn piece(&mut self) -> impl Piece<Item = Self::Item> {
                let len = self.len();
                let ($($x,)+) = &mut self.tuple;
                $(let $x = $x.piece().split_at(len).0;)+
                Reshaped(nest!([Zipped] $($x),+), |nest!([] $($x),+)| ($($x,)+))
            }

            const AFFINITY: bool = $($T::AFFINITY)||+;
            const RUNS_CLOSURES: bool = $($T::RUNS_CLOSURES)||+;

            fn policy(&self) -> Policy {
                let ($($x,)+) = &self.tuple;
                Policy::ADAPTIVE$(.and($x.policy()))+
            }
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

/// A piece whose items are rearranged by a function without effects.
struct Reshaped<P, F>(P, F);

impl<P: Piece, T, F: Fn(P::Item) -> T + Copy + Send> Piece for Reshaped<P, F> {
    type Item = T;
    type State = P::State;

    const HAS_SEAMS: bool = P::HAS_SEAMS;

    #[inline]
    fn seam(&self) -> usize {
        self.0.seam()
    }

    #[inline]
    fn split_at(self, index: usize) -> (Self, Self) {
        let (left, right) = self.0.split_at(index);
        (Self(left, self.1), Self(right, self.1))
    }

    #[inline]
    fn items(self, state: &mut P::State) -> impl DoubleEndedIterator<Item = T> + ExactSizeIterator {
        self.0.items(state).map(self.1)
    }
}
