//! The stable sort of a short slice, without branches on its order.
//!
//! It sorts references, and moves each item once after the last comparison. So a comparison that
//! panics, is inconsistent or changes its arguments can spoil the order and nothing else. std's
//! sorts are no use here: they may panic on an inconsistent one.

use super::monotonic;
use super::order::{Natural, Order};
use std::hint::select_unpredictable as select;
use std::mem::MaybeUninit;
use std::{ptr, slice};

/// The most items, whose indices fit a byte.
pub(super) const MAX_LEN: usize = 256;

/// Items that fit this are put in order through a copy, and others a cycle at a time.
type Scratch = [u128; 256];

/// Room for references to the items of a short slice, or of a sample.
pub(super) struct Ranking<'a, T>([[MaybeUninit<&'a T>; MAX_LEN]; 2]);

impl<'a, T> Ranking<'a, T> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        // SAFETY: it holds nothing but `MaybeUninit`s.
        Self(unsafe { MaybeUninit::uninit().assume_init() })
    }

    /// The first [`MAX_LEN`] of `items`, each once, in the order of a stable sort.
    #[inline(always)]
    pub(super) fn of(
        &mut self,
        items: impl Iterator<Item = &'a T>,
        order: &impl Order<T>,
    ) -> &[&'a T] {
        let ([these, spare], mut len) = (&mut self.0, 0);
        for (slot, item) in these.iter_mut().zip(items) {
            slot.write(item);
            len += 1;
        }
        // SAFETY: `len` references were written, and the result is as many, in one of the arrays.
        unsafe {
            let sorted =
                merge_sort(these.as_mut_ptr().cast(), spare.as_mut_ptr().cast(), len, order);
            slice::from_raw_parts(sorted, len)
        }
    }
}

/// Sorts at most [`MAX_LEN`] items. `T` must not be zero-sized.
#[inline(never)]
pub(super) fn sort<T>(items: &mut [T], order: &impl Order<T>) {
    let (len, mut ranking) = (items.len(), Ranking::new());
    assert!(len <= MAX_LEN);
    // Partitions leave many parts whose items all tie. The ends tell with a predictable branch.
    if let [first, .., last] = &*items
        && !(order.less(first, last) | order.less(last, first))
        && monotonic::never_falls(items, order)
    {
        return;
    }
    let sorted = ranking.of(items.iter(), order);
    if size_of_val(items) <= size_of::<Scratch>() && align_of::<T>() <= align_of::<Scratch>() {
        let mut scratch = MaybeUninit::<Scratch>::uninit();
        let scratch = scratch.as_mut_ptr().cast::<T>();
        // SAFETY: the items fit, each is copied out once, and nothing unwinds before all are back.
        unsafe {
            for (place, &item) in sorted.iter().enumerate() {
                ptr::copy_nonoverlapping(item, scratch.add(place), 1);
            }
            ptr::copy_nonoverlapping(scratch, items.as_mut_ptr(), len);
        }
    } else {
        // SAFETY: the ranking holds each item once.
        unsafe { permute(items, indices_of(items, sorted)) };
    }
}

/// Sorts at most [`MAX_LEN`] items by a key for each.
pub(super) fn sort_by_keys<T, K: Ord>(items: &mut [T], keys: &[K]) {
    assert!(items.len() <= MAX_LEN && items.len() == keys.len());
    if size_of::<K>() != 0 {
        let sources = indices_of(keys, Ranking::new().of(keys.iter(), &Natural));
        // SAFETY: the ranking holds each key once, and there are as many items.
        unsafe { permute(items, sources) };
    }
}

fn indices_of<T>(items: &[T], sorted: &[&T]) -> [u8; MAX_LEN] {
    let mut indices = [0; MAX_LEN];
    for (index, item) in indices.iter_mut().zip(sorted) {
        *index = index_of(items, item) as u8;
    }
    indices
}

/// Where `item` is among `items`. `T` must not be zero-sized.
pub(super) fn index_of<T>(items: &[T], item: &T) -> usize {
    (ptr::from_ref(item).addr() - items.as_ptr().addr()) / size_of::<T>()
}

/// Moves the item at `sources[i]` to `i`, for every `i`, a cycle at a time.
///
/// # Safety
/// `sources` starts with each index of `items` once.
unsafe fn permute<T>(items: &mut [T], mut sources: [u8; MAX_LEN]) {
    let (len, items) = (items.len(), items.as_mut_ptr());
    for start in 0..len {
        if usize::from(sources[start]) == start {
            continue;
        }
        // SAFETY: the indices are a permutation, so the cycle comes back to `start`. Each step fills
        // the gap that the one before left, and nothing unwinds.
        unsafe {
            let (first, mut place) = (items.add(start).read(), start);
            loop {
                // A place that is its own source is done.
                let source = usize::from(std::mem::replace(&mut sources[place], place as u8));
                if source == start {
                    break;
                }
                ptr::copy_nonoverlapping(items.add(source), items.add(place), 1);
                place = source;
            }
            items.add(place).write(first);
        }
    }
}

/// Permutes `len` references, and returns which of the two arrays holds them.
///
/// At each level they make a power of two of groups, whose lengths differ by one at most.
///
/// # Safety
/// `from` holds that many, and `to` has room for them.
#[inline(never)]
unsafe fn merge_sort<'a, T>(
    mut from: *mut &'a T,
    mut to: *mut &'a T,
    len: usize,
    order: &impl Order<T>,
) -> *mut &'a T {
    if len < 2 {
        return from;
    }
    let mut level = ((len - 1) | 2).ilog2() - 1;
    let mut start = 0;
    for group in 1..(1 << level) + 1 {
        let end = (group * len) >> level;
        // SAFETY: the groups tile the references.
        sort_few(unsafe { slice::from_raw_parts_mut(from.add(start), end - start) }, order);
        start = end;
    }
    while level > 0 {
        let mut start = 0;
        for pair in 0..1 << (level - 1) {
            let (middle, end) = (((2 * pair + 1) * len) >> level, ((2 * pair + 2) * len) >> level);
            // SAFETY: the pairs of groups tile both arrays.
            if !unsafe { merge(from, to, [start, middle, end], order) } {
                return from;
            }
            start = end;
        }
        (from, to, level) = (to, from, level - 1);
    }
    from
}

/// Sorts two to four references. Whatever the order answers, it only permutes them.
#[inline(always)]
fn sort_few<'a, T>(few: &mut [&'a T], order: &impl Order<T>) {
    let two = |a: &'a T, b: &'a T| {
        let swaps = order.less(b, a);
        (select(swaps, b, a), select(swaps, a, b))
    };
    let [first, second, rest @ ..] = few else { return };
    let (a, b) = two(first, second);
    match rest {
        [] => (*first, *second) = (a, b),
        [third] => {
            let (b, greatest) = two(b, third);
            ((*first, *second), *third) = (two(a, b), greatest);
        }
        [third, fourth, ..] => {
            let (c, d) = two(third, fourth);
            let (c_is_least, b_is_greatest) = (order.less(c, a), order.less(d, b));
            (*first, *fourth) = (select(c_is_least, c, a), select(b_is_greatest, b, d));
            // The other two, in the order in which they came if they may tie.
            let earlier = select(c_is_least, a, select(b_is_greatest, c, b));
            let later = select(b_is_greatest, d, select(c_is_least, b, c));
            (*second, *third) = two(earlier, later);
        }
    }
}

/// Merges two runs from both ends at once. Returns whether the ends met, and so took each reference
/// once, as they do under a total order.
///
/// # Safety
/// The runs lie between `bounds` in `from`, are not empty, and differ in length by one at most.
/// `to` has room at the same places.
#[inline(always)]
unsafe fn merge<'a, T>(
    from: *const &'a T,
    to: *mut &'a T,
    [start, middle, end]: [usize; 3],
    order: &impl Order<T>,
) -> bool {
    let (mut left, mut left_end, mut out, mut out_end) = (start, middle, start, end);
    // SAFETY: each end takes no more steps than the shorter run is long, so it stays within both.
    unsafe {
        let (mut right, mut right_end) = (middle, end);
        while out + 1 < out_end {
            let (a, b) = (*from.add(left), *from.add(right));
            let takes_right = order.less(b, a);
            to.add(out).write(select(takes_right, b, a));
            (left, right) = (left + 1 - usize::from(takes_right), right + usize::from(takes_right));

            let (a, b) = (*from.add(left_end - 1), *from.add(right_end - 1));
            let takes_left = order.less(b, a);
            to.add(out_end - 1).write(select(takes_left, a, b));
            left_end -= usize::from(takes_left);
            right_end = right_end - 1 + usize::from(takes_left);
            (out, out_end) = (out + 1, out_end - 1);
        }
        let have_met = left <= left_end && right <= right_end;
        if out < out_end && have_met {
            to.add(out).write(*from.add(select(left < left_end, left, right)));
        }
        have_met
    }
}
