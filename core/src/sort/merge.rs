//! Merging sorted runs back and forth between a slice and a buffer about half as long.
//!
//! Every step here moves its items to their destination whether it returns or unwinds, and an item
//! is compared only where it lives, never after it was copied. So a comparison that panics, is
//! inconsistent or changes its arguments can spoil the order and nothing else.

use super::buffer::Buffer;
use super::gallop::gallop;
use super::order::Order;
use super::tasks::{self, MAX_SERIAL_LEN, PASS_LEN};
use std::borrow::Cow;
use std::hint::select_unpredictable;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::{ptr, slice};

/// A run that wins this many times in a row is searched and copied, not stepped through.
const STREAK: usize = 12;

/// The steps between two looks for a streak. They double while none is found.
const FIRST_ROUND: usize = 4;
const LONGEST_ROUND: usize = 128;

/// The buffer that merging `len` items takes: a half, and slack so that most bounds near the middle
/// will do as the last cut.
fn room(len: usize) -> usize {
    len.div_ceil(2) + len / 16
}

/// Merges the runs of `items` between neighbouring `bounds`, keeping equal items in their order.
pub(super) fn runs<T: Send>(items: &mut [T], bounds: &[usize], order: &impl Order<T>) {
    let len = items.len();
    assert!(matches!(bounds, [0, .., end] if *end == len) && bounds.is_sorted_by(|a, b| a < b));
    if bounds.len() == 2 || size_of::<T>() == 0 {
        return;
    }
    let (mut bounds, mut cut) = (Cow::from(bounds), most_central(bounds));
    if bounds[cut].max(len - bounds[cut]) > room(len) {
        cut = bounds.partition_point(|&bound| bound < len / 2);
        bounds.to_mut().insert(cut, len / 2);
    }
    let (middle, mut buffer) = (bounds[cut], Buffer::<T>::new(room(len)));
    let spare = middle.max(len - middle);
    let (home, buffer) = (items.as_mut_ptr(), buffer.slots()[..spare].as_mut_ptr().cast::<T>());

    // SAFETY: each half fits the buffer. The back half ends up at home again. The front half ends
    // up at the end of the buffer, where `front` owns it and brings it home if need be.
    unsafe {
        let slots = |start: *mut T, len| slice::from_raw_parts_mut(start.cast(), len);
        let (back, back_len) = (home.add(middle), len - middle);
        merge_tree(
            slots(back, back_len),
            slots(buffer, back_len),
            &bounds[cut..],
            Side::Home,
            order,
        );
        let parked = buffer.add(spare - middle);
        let front = Merge::new(parked.cast(), middle, middle, home.cast());
        merge_tree(
            slots(home, middle),
            slots(parked, middle),
            &bounds[..=cut],
            Side::Buffer,
            order,
        );
        merge_halves(front, Source { start: back, end: back.add(back_len) }, buffer, order);
    }
}

/// The last merge, in two rounds since the buffer holds only one half. The first fills the gap that
/// `front` left. That frees room in the buffer for the rest of `back`, and the second fills its place.
///
/// # Safety
/// `front` has only a left run, which ends a buffer that starts at `buffer` and would fit `back`.
/// `back` lies right after the gap of `front`, and nothing else reaches it.
unsafe fn merge_halves<T: Send>(
    front: Merge<T>,
    back: Source<T>,
    buffer: *mut T,
    order: &impl Order<T>,
) {
    let (left, right) = (front.left.items(), back.items());
    let gap = left.len();
    let from_back =
        gallop(gap.min(right.len()), |index| order.less(&right[index], &left[gap - 1 - index]));
    if from_back == 0 {
        return front.run(order);
    }
    let rest_len = right.len() - from_back;
    let [mut first, mut second] = front.split(gap - from_back, 0);
    // SAFETY: `first` now fills the whole gap, and has done so before `second` is dropped. That
    // vacates the head of `back`, which fits the left run of `second`, and the buffer up to that
    // run, which fits the rest of `back`. Moving one run compares nothing, so it cannot unwind.
    unsafe {
        let rest = back.start.add(from_back);
        first.right = Source { start: back.start, end: rest };
        second.out = back.start;
        first.run(order);
        Merge::new(rest.cast(), rest_len, rest_len, buffer.cast()).run(order);
        second.right = Source { start: buffer, end: buffer.add(rest_len) };
    }
    second.run(order);
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Home,
    Buffer,
}

/// Leaves the items of `home`, merged, on the `goal` side.
///
/// # Safety
/// `home` is initialised. It and `buffer` are as long as the two or more sorted `bounds` span.
unsafe fn merge_tree<T: Send>(
    home: &mut [MaybeUninit<T>],
    buffer: &mut [MaybeUninit<T>],
    bounds: &[usize],
    goal: Side,
    order: &impl Order<T>,
) {
    let len = home.len();
    let (home, buffer) = (home.as_mut_ptr(), buffer.as_mut_ptr());
    // SAFETY: all ranges lie within `len`. The merge exists before the halves start and is used
    // only after both have ended, by which time they have put their items on its `from` side.
    unsafe {
        if bounds.len() == 2 {
            if goal == Side::Buffer {
                Merge::new(home, len, len, buffer).run(order);
            }
            return;
        }
        let cut = most_central(bounds);
        let middle = bounds[cut] - bounds[0];
        let (from, merge) = match goal {
            Side::Home => (Side::Buffer, Merge::new(buffer, middle, len, home)),
            Side::Buffer => (Side::Home, Merge::new(home, middle, len, buffer)),
        };
        let halves = |side| slice::from_raw_parts_mut(side, len).split_at_mut(middle);
        let ((home_front, home_back), (buffer_front, buffer_back)) = (halves(home), halves(buffer));
        tasks::fork(
            len,
            &mut || merge_tree(home_front, buffer_front, &bounds[..=cut], from, order),
            &mut || merge_tree(home_back, buffer_back, &bounds[cut..], from, order),
        );
        merge.run(order);
    }
}

/// The index of the inner bound that is nearest the middle, of three or more.
pub(super) fn most_central(bounds: &[usize]) -> usize {
    let last = bounds.len() - 1;
    let middle = bounds[0].midpoint(bounds[last]);
    let after = bounds.partition_point(|&bound| bound < middle).clamp(1, last - 1);
    let is_nearer =
        after > 1 && bounds[after - 1].abs_diff(middle) < bounds[after].abs_diff(middle);
    after - usize::from(is_nearer)
}

/// Cuts a merge in two at the middle of its longer run. Ties go to the left run's side.
pub(super) fn cuts<T>(left: &[T], right: &[T], order: &impl Order<T>) -> (usize, usize) {
    if left.len() >= right.len() {
        let cut = left.len() / 2;
        (cut, right.partition_point(|item| order.less(item, &left[cut])))
    } else {
        let cut = right.len() / 2;
        (left.partition_point(|item| !order.less(&right[cut], item)), cut)
    }
}

/// Items that a merge owns and has yet to move.
struct Source<T> {
    start: *mut T,
    end: *mut T,
}

impl<T> Source<T> {
    fn items(&self) -> &[T] {
        // SAFETY: the range is initialised, and only this merge reaches it.
        unsafe { slice::from_raw_parts(self.start, self.end.offset_from_unsigned(self.start)) }
    }

    fn len(&self) -> usize {
        self.items().len()
    }

    /// # Safety
    /// There are `count` items, and as many free slots at `out`.
    unsafe fn move_first(&mut self, count: usize, out: &mut *mut T) {
        // SAFETY: the caller's contract; the destination is on the other side.
        unsafe {
            ptr::copy_nonoverlapping(self.start, *out, count);
            self.start = self.start.add(count);
            *out = out.add(count);
        }
    }
}

/// Two runs, and from `out` on a gap that fits both. Dropping it moves what is left, unmerged.
struct Merge<T> {
    left: Source<T>,
    right: Source<T>,
    out: *mut T,
}

// SAFETY: it owns its items and its gap.
unsafe impl<T: Send> Send for Merge<T> {}

impl<T> Drop for Merge<T> {
    fn drop(&mut self) {
        // SAFETY: the gap fits both runs.
        unsafe {
            self.left.move_first(self.left.len(), &mut self.out);
            self.right.move_first(self.right.len(), &mut self.out);
        }
    }
}

impl<T: Send> Merge<T> {
    /// # Safety
    /// `middle <= len`. By the time the merge is run or dropped it alone reaches the `len` items
    /// at `from` and the `len` free slots at `to`.
    unsafe fn new(
        from: *mut MaybeUninit<T>,
        middle: usize,
        len: usize,
        to: *mut MaybeUninit<T>,
    ) -> Self {
        let start = from.cast::<T>();
        // SAFETY: the caller's contract.
        let (middle, end) = unsafe { (start.add(middle), start.add(len)) };
        let (left, right) = (Source { start, end: middle }, Source { start: middle, end });
        Self { left, right, out: to.cast() }
    }

    fn run(self, order: &impl Order<T>) {
        // Even a short merge is shared, since comparisons may be dear.
        let part_len = ((self.left.len() + self.right.len()) / 8).clamp(MAX_SERIAL_LEN, PASS_LEN);
        self.run_in_parts(part_len, order);
    }

    fn run_in_parts(self, part_len: usize, order: &impl Order<T>) {
        let (left, right) = (self.left.items(), self.right.items());
        let len = left.len() + right.len();
        if len <= part_len {
            return self.run_here(order);
        }
        let (left_cut, right_cut) = cuts(left, right, order);
        let [mut front, mut back] = self.split(left_cut, right_cut).map(Some);
        let run = |half: &mut Option<Self>| {
            half.take().map_or((), |half| half.run_in_parts(part_len, order))
        };
        tasks::fork(len, &mut || run(&mut front), &mut || run(&mut back));
    }

    fn split(self, left_cut: usize, right_cut: usize) -> [Self; 2] {
        assert!(left_cut <= self.left.len() && right_cut <= self.right.len());
        let Self { left, right, out } = &*ManuallyDrop::new(self);
        // SAFETY: the cuts are in bounds, and the halves share out the runs and the gap.
        let (left_cut, right_cut, out_cut) = unsafe {
            (left.start.add(left_cut), right.start.add(right_cut), out.add(left_cut + right_cut))
        };
        let source = |start, end| Source { start, end };
        [
            Self {
                left: source(left.start, left_cut),
                right: source(right.start, right_cut),
                out: *out,
            },
            Self {
                left: source(left_cut, left.end),
                right: source(right_cut, right.end),
                out: out_cut,
            },
        ]
    }

    fn run_here(mut self, order: &impl Order<T>) {
        let mut round = FIRST_ROUND;
        loop {
            let (left, right) = (self.left.items(), self.right.items());
            let (Some(left_first), Some(right_first)) = (left.first(), right.first()) else {
                return;
            };
            let left_wins = |index: usize| !order.less(right_first, &left[index]);
            let right_wins = |index: usize| order.less(&right[index], left_first);
            let shorter = left.len().min(right.len());
            // A short run leaves no room to step from both ends.
            let streak = if shorter > STREAK { STREAK } else { 0 };
            let (from_left, from_right) = if left_wins(streak) {
                let more = gallop(left.len() - streak - 1, |index| left_wins(streak + 1 + index));
                (streak + 1 + more, 0)
            } else if streak == 0 || right_wins(streak) {
                let more = gallop(right.len() - streak - 1, |index| right_wins(streak + 1 + index));
                (0, streak + 1 + more)
            } else {
                // SAFETY: each run has at least twice that many items.
                unsafe { self.step_from_both_ends(round.min(shorter / 2), order) };
                round = LONGEST_ROUND.min(2 * round);
                continue;
            };
            // A streak ends at an item that loses to the other run's first.
            let (source, other) = if from_left > 0 {
                (&mut self.left, &mut self.right)
            } else {
                (&mut self.right, &mut self.left)
            };
            // SAFETY: `gallop` stays within the run, the other is not empty, and the gap fits both.
            unsafe {
                source.move_first(from_left + from_right, &mut self.out);
                other.move_first(1, &mut self.out);
            }
            round = FIRST_ROUND;
        }
    }

    /// Moves the `steps` least and the `steps` greatest items, without a branch on their order.
    /// The two ends do not depend on each other, so the CPU overlaps them.
    ///
    /// # Safety
    /// Each run has `2 * steps` items or more.
    #[inline(always)]
    unsafe fn step_from_both_ends(&mut self, steps: usize, order: &impl Order<T>) {
        let Self { left, right, out } = self;
        // SAFETY: a step takes at most two items from a run, so neither is empty when it is read.
        // The merge is consistent at each comparison: the gap has shrunk by what was moved.
        unsafe {
            let mut out_end = out.add(left.len() + right.len());
            for _ in 0..steps {
                let right_is_less = order.less(&*right.start, &*left.start);
                let least = select_unpredictable(right_is_less, right.start, left.start);
                ptr::copy_nonoverlapping(least, *out, 1);
                *out = out.add(1);
                right.start = right.start.add(usize::from(right_is_less));
                left.start = left.start.add(usize::from(!right_is_less));

                let (left_last, right_last) = (left.end.sub(1), right.end.sub(1));
                let left_is_greater = order.less(&*right_last, &*left_last);
                let greatest = select_unpredictable(left_is_greater, left_last, right_last);
                out_end = out_end.sub(1);
                ptr::copy_nonoverlapping(greatest, out_end, 1);
                left.end = left.end.sub(usize::from(left_is_greater));
                right.end = right.end.sub(usize::from(!left_is_greater));
            }
        }
    }
}
