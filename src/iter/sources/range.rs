//! Parallel iterators over `a..b`.

use crate::iter::engine::{Piece, driven_as_piece};
use crate::iter::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};
use std::ops::Range;

pub(crate) use sealed::{Counting, Step};

/// A parallel iterator over a range of integers.
#[derive(Clone, Debug)]
pub struct Iter<T> {
    range: Range<T>,
}

impl<T: Step> IntoParallelIterator for Range<T> {
    type Iter = Iter<T>;
    type Item = T;

    fn into_par_iter(self) -> Iter<T> {
        Iter { range: self }
    }
}

impl<T: Step> ParallelIterator for Iter<T> {
    type Item = T;

    driven_as_piece!();
}

impl<T: Step> IndexedParallelIterator for Iter<T> {
    fn len(&self) -> usize {
        T::distance(self.range.start, self.range.end).expect("the range is longer than usize::MAX")
    }

    fn piece(&mut self) -> impl Piece<Item = T> {
        Counting { first: self.range.start, len: self.len() }
    }
}

mod sealed {
    use super::Piece;

    pub trait Step: Copy + Ord + Send {
        /// The length of `start..end`, if it fits.
        fn distance(start: Self, end: Self) -> Option<usize>;

        /// Wraps past the type's end, where the result is never used.
        fn forward(self, steps: usize) -> Self;
    }

    macro_rules! integer_steps {
        ($($type:ty)*) => {$(
            impl Step for $type {
                #[inline]
                fn distance(start: Self, end: Self) -> Option<usize> {
                    if start < end { end.abs_diff(start).try_into().ok() } else { Some(0) }
                }

                #[inline]
                fn forward(self, steps: usize) -> Self {
                    self.wrapping_add(steps as Self)
                }
            }
        )*};
    }
    integer_steps!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

    pub(crate) struct Counting<T> {
        pub(crate) first: T,
        pub(crate) len: usize,
    }

    impl<T: Step> Piece for Counting<T> {
        type Item = T;
        type State = ();

        #[inline]
        fn split_at(self, index: usize) -> (Self, Self) {
            let rest = Self { first: self.first.forward(index), len: self.len - index };
            (Self { len: index, ..self }, rest)
        }

        #[inline]
        fn items(self, _: &mut ()) -> impl DoubleEndedIterator<Item = T> + ExactSizeIterator {
            (0..self.len).map(move |index| self.first.forward(index))
        }
    }
}
