//! What both kinds of range share: counting through integers and characters.

use crate::iter::engine::{Piece, Policy, Portions, Position, Run, Sink};

/// A type whose ranges are parallel iterators.
pub trait Step: Copy + Ord + Send {
    /// The length of `start..end`.
    fn distance(start: Self, end: Self) -> u128;

    /// Past the type's end the result is arbitrary, and is never used.
    fn forward(self, steps: u128) -> Self;
}

macro_rules! integer_steps {
    ($($type:ty)*) => {$(
        impl Step for $type {
            #[inline]
            fn distance(start: Self, end: Self) -> u128 {
                if start < end { end.abs_diff(start) as u128 } else { 0 }
            }

            #[inline]
            fn forward(self, steps: u128) -> Self {
                self.wrapping_add(steps as Self)
            }
        }
    )*};
}
integer_steps!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

const FIRST_SURROGATE: u32 = 0xD800;
const SURROGATES: u32 = 0x800;

/// How many characters come before `c`.
#[inline]
fn rank(c: char) -> u32 {
    let code = u32::from(c);
    if code < FIRST_SURROGATE { code } else { code - SURROGATES }
}

impl Step for char {
    #[inline]
    fn distance(start: Self, end: Self) -> u128 {
        u32::distance(rank(start), rank(end))
    }

    #[inline]
    fn forward(self, steps: u128) -> Self {
        let rank = rank(self) + steps as u32;
        let code = if rank < FIRST_SURROGATE { rank } else { rank + SURROGATES };
        Self::from_u32(code).unwrap_or(Self::MAX)
    }
}

/// Declares the `Iter` of a kind of range, from whether it can have more than `usize::MAX` values,
/// and from its start, its end and whether that end is one of the values.
macro_rules! range_iterator {
    ($(#[$doc:meta])* $type:ident, vast if $may_be_vast:expr, |$range:ident| $ends:expr) => {
        use $crate::iter::engine::{self, Position, Sink};
        use $crate::iter::plumbing::{bridge, feed_consumer, indexed_methods, unindexed_methods};
        use $crate::iter::sources::steps::{Counting, Step, drive_vast};

        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct Iter<T> {
            range: $type<T>,
        }

        #[inline]
        fn ends<T: Step>($range: &$type<T>) -> (T, T, bool) {
            $ends
        }

        // `Step` has no public name, so generic code asks for this bound instead.
        impl<T> $crate::iter::IntoParallelIterator for $type<T>
        where
            Iter<T>: $crate::iter::ParallelIterator,
        {
            type Iter = Iter<T>;
            type Item = <Iter<T> as $crate::iter::ParallelIterator>::Item;

            fn into_par_iter(self) -> Iter<T> {
                Iter { range: self }
            }
        }

        impl<T: Step> $crate::iter::ParallelIterator for Iter<T> {
            type Item = T;

            #[inline]
            fn __feed<S: Sink<T>>(this: Self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
                if const { $may_be_vast } && this.opt_len().is_none() {
                    let (start, end, has_end) = ends(&this.range);
                    let more = T::distance(start, end) - u128::from(!has_end);
                    let mut run = engine::Run::new(sink, acc);
                    drive_vast(&mut run, (start, more), at);
                    return run.take();
                }
                engine::drive_indexed(this, sink, acc, at)
            }

            unindexed_methods!(|this, consumer| match this.opt_len() {
                Some(_) => bridge(this, consumer),
                None => feed_consumer(this, consumer),
            });

            #[inline]
            fn opt_len(&self) -> Option<usize> {
                let (start, end, has_end) = ends(&self.range);
                usize::try_from(T::distance(start, end)).ok()?.checked_add(has_end.into())
            }
        }

        impl<T: Step> $crate::iter::IndexedParallelIterator for Iter<T> {
            #[track_caller]
            fn len(&self) -> usize {
                let len = $crate::iter::ParallelIterator::opt_len(self);
                len.expect("the range has more than usize::MAX items, so it cannot be indexed")
            }

            indexed_methods!(source |this| Counting { first: ends(&this.range).0, len: this.len() });
        }
    };
}
pub(super) use range_iterator;

/// `len` values from `first` on.
pub(crate) struct Counting<T> {
    pub(crate) first: T,
    pub(crate) len: usize,
}

impl<T: Step> Piece for Counting<T> {
    type Item = T;
    type State = ();

    #[inline]
    fn split_at(self, index: usize) -> (Self, Self) {
        let rest = Self { first: self.first.forward(index as u128), len: self.len - index };
        (Self { len: index, ..self }, rest)
    }

    #[inline]
    fn items(self, _: &mut ()) -> impl DoubleEndedIterator<Item = T> + ExactSizeIterator {
        (0..self.len).map(move |index| self.first.forward(index as u128))
    }
}

/// Feeds `first` and the `more` values after it to a sink, halving them until the driver, which
/// counts in `usize`, can take over.
pub(super) fn drive_vast<T: Step, S: Sink<T>>(
    run: &mut Run<'_, T, S>,
    (first, more): (T, u128),
    at: &Position<'_>,
) {
    if more < usize::MAX as u128 {
        let (len, policy) = (more as usize + 1, Policy::ADAPTIVE);
        run.feed(&mut Some(Portions { portion: Counting { first, len }, len, policy }), at);
    } else if !run.is_over(at) {
        let (half, right_at) = (more / 2, at.part(1, 1));
        let left = |run: &mut Run<'_, T, S>| drive_vast(run, (first, half), &at.part(0, 1));
        let mut right = Some((first.forward(half + 1), more - half - 1));
        let rest = |run: &mut Run<'_, T, S>, right: &mut Option<_>| {
            right.take().into_iter().for_each(|right| drive_vast(run, right, &right_at));
        };
        if S::WANTS.front_first {
            left(run)
        } else {
            run.fork(left, &mut right, || right_at, rest)
        }
        rest(run, &mut right);
    }
}
