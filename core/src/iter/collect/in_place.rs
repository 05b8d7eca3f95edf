//! Collecting a known number of items: each is written straight to its index in the vector.

use super::pages::prefer_huge_if_large;
use crate::iter::ParallelIterator;
use crate::iter::engine::{self, Position, Sink, Wants, finished_as_it_is};
use crate::topology::os::HugePages;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr;

/// Makes room for `len` more items. Memory that the caller allocated is left as it is.
#[inline]
fn room_for<T>(vec: &mut Vec<T>, len: usize) -> Slots<'_, T> {
    let is_fresh = vec.capacity() == 0;
    vec.reserve(len);
    let advice = if is_fresh { prefer_huge_if_large(vec) } else { None };
    Slots::new(&mut vec.spare_capacity_mut()[..len], advice)
}

/// Appends the `len` items of an iterator whose `opt_len` is `len`.
pub(super) fn extend<I: ParallelIterator>(vec: &mut Vec<I::Item>, len: usize, iter: I) {
    engine::run(iter, &room_for(vec, len)).release(len);
    // SAFETY: the first `len` spare slots are initialised, and their last owner has let them go.
    unsafe { vec.set_len(vec.len() + len) };
}

/// Appends the halves of the `len` pairs of an iterator whose `opt_len` is `len`.
pub(super) fn extend_both<A: Send, B: Send>(
    (left, right): (&mut Vec<A>, &mut Vec<B>),
    len: usize,
    pairs: impl ParallelIterator<Item = (A, B)>,
) {
    let slots = SlotPairs(room_for(left, len), room_for(right, len));
    let (lefts, rights) = engine::run(pairs, &slots);
    lefts.release(len);
    rights.release(len);
    // SAFETY: as in `extend`, for each.
    unsafe {
        left.set_len(left.len() + len);
        right.set_len(right.len() + len);
    }
}

/// The length of every `G`, if std knows it from the type, as for an array that is not empty.
#[inline]
pub(crate) fn fixed_len<G: IntoIterator>() -> Option<usize> {
    let never_run = (0..1).flat_map(|_| -> G { unreachable!() });
    // std also knows an upper bound for an `Option` and its kin, which may be empty.
    let (least, most) = never_run.size_hint();
    most.filter(|&most| most == least && most > 0)
}

/// Collects a group of `fixed_len` items for each item of an iterator whose `opt_len` is `groups`.
pub(super) fn flatten<I: ParallelIterator, G: IntoIterator<Item: Send>>(
    iter: I,
    groups: usize,
    to_group: impl Fn(I::Item) -> G + Sync,
) -> Vec<G::Item> {
    let len = fixed_len::<G>().and_then(|len| len.checked_mul(groups));
    let len = len.expect("more than usize::MAX items were collected");
    let mut vec = Vec::new();
    let slots = room_for(&mut vec, len);
    engine::run(iter, &SlotGroups { slots, to_group }).release(len);
    // SAFETY: as in `extend`.
    unsafe { vec.set_len(len) };
    vec
}

/// The sink that fills a vector's spare capacity. A run writes only to the indices of the positions
/// that it is fed, each once, and no two runs are fed the same index: see [`Position::part`]. Other
/// crates' plumbing never makes a position, so whatever it does, the worst is a surplus or a gap,
/// and both panic.
struct Slots<'a, T> {
    base: *mut T,
    len: usize,
    _advice: Option<HugePages>,
    buffer: PhantomData<&'a mut [MaybeUninit<T>]>,
}

// SAFETY: threads use it only to move items into slots that are theirs alone.
unsafe impl<T: Send> Sync for Slots<'_, T> {}

impl<'a, T> Slots<'a, T> {
    fn new(buffer: &'a mut [MaybeUninit<T>], _advice: Option<HugePages>) -> Self {
        Self { base: buffer.as_mut_ptr().cast(), len: buffer.len(), _advice, buffer: PhantomData }
    }

    #[inline]
    fn empty_at(&self, index: usize) -> Filled<'a, T> {
        let start = index.min(self.len);
        Filled { base: self.base, start, end: start, buffer: PhantomData }
    }

    /// Where the block ends, if it continues `filled`. A gap is left where the loop was
    /// stopped, and `release` will refuse the result.
    #[inline]
    fn end_of_block(&self, filled: &Filled<'a, T>, block: Range<usize>) -> Option<usize> {
        let (start, end) = (block.start.min(self.len), block.end.min(self.len));
        (start <= filled.end && filled.end <= end).then_some(end)
    }
}

/// Owns the initialised items `start..end` of the buffer.
struct Filled<'a, T> {
    base: *mut T,
    start: usize,
    end: usize,
    buffer: PhantomData<&'a mut [T]>,
}

// SAFETY: it owns its items, as a `Vec` would.
unsafe impl<T: Send> Send for Filled<'_, T> {}

impl<T> Filled<'_, T> {
    /// # Safety
    /// The slot at `end` must be in bounds, and the caller's alone.
    #[inline]
    unsafe fn push(&mut self, item: T) {
        // SAFETY: the caller's promise.
        unsafe { self.base.add(self.end).write(item) };
        self.end += 1;
    }

    /// Gives up its items, which must be the first `len`.
    fn release(self, len: usize) {
        let yielded = self.end - self.start;
        assert!(
            self.start == 0 && self.end == len,
            "a parallel iterator promised {len} items but yielded {yielded}"
        );
        std::mem::forget(self);
    }
}

#[cold]
fn surplus() -> ! {
    panic!("a parallel iterator yielded more items than it promised")
}

impl<T> Drop for Filled<'_, T> {
    fn drop(&mut self) {
        // SAFETY: the range is in bounds and initialised, and nothing else owns it.
        unsafe {
            ptr::slice_from_raw_parts_mut(self.base.add(self.start), self.end - self.start)
                .drop_in_place()
        }
    }
}

impl<'a, T: Send> Sink<T> for Slots<'a, T> {
    finished_as_it_is!(Filled<'a, T>);

    const WANTS: Wants = Wants::INDICES;

    fn start(&self, at: &Position<'_>) -> Self::Acc {
        self.empty_at(at.indices().start)
    }

    /// Uses `fold`, which is fast for any iterator. A `zip` with the slots is fast only for std's
    /// own.
    #[inline]
    fn feed(&self, acc: Self::Acc, items: impl Iterator<Item = T>, at: &Position<'_>) -> Self::Acc {
        let Some(end) = self.end_of_block(&acc, at.indices()) else { return acc };
        items.fold(acc, move |mut acc, item| {
            if acc.end >= end {
                surplus();
            }
            // SAFETY: the slot is in bounds, and belongs to this block.
            unsafe { acc.push(item) };
            acc
        })
    }

    fn append(&self, mut acc: Self::Acc, mut right: Self::Out, _: &Position<'_>) -> Self::Acc {
        if acc.end == right.start {
            acc.end = std::mem::replace(&mut right.end, right.start);
        }
        acc
    }
}

/// Two buffers of one length, which are filled in step.
struct SlotPairs<'a, A, B>(Slots<'a, A>, Slots<'a, B>);

impl<'a, A: Send, B: Send> Sink<(A, B)> for SlotPairs<'a, A, B> {
    finished_as_it_is!((Filled<'a, A>, Filled<'a, B>));

    const WANTS: Wants = Wants::INDICES;

    fn start(&self, at: &Position<'_>) -> Self::Acc {
        (self.0.start(at), self.1.start(at))
    }

    #[inline]
    fn feed(
        &self,
        acc: Self::Acc,
        items: impl Iterator<Item = (A, B)>,
        at: &Position<'_>,
    ) -> Self::Acc {
        let Some(end) = self.0.end_of_block(&acc.0, at.indices()) else { return acc };
        items.fold(acc, move |mut acc, (left, right)| {
            if acc.0.end >= end {
                surplus();
            }
            // SAFETY: both are at the same slot, which is in bounds and belongs to this block.
            unsafe {
                acc.0.push(left);
                acc.1.push(right);
            }
            acc
        })
    }

    fn append(&self, acc: Self::Acc, right: Self::Out, at: &Position<'_>) -> Self::Acc {
        (self.0.append(acc.0, right.0, at), self.1.append(acc.1, right.1, at))
    }
}

/// A buffer in which each index of the driver's stands for `fixed_len` adjacent slots.
struct SlotGroups<'a, T, F> {
    slots: Slots<'a, T>,
    to_group: F,
}

impl<'a, V, G, F> Sink<V> for SlotGroups<'a, G::Item, F>
where
    G: IntoIterator<Item: Send>,
    F: Fn(V) -> G + Sync,
{
    finished_as_it_is!(Filled<'a, G::Item>);

    const WANTS: Wants = Wants::INDICES;

    fn start(&self, at: &Position<'_>) -> Self::Acc {
        self.slots.empty_at(at.indices().start.saturating_mul(fixed_len::<G>().unwrap_or(0)))
    }

    /// Checks the room once for each group. A check for each item keeps the loop from vectorising.
    #[inline]
    fn feed(&self, acc: Self::Acc, items: impl Iterator<Item = V>, at: &Position<'_>) -> Self::Acc {
        let (Some(len), Range { start, end }) = (fixed_len::<G>(), at.indices()) else {
            return acc;
        };
        let block = start.saturating_mul(len)..end.saturating_mul(len);
        let Some(end) = self.slots.end_of_block(&acc, block) else { return acc };
        let mut room = (end - acc.end) / len;
        items.fold(acc, move |mut acc, item| {
            room = room.checked_sub(1).unwrap_or_else(|| surplus());
            for item in (self.to_group)(item).into_iter().take(len) {
                // SAFETY: this block had room for `len` more items.
                unsafe { acc.push(item) };
            }
            acc
        })
    }

    fn append(&self, acc: Self::Acc, right: Self::Out, at: &Position<'_>) -> Self::Acc {
        self.slots.append(acc, right, at)
    }
}
