//! Seeing numbers of any kind as signed words with the same order.

use crate::sort::order::Order;
use std::any::TypeId;
use std::ops::{Add, BitXor, Not, Sub};
use std::slice;

/// `i32` or `i64`.
///
/// # Safety
/// Every bit pattern is a valid value, and there is no padding.
pub(super) unsafe trait Word:
    Copy
    + Ord
    + Send
    + Sync
    + From<i8>
    + Into<i64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + BitXor<Output = Self>
    + Not<Output = Self>
    + 'static
{
    const MIN: Self;
    const MAX: Self;
}

// SAFETY: it is an integer.
unsafe impl Word for i32 {
    const MIN: Self = i32::MIN;
    const MAX: Self = i32::MAX;
}

// SAFETY: it is an integer.
unsafe impl Word for i64 {
    const MIN: Self = i64::MIN;
    const MAX: Self = i64::MAX;
}

/// The bits to flip in a word, by its sign, to get a key whose signed order is the number's order.
#[derive(Clone, Copy)]
pub(super) struct Coding<W> {
    pub(super) if_positive: W,
    pub(super) if_negative: W,
}

impl<W: Word> Coding<W> {
    /// The coding of `T`, if it is a primitive number with the layout of `W`.
    #[inline]
    pub(super) fn of<T>() -> Option<Self> {
        if size_of::<T>() != size_of::<W>() || align_of::<T>() != align_of::<W>() {
            return None;
        }
        // `typeid` ignores lifetimes, which is exact here: these types have none.
        let is_among = |ids: &[TypeId]| ids.contains(&typeid::of::<T>());
        let zero = W::from(0);
        let (if_positive, if_negative) =
            if is_among(&[TypeId::of::<i32>(), TypeId::of::<i64>(), TypeId::of::<isize>()]) {
                (zero, zero)
            } else if is_among(&[TypeId::of::<u32>(), TypeId::of::<u64>(), TypeId::of::<usize>()]) {
                (W::MIN, W::MIN)
            } else if is_among(&[TypeId::of::<f32>(), TypeId::of::<f64>()]) {
                (zero, W::MAX)
            } else {
                return None;
            };
        Some(Self { if_positive, if_negative })
    }

    /// The key of a word. It also turns a key back into its word.
    #[inline(always)]
    pub(super) fn key(self, word: W) -> W {
        word ^ std::hint::select_unpredictable(
            word < W::from(0),
            self.if_negative,
            self.if_positive,
        )
    }

    /// A coding with the opposite order, whose keys cannot be turned back.
    pub(super) fn reversed(self) -> Self {
        Self { if_positive: !self.if_positive, if_negative: !self.if_negative }
    }

    pub(super) fn sort_unstable(self, words: &mut [W]) {
        let recode = |words: &mut [W]| words.iter_mut().for_each(|word| *word = self.key(*word));
        recode(words);
        words.sort_unstable();
        recode(words);
    }

    /// A test for the words whose keys are less than `key`.
    #[inline]
    pub(super) fn below(self, key: W) -> Below<W> {
        // The limit's own flip serves all words: where a float's differs, the signs decide.
        Below { flip: key ^ self.key(key), limit: key }
    }
}

impl<W: Word> Order<W> for Coding<W> {
    #[inline]
    fn less(&self, a: &W, b: &W) -> bool {
        self.key(*a) < self.key(*b)
    }
}

/// Accepts a word if `word ^ flip < limit`.
#[derive(Clone, Copy)]
pub(super) struct Below<W> {
    pub(super) flip: W,
    pub(super) limit: W,
}

impl<W: Word> Below<W> {
    #[inline(always)]
    pub(super) fn accepts(self, word: W) -> bool {
        word ^ self.flip < self.limit
    }
}

#[inline]
pub(super) fn view<T, W: Word>(items: &[T]) -> Option<(&[W], Coding<W>)> {
    let coding = Coding::of::<T>()?;
    // SAFETY: `T` is a primitive number with the layout of `W`.
    Some((unsafe { slice::from_raw_parts(items.as_ptr().cast(), items.len()) }, coding))
}

#[inline]
pub(super) fn view_mut<T, W: Word>(items: &mut [T]) -> Option<(&mut [W], Coding<W>)> {
    let coding = Coding::of::<T>()?;
    // SAFETY: `T` is a primitive number with the layout of `W`; both allow every bit pattern.
    Some((unsafe { slice::from_raw_parts_mut(items.as_mut_ptr().cast(), items.len()) }, coding))
}
