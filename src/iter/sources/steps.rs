//! Counting through integers and characters.

use crate::iter::engine::{self, Piece, Policy, Position, Sink};
use crate::scheduler::{self, Second};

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

/// The length of a range that is used as an indexed iterator.
#[inline]
#[track_caller]
pub(super) fn indexed_len(len: Option<usize>) -> usize {
    len.expect("the range has more than usize::MAX items, so it cannot be indexed")
}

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
    (first, more): (T, u128),
    sink: &S,
    acc: S::Acc,
    at: &Position<'_>,
) -> S::Acc {
    if more < usize::MAX as u128 {
        let len = more as usize + 1;
        return engine::drive_portion(
            Counting { first, len },
            len,
            Policy::ADAPTIVE,
            sink,
            acc,
            at,
        );
    }
    if at.is_abandoned() || sink.is_full(&acc, at) {
        return acc;
    }
    let half = more / 2;
    let right = (first.forward(half + 1), more - half - 1);
    let (left_at, right_at) = (at.part(0, 1), at.part(1, 1));
    let left = || drive_vast((first, half), sink, acc, &left_at);
    let stolen = |right| {
        right_at.guard(|| {
            sink.finish(drive_vast(right, sink, sink.start(&right_at), &right_at), &right_at)
        })
    };
    let (acc, second) = if S::FRONT_FIRST {
        (left(), Second::Untouched(right))
    } else {
        scheduler::fork(right, stolen, left)
    };
    match second {
        Second::Untouched(right) => drive_vast(right, sink, acc, &right_at),
        Second::Stolen(out) => right_at.guard(|| sink.append(acc, out, &right_at)),
    }
}
